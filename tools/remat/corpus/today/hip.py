"""Kernels of ggml, which is the core of llama.cpp, and of rocSOLVER."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from pathlib import Path

from ...target import wave_size
from ..recipes import Unit
from ..workshop import HIP_SHIM, defines, hip_options, run
from .packages import Packages

# Clang's device functions no longer declare these either.
SHIM = HIP_SHIM + "".join(f"#define __ocml_{name}_f32 __builtin_{name}f\n"
                          for name in ("fma", "exp", "exp2", "exp10", "log", "log2", "log10"))
AS_HIPCC = ("-mllvm", "-amdgpu-early-inline-all=true", "-mllvm", "-amdgpu-function-calls=false")
COMPLEX = "rocblas_double_complex"
SOLVER_HEADERS = (
    *(f"auxiliary/rocauxiliary_{name}.hpp" for name in ("bdsqr", "stein", "stedc", "stebz")),
    *(f"lapack/roclapack_{name}.hpp" for name in ("syevj_heevj", "sytrf")),
    *(f"specialized/roclapack_{name}_specialized_kernels.hpp" for name in ("getf2", "getri")))
SOLVER_KERNELS = (
    f"bdsqr_compute<256, {COMPLEX}, double, {COMPLEX} *, {COMPLEX} *, {COMPLEX} *>",
    f"bdsqr_finalize<{COMPLEX}, double, {COMPLEX} *, {COMPLEX} *, {COMPLEX} *>",
    f"steqr_kernel<{COMPLEX}, double, {COMPLEX} *>",
    "stedc_solve_kernel<double>",
    "stebz_bisection_kernel<double, double *>",
    f"lasyf_kernel_lower<{COMPLEX}, {COMPLEX} *>",
    "getf2_small_kernel<32, double, int, int, double *>",
    "stebz_synthesis_kernel<double, double *>")


def front_end(clang: Path, packages: Packages, cpu: str) -> list[str | Path]:
    """The command that compiles device code against Debian's HIP. The source has to start with SHIM."""
    root = packages.headers()
    return [clang, *hip_options(clang, cpu), f"-I{root}/usr/include", f"-D__AMDGCN_WAVEFRONT_SIZE__={wave_size(cpu)}",
            f"--rocm-device-lib-path={next(root.glob('usr/lib/**/ocml.bc')).parent}", "-O3"]


class HipKernels:
    def __init__(self, clang: Path, packages: Packages, cpu: str) -> None:
        self.clang, self.packages, self.cpu = clang, packages, cpu

    def instantiate(self, headers: Sequence[str], kernels: Sequence[str], flags: Sequence[str]) -> str:
        """Taking the address of a kernel emits it, and no other."""
        source = "".join(f'#include "{header}"\n' for header in headers)
        source += "void *use[] = {" + ", ".join(f"(void *){kernel}" for kernel in kernels) + "};\n"
        return run([*front_end(self.clang, self.packages, self.cpu), "-DNDEBUG", *flags,
                    "-w", "-S", "-emit-llvm", "-o", "-", "-"], SHIM + source)

    def ggml(self, header: str, kernels: Sequence[str], calls: bool = False) -> str:
        root = self.packages.source("ggml")
        # ggml passes vectors of bfloat to builtins that Clang 23 declares with shorts.
        matrices = root / "src/ggml-cuda/mma.cuh"
        matrices.write_text(matrices.read_text().replace("))) __bf16;", "))) short;"))
        return self.instantiate([header], kernels, [
            *(f"-I{root}/{folder}" for folder in ("include", "src", "src/ggml-cuda")), "-DGGML_USE_HIP",
            *([] if calls else AS_HIPCC)])

    def rocsolver(self) -> str:
        root = self.packages.source("rocsolver")
        generated = root / "library/include/rocsolver"
        (generated / "rocsolver-version.h").touch()
        (generated / "rocsolver-export.h").write_text("#define ROCSOLVER_EXPORT\n#define ROCSOLVER_DEPRECATED\n")
        folders = ("library/include", "library/src", "library/src/include", "library/src/auxiliary", "common/include")
        return self.instantiate(SOLVER_HEADERS, [f"rocsolver::{kernel}" for kernel in SOLVER_KERNELS], [
            *(f"-I{root}/{folder}" for folder in folders),
            *defines(ROCSOLVER_LIBRARY=1, OPTIMAL=1, ROCM_USE_FLOAT16=1, ROCBLAS_INTERNAL_API=1),
            *defines(ROCSOLVER_VERSION_MAJOR=3, ROCSOLVER_VERSION_MINOR=28, ROCSOLVER_VERSION_PATCH=2)])

    def ggml_units(self) -> Iterator[Unit]:
        is_cdna = wave_size(self.cpu) == 64
        # The widest tiles that ggml uses on this CPU.
        columns, rows = (64, 64) if is_cdna else (128, 32)
        widths = {"Q2_K": 80 if self.cpu == "gfx1201" else columns, "Q4_K": columns, "Q6_K": columns, "Q8_0": columns}
        quantized = [f"mul_mat_q<GGML_TYPE_{kind}, {width}, {str(kind == 'Q4_K').lower()}, GGML_PREC_Q8>"
                     for kind, width in widths.items()]
        shapes = ["128, 128, 16, 4, false, false", "256, 256, 16, 4, false, false",
                  *["576, 512, 2, 16, false, true"] * is_cdna]
        attention = [f"flash_attn_ext_f16<{shape}, false>" for shape in shapes]
        experts = [f"mul_mat_f<half2, {rows}, 16, 8, true>", f"mul_mat_f_ids<half2, {rows}, 16, 4>"]
        yield Unit("ggml-mmq", lambda: self.ggml("mmq.cuh", quantized))
        yield Unit("ggml-fattn-mma", lambda: self.ggml("fattn-mma-f16.cuh", attention))
        yield Unit("ggml-fattn-calls", lambda: self.ggml("fattn-mma-f16.cuh", attention[:1], calls=True))
        yield Unit("ggml-mmf", lambda: self.ggml("mmf.cuh", experts))
