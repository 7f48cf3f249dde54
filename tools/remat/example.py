"""Compiles the matrix product in examples/ with the series' back end, and executes it in the emulator.

The result must equal the host's. The lane verifier is on, so a compiler without the series would fail.
"""

from __future__ import annotations

import argparse
import tempfile
from pathlib import Path

from . import cache, hip, program, stock
from .corpus.workshop import TIMEOUT_S
from .execute import codeobject, emulator, speed
from .execute.images import write_image
from .execute.launch import Launch
from .execute.workloads.host import Host, dot
from .process import PROJECT, Error, run
from .target import wave_size

EXAMPLES = PROJECT / "examples"
ROUTES = {"lld": "from HIP, with Debian's clang and our ld.lld", "clang": "from HIP, with our clang",
          "program": "as a HIP program, with CMake, the system's clang and our ld.lld",
          "triton": "from Triton, with our llc"}
VERIFY = "-amdgpu-verify-lanes"
# The examples fix the tile.
TILE, DEPTH = 128, 64


def compile_example(args: argparse.Namespace, programs: Path, output: Path) -> None:
    if args.route == "triton":
        run([hip.packages(args).triton_python(), "-B", EXAMPLES / "multiply.py", args.mcpu,
             str(wave_size(args.mcpu)), output], timeout=TIMEOUT_S,
            env={"PYTHONPATH": str(EXAMPLES), "REMAT_LLC": str(args.llc.resolve()), "REMAT_LLC_FLAGS": VERIFY,
                 "TRITON_CACHE_DIR": str(output.with_name("triton"))})
    elif args.route == "program":
        program.build(EXAMPLES / "program", output.parent, hip.packages(args), args.mcpu,
                      program.series_flags(hip.find_programs(args, "lld"), [VERIFY]))
        program.extract_code(output.with_name("multiply"), args.mcpu, programs / "llvm-objcopy", output)
    else:
        hip.compile_hip(args, EXAMPLES / "multiply.hip", output, args.route == "clang", [VERIFY])


def execute(machine: emulator.Emulator, code: codeobject.CodeObject) -> int:
    """Returns the number of instructions that it took."""
    host, image = Host(Launch(code, "multiply"), ""), code.file("workload")
    a, b, c = host.vector(TILE * DEPTH), host.vector(DEPTH * TILE), host.buffer()
    host.launch.threads = host.launch.most_threads, 1, 1
    host.launch.set_arguments([host.buffer("f", a), host.buffer("f", b), c, DEPTH])
    # Each factor has eight bits, so every sum is exact.
    host.expect(c, "f", [dot(a[DEPTH * row:DEPTH * (row + 1)], b[column::TILE])
                         for row in range(TILE) for column in range(TILE)])
    write_image(image, host.memory)
    result, = machine.run(host.launch, speed.LIMIT, 0, [image])
    if problem := result.failure or host.find_error(result.memory):
        raise Error(problem)
    return result.instructions


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("route", choices=ROUTES, help="; ".join(f"{name}: {text}" for name, text in ROUTES.items()))
    hip.add_options(parser)
    parser.add_argument("--llc", type=Path, default=PROJECT / "build/bin/llc", help="default: build/bin/llc")
    parser.add_argument("--emulator", type=Path, default=emulator.DEFAULT, metavar="PATH",
                        help="default: build/bin/emulator")
    args = parser.parse_args()
    if args.mcpu not in emulator.CPUS:
        parser.error(f"the emulator has no {args.mcpu}, only {', '.join(emulator.CPUS)}")
    programs = stock.unpack(cache.root() / "stock")
    with tempfile.TemporaryDirectory() as scratch:
        output = Path(scratch, "multiply.hsaco")
        compile_example(args, programs, output)
        count = execute(emulator.Emulator(args.emulator, programs),
                        codeobject.load(output, args.mcpu, programs, output))
    print(f"Compiled {ROUTES[args.route]}, for {args.mcpu}. After {count} instructions, "
          f"all {TILE * TILE} results equal the host's.")
