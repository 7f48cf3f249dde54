"""Static figures of each function in llc's assembly output. docs/measuring.md defines them."""

from __future__ import annotations

import re
from collections import Counter

from ..process import Error
from ..target import SIMDS, count_workgroups
from .assembly import SPILL_MARK, classify, kernel_metadata, mark_each_spill, most_threads, read_blocks, split_functions
from .restores import count_restores

Figures = Counter[str]
HEADLINES = (*(f"{kind}_{where}" for kind in ("scratch", "lane", "accvgpr") for where in ("insts", "in_loops")),
             "loop_insts", "occupancy", "resident_waves")
METRICS = (*HEADLINES, "sloads", "sloads_in_loops", "vgpr_spills", "spill_insts", "sgpr_restored", "sgpr_unread",
           "vgpr_restored", "vgpr_unread", "scratch", "sgprs", "vgprs", "code_bytes")
HIGHER_IS_BETTER = {"occupancy", "resident_waves"}
COMMENT_FIELDS = {"scratch": "ScratchSize", "sgprs": "TotalNumSgprs", "vgprs": "(?:Total)?NumVgprs",
                  "occupancy": "Occupancy", "code_bytes": "codeLenInByte", "lds": "LDSByteSize"}


def measure_function(text: str) -> Figures:
    blocks = read_blocks(text)
    figures = count_restores(blocks, returns_registers="; return to shader part" in text)
    for block in blocks:
        figures["loop_insts"] += len(block.lines) * block.in_loop
        for line in block.lines:
            if kind := classify(line):
                figures.update({f"{kind}_insts": 1, f"{kind}_in_loops": int(block.in_loop)})
            if kind == "scratch" and (access := SPILL_MARK.search(line)) and access[2] == "Spill":
                figures["vgpr_spills"] += (int(access[1]) + 3) // 4
            elif line.startswith(("s_load_", "s_buffer_load_")):
                figures.update(sloads=1, sloads_in_loops=int(block.in_loop))
    figures["spill_insts"] = figures["scratch_insts"] + figures["lane_insts"]
    for metric, label in COMMENT_FIELDS.items():
        # Zero where llc prints none (the occupancy of a callee) or an unresolved expression.
        figures[metric] = max(map(int, re.findall(rf"^; {label}(?::| =) (\d+)(?: bytes.*)?$", text, re.M)), default=0)
    return figures


def measure(assembly: str, cpu: str, dynamic_lds: int = 0) -> dict[str, Figures]:
    functions = {name: measure_function(text) for name, text in split_functions(mark_each_spill(assembly)).items()}
    if not any(figures["code_bytes"] for figures in functions.values()):
        raise Error("the output holds no commented AMDGPU assembly")
    entries = kernel_metadata(assembly.partition("\namdhsa.kernels:")[2])
    for name, figures in functions.items():
        figures["resident_waves"] = SIMDS * figures["occupancy"]
        if entry := entries.get(name):
            waves = -(-most_threads(entry) // (32 if re.search(r"\.wavefront_size: +32", entry) else 64))
            figures["lds"] += dynamic_lds
            figures["resident_waves"] = waves * count_workgroups(cpu, figures["occupancy"], waves, figures["lds"])
    return functions
