"""Static figures of each function in llc's assembly output.

sgpr_spills, vgpr_spills  dwords saved, from the kernel metadata; for shaders, which have none,
                          the v_writelane count and the dwords marked "Spill"
writelane, readlane       v_writelane_b32 and v_readlane_b32 instructions, spill code or not
scratch, sgprs, vgprs, occupancy, code_bytes   from llc's comments (vgprs includes AGPRs)
sload_insts, sload_dwords s_load and s_buffer_load instructions, and the dwords they fetch
"""

from __future__ import annotations

import re

from ..process import Error

Metrics = dict[str, int]
Functions = dict[str, Metrics]

METRICS = (
    "sgpr_spills", "vgpr_spills", "writelane", "readlane", "scratch", "sgprs", "vgprs",
    "occupancy", "code_bytes", "sload_insts", "sload_dwords",
)  # fmt: skip
HIGHER_IS_BETTER = {"occupancy"}
COMMENT_FIELDS = {
    "scratch": "ScratchSize",
    "sgprs": "TotalNumSgprs",
    "vgprs": "(?:Total)?NumVgprs",
    "occupancy": "Occupancy",
    "code_bytes": "codeLenInByte",
}
FUNCTION_START = re.compile(r"; -- Begin function (\S+)")
SCALAR_LOAD = re.compile(r"^\s+s_(?:buffer_)?load_(?:dword(?:x(\d+))?|[bui](\d+))\b", re.M)
SPILL_COMMENT = re.compile(r"; (\d+)-byte (?:Folded )?Spill")
KERNEL_SPILLS = re.compile(
    r"^ {4}\.sgpr_spill_count: +(\d+)\n {4}\.symbol: +'?(\S+?)\.kd'?\n"
    r"(?: {4}.*\n)*? {4}\.vgpr_spill_count: +(\d+)",
    re.M,
)


def measure_function(text: str) -> Metrics:
    loads = [int(count or 0) or max(1, int(bits or 0) // 32) for count, bits in SCALAR_LOAD.findall(text)]
    writelanes = len(re.findall(r"^\s+v_writelane_b32", text, re.M))
    metrics = {
        "sgpr_spills": writelanes,
        "vgpr_spills": sum((int(size) + 3) // 4 for size in SPILL_COMMENT.findall(text)),
        "writelane": writelanes,
        "readlane": len(re.findall(r"^\s+v_readlane_b32", text, re.M)),
        "sload_insts": len(loads),
        "sload_dwords": sum(loads),
    }
    for metric, label in COMMENT_FIELDS.items():
        # Zero where llc prints none (the occupancy of a callee) or an unresolved expression.
        metrics[metric] = max(map(int, re.findall(rf"^; {label}(?::| =) (\d+)$", text, re.M)), default=0)
    return metrics


def measure(assembly: str) -> Functions:
    pieces = FUNCTION_START.split(assembly)
    functions = {name: measure_function(text) for name, text in zip(pieces[1::2], pieces[2::2])}
    if not any(metrics["code_bytes"] for metrics in functions.values()):
        raise Error("the output holds no commented AMDGPU assembly")
    for sgprs, name, vgprs in KERNEL_SPILLS.findall(assembly):
        functions[name].update(sgpr_spills=int(sgprs), vgpr_spills=int(vgprs))
    return functions
