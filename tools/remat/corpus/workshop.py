"""Turns OpenCL and HIP sources from Debian 12 packages into optimised IR."""

from __future__ import annotations

import re
import tempfile
from collections.abc import Sequence
from pathlib import Path

from .. import process
from ..process import Error
from ..target import wave_size

# What the front end is told, for each size of wave.
FRONT_END_CPUS = {64: "gfx900", 32: "gfx1030"}
TRIPLE = "amdgcn-amd-amdhsa"
TIMEOUT_S = 600
DEVICE_LIBS = (
    "ocml",
    "ockl",
    "oclc_finite_only_off",
    "oclc_daz_opt_off",
    "oclc_unsafe_math_off",
    "oclc_correctly_rounded_sqrt_off",
    "oclc_abi_version_500",
)
# HIP's headers expect declarations that Clang's wrapper no longer has.
HIP_SHIM = """\
#undef __CLANG_HIP_RUNTIME_WRAPPER_INCLUDED__
#include <hip/amd_detail/hip_fp16_math_fwd.h>
#define __CLANG_HIP_RUNTIME_WRAPPER_INCLUDED__ 1
#define __ocml_floor_f64 __builtin_floor
#define __ocml_ceil_f64 __builtin_ceil
#define __ocml_rint_f64 __builtin_rint
extern "C" __device__ float __ockl_fdot2(_Float16 __attribute__((ext_vector_type(2))),
    _Float16 __attribute__((ext_vector_type(2))), float, bool);
"""
KERNEL = re.compile(r"^define [^@\n]*amdgpu_kernel [^@\n]*@([\w.$]+)\(", re.M)
CPU_ATTRIBUTE = re.compile(r' "target-(?:cpu|features)"="[^"]*"')


def run(command: Sequence[str | Path], stdin: str = "", cwd: Path | None = None) -> str:
    return process.run(command, stdin.encode(), cwd, timeout=TIMEOUT_S).decode()


def defines(**macros: object) -> list[str]:
    return [f"-D{name}={value}" for name, value in macros.items()]


def hip_options(clang: Path, cpu: str) -> list[str]:
    resources = run([clang, "-print-resource-dir"]).strip()
    return [
        *("-x", "hip", "--cuda-device-only", f"--offload-arch={cpu}", "-std=c++17"),
        *("-nogpuinc", "-fuse-cuid=none", "-Wno-missing-template-arg-list-after-template-kw"),
        *("-isystem", f"{resources}/include/cuda_wrappers", "-include", "__clang_hip_runtime_wrapper.h"),
        *defines(__HIP_PLATFORM_AMD__=1, __AMDGCN_WAVEFRONT_SIZE=wave_size(cpu)),
    ]


class Workshop:
    """Fetches packages and turns their sources into optimised IR for any CPU with waves of size `wave`."""

    def __init__(self, stock: Path, tree: Path, packages: Path, wave: int) -> None:
        self.cpu = FRONT_END_CPUS[wave]
        self.tree = tree
        self.packages = packages
        self.clang = stock / "clang"
        self.opt = stock / "opt"

    def package(self, name: str) -> Path:
        root = self.packages / name
        if not root.is_dir():
            self.packages.mkdir(parents=True, exist_ok=True)
            with tempfile.TemporaryDirectory(dir=self.packages) as temp:
                run(["apt-get", "download", name], cwd=Path(temp))
                run(["dpkg-deb", "-x", next(Path(temp).glob("*.deb")), Path(temp, "root")])
                Path(temp, "root").rename(root)
        return root

    def find(self, package: str, pattern: str) -> Path:
        found = sorted(self.package(package).glob(pattern))
        if not found:
            raise Error(f"package {package} has no {pattern}; the recipes are for Debian 12")
        return found[0]

    def embedded(self, package: str, library: str, *markers: str) -> str:
        """Joins, for each marker, the shortest C string in a shared library that holds it."""
        strings = self.find(package, f"usr/lib/*/{library}").read_bytes().split(b"\0")
        parts = []
        for marker in markers:
            needle = marker.encode()
            hits = [text for text in strings if len(text) > 300 and needle in text]
            if not hits:
                raise Error(f"{package} embeds no source with {marker!r}")
            parts.append(min(hits, key=len).decode("latin-1"))
        return "\n".join(parts)

    def opencl(self, source: str, flags: Sequence[str] = (), kernels: str = ".*") -> str:
        language = ["-x", "cl", "-cl-std=CL1.2", f"--target={TRIPLE}", f"-mcpu={self.cpu}"]
        return self._compile(source, [*language, *flags], "opencl", kernels)

    def hip(self, source: str, flags: Sequence[str] = (), kernels: str = ".*") -> str:
        language = [*hip_options(self.clang, self.cpu), f"-I{self.package('libamdhip64-dev')}/usr/include"]
        return self._compile(HIP_SHIM + source, [*language, *flags], "hip", kernels)

    def llvm_test(self, name: str, triple: str) -> str:
        path = self.tree / "llvm/test/CodeGen/AMDGPU" / name
        return CPU_ATTRIBUTE.sub("", run([self.opt, "-S", f"-mtriple={triple}"], path.read_text()))

    def _compile(self, source: str, flags: Sequence[str], runtime: str, kernels: str) -> str:
        """Keeps only the kernels whose names match, then optimises, which saves most of the time."""
        libs = self.find("rocm-device-libs", "usr/lib/*/amdgcn/bitcode")
        command: list[str | Path] = [self.clang, *flags, "-nogpulib", "-O3", "-w", "-S", "-emit-llvm"]
        wave64 = "on" if wave_size(self.cpu) == 64 else "off"
        for lib in (runtime, *DEVICE_LIBS, f"oclc_wavefrontsize64_{wave64}", f"oclc_isa_version_{self.cpu[3:]}"):
            command += ["-Xclang", "-mlink-builtin-bitcode", "-Xclang", libs / f"{lib}.bc"]
        raw = run([*command, "-Xclang", "-disable-llvm-passes", "-o", "-", "-"], source)
        keep = [name for name in KERNEL.findall(raw) if re.fullmatch(kernels, name)]
        if not keep:
            raise Error(f"no kernel matches {kernels!r}")
        # Old device libraries name CPU features, and a mismatch would stop the inliner.
        raw = CPU_ATTRIBUTE.sub("", raw)
        passes = ["-passes=internalize,globaldce,default<O3>", f"-internalize-public-api-list={','.join(keep)}"]
        return CPU_ATTRIBUTE.sub("", run([self.opt, "-S", f"-mcpu={self.cpu}", *passes], raw))
