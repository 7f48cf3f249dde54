"""The kernels of the corpus, and how each is compiled."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from .workshop import Workshop, defines, run

NUMPY_LIBRARIES = ("libblas3", "liblapack3", "libgfortran5", "libquadmath0")
GEMM_DIRECT = "void XgemmDirectNN("
GEMM_TILE = {"WGD": 32, "MDIMCD": 8, "NDIMCD": 8, "MDIMAD": 8, "NDIMBD": 8, "KWID": 2, "VWMD": 2, "VWND": 2}
SASMODELS_GENERATOR = """\
import sys
from sasmodels import generate, modelinfo
info = modelinfo.make_model_info(generate.load_kernel_module(sys.argv[1]))
print(generate.convert_type(generate.make_source(info)["opencl"], generate.F64))
"""


@dataclass(frozen=True)
class Unit:
    """One corpus file. `build` returns its IR."""

    name: str
    build: Callable[[], str]


def darktable_unit(shop: Workshop, name: str, kernels: str = ".*") -> Unit:
    def build() -> str:
        folder = shop.find("darktable", "usr/share/darktable/kernels")
        flags = [f"-I{folder}", "-cl-fast-relaxed-math", "-DAMD=1"]
        return shop.opencl(f'#include "{name}.cl"\n', flags, kernels)

    return Unit(f"darktable-{name}", build)


def hashcat_unit(shop: Workshop, name: str, kernels: str) -> Unit:
    def build() -> str:
        folder = shop.find("hashcat-data", "usr/share/hashcat/OpenCL")
        flags = [
            *(f"-I{folder}", "-DXM2S(x)=#x", "-DM2S(x)=XM2S(x)"),
            *defines(KERNEL_STATIC=1, INCLUDE_PATH=".", VENDOR_ID=1, DEVICE_TYPE=4, LOCAL_MEM_TYPE=1),
            *defines(HAS_VPERM=1, HAS_VBFE=1, VECT_SIZE=1, FIXED_LOCAL_SIZE=8, KERN_TYPE=int(name[1:6])),
            *defines(DGST_R0=0, DGST_R1=1, DGST_R2=2, DGST_R3=3, DGST_ELEM=4),
        ]
        return shop.opencl(f'#include "{name}.cl"\n', flags, f".*_(?:{kernels})")

    return Unit(f"hashcat-{name}", build)


def cycles_unit(shop: Workshop, name: str, kernels: str) -> Unit:
    def build() -> str:
        folder = shop.find("blender-data", "usr/share/blender/scripts/addons/cycles/source")
        flags = [f"-I{folder}", "-ffast-math", "-DHIPCC"]
        return shop.hip('#include "kernel/device/hip/kernel.cpp"\n', flags, f"kernel_gpu_(?:{kernels})")

    return Unit(f"cycles-{name}", build)


def rocprim_unit(shop: Workshop, name: str, parameters: str, call: str) -> Unit:
    """Instantiates the kernels behind one rocPRIM entry point."""

    def build() -> str:
        source = (
            "#include <hip/hip_runtime.h>\n#include <rocprim/rocprim.hpp>\n"
            f"void use(void *temp, size_t &bytes, unsigned n, {parameters}) {{ rocprim::{call}; }}\n"
        )
        no_dpp = defines(ROCPRIM_DISABLE_DPP=1, ROCPRIM_DETAIL_USE_DPP="false")  # its broadcasts are gfx9 only
        return shop.hip(source, [f"-I{shop.package('librocprim-dev')}/usr/include", *no_dpp])

    return Unit(f"rocprim-{name}", build)


def clblast_unit(shop: Workshop, name: str, markers: Sequence[str], kernels: str, **macros: object) -> Unit:
    def build() -> str:
        source = shop.embedded("libclblast1", "libclblast.so.1.*", "int GetGroupIDFlat", *markers)
        flags = defines(USE_INLINE_KEYWORD=1, inline="__attribute__((always_inline))", **macros)
        return shop.opencl(source, flags, kernels)

    return Unit(f"clblast-{name}", build)


def sasmodels_unit(shop: Workshop, name: str, variant: str) -> Unit:
    """A double-precision scattering model, whose OpenCL the package's own Python generates."""

    def build() -> str:
        modules = [shop.find(p, "usr/lib/python3/dist-packages") for p in ("python3-sasmodels", "python3-numpy")]
        libraries = [shop.find(p, f"usr/lib/**/{p[:-1]}.so.*").parent for p in NUMPY_LIBRARIES]
        environment = [f"PYTHONPATH={':'.join(map(str, modules))}", f"LD_LIBRARY_PATH={':'.join(map(str, libraries))}"]
        source = run(["env", *environment, "/usr/bin/python3", "-c", SASMODELS_GENERATOR, name])
        return shop.opencl(source, [*defines(__OPENCL_VERSION__=120), "-fgnu89-inline"], f".*_(?:{variant})")

    return Unit(f"sasmodels-{name}", build)


def shader_unit(shop: Workshop, name: str, triple: str) -> Unit:
    return Unit(f"shader-{name}", lambda: shop.llvm_test(f"{name}.ll", triple))


def darktable(shop: Workshop) -> Iterator[Unit]:
    for name in (
        "atrous", "basic", "bilateral", "channelmixer", "demosaic_markesteijn", "demosaic_ppg",
        "denoiseprofile", "diffuse", "filmic", "liquify", "locallaplacian",
        "blendop", "colorreconstruction", "demosaic_rcd", "demosaic_vng", "extended", "retouch",
    ):  # fmt: skip
        yield darktable_unit(shop, name)


def hashcat(shop: Workshop) -> Iterator[Unit]:
    for name, kernels in (
        ("m00000_a3-optimized", "m04|s04|s16"),
        ("m00100_a3-optimized", "m16|s04|s16"),
        ("m01400_a3-optimized", "m04|s16"),
        ("m01700_a3-optimized", "m04|s16"),
        ("m01000_a1-optimized", "m04|s04"),
        ("m01500_a3-pure", "mxx"),
        ("m03000_a3-pure", "sxx"),
        ("m06000_a3-optimized", "s04"),
        ("m10800_a3-optimized", "s04"),
        ("m06100_a3-optimized", "m04"),
        ("m17400_a3-optimized", "s04"),
        ("m00500-optimized", "loop"),
        ("m01800-optimized", "loop"),
        ("m03200-pure", "init|loop"),
        ("m07100-pure", "loop"),
        ("m22000-pure", "loop|aux1"),
    ):
        yield hashcat_unit(shop, name, kernels)


def cycles(shop: Workshop) -> Iterator[Unit]:
    yield cycles_unit(shop, "intersect", "integrator_intersect_(?:closest|shadow)")
    yield cycles_unit(shop, "volume-stack", "integrator_intersect_volume_stack")
    yield cycles_unit(shop, "shade", "shader_eval_background")
    yield cycles_unit(shop, "camera", "integrator_(?:init_from_camera|reset|compact_states)")
    yield cycles_unit(shop, "film", "film_convert_(?:combined|shadow_catcher|depth).*|adaptive_.*|cryptomatte_.*")


def rocprim(shop: Workshop) -> Iterator[Unit]:
    pairs = "unsigned *a, unsigned *b, double *c, double *d"
    yield rocprim_unit(shop, "segmented-sort", f"{pairs}, unsigned *o",
                       "segmented_radix_sort_pairs(temp, bytes, a, b, c, d, n, n / 9, o, o + 1)")  # fmt: skip
    yield rocprim_unit(shop, "radix-sort", "unsigned *a, unsigned *b", "radix_sort_keys(temp, bytes, a, b, n)")
    yield rocprim_unit(shop, "merge-sort", pairs, "merge_sort(temp, bytes, a, b, c, d, n)")
    yield rocprim_unit(shop, "reduce-by-key", f"{pairs}, unsigned *o",
                       "reduce_by_key(temp, bytes, a, c, n, b, d, o)")  # fmt: skip
    yield rocprim_unit(shop, "scan", pairs, "inclusive_scan(temp, bytes, c, d, n)")


def clblast(shop: Workshop) -> Iterator[Unit]:
    indirect = ["realM InitAccRegisters(", "void XgemmBody("]
    block = {"MWG": 64, "NWG": 64, "KWG": 16, "MDIMC": 8, "NDIMC": 8, "MDIMA": 8, "NDIMB": 8, "KWI": 2,
             "VWM": 4, "VWN": 4, "SA": 1, "SB": 1}  # fmt: skip
    for letter, bits in (("s", 32), ("z", 6464)):
        yield clblast_unit(shop, f"{letter}gemm-direct", [GEMM_DIRECT], ".*(?:NN|TT)", PRECISION=bits, **GEMM_TILE)
        yield clblast_unit(shop, f"{letter}gemm", indirect, ".*", PRECISION=bits, **block)
        yield clblast_unit(shop, f"{letter}gemv", ["void XgemvFastRot("], ".*", PRECISION=bits, ROUTINE_GBMV=1)
    yield clblast_unit(shop, "cgemm-direct", [GEMM_DIRECT], ".*NT", PRECISION=3232, **GEMM_TILE)
    yield clblast_unit(shop, "dgemv", ["void XgemvFastRot("], ".*", PRECISION=64, ROUTINE_SBMV=1)
    yield clblast_unit(shop, "dgemm-batched", [*indirect, GEMM_DIRECT, "void XgemmDirectBatchedNN("],
                       ".*Batched(?:NT)?", PRECISION=64, ROUTINE_GEMMSTRIDEDBATCHED=1,
                       **GEMM_TILE, **block)  # fmt: skip
    yield clblast_unit(shop, "sconvgemm", [GEMM_DIRECT, "void XconvgemmFlip("], "Xconvgemm.*",
                       PRECISION=32, ROUTINE_CONVGEMM=1, **GEMM_TILE)  # fmt: skip
    yield clblast_unit(shop, "col2im", ["void Xcol2imKernelFlip("], ".*", PRECISION=32)
    yield clblast_unit(shop, "im2col", ["void Xim2colKernelFlip("], ".*", PRECISION=32)
    yield clblast_unit(shop, "daxpy", ["void XaxpyFastest("], ".*", PRECISION=64)


def sasmodels(shop: Workshop) -> Iterator[Unit]:
    for name, variant in (
        ("sphere", "Iq|Imagnetic"),
        ("cylinder", "Iq|Iqxy"),
        ("core_shell_ellipsoid", "Iq|Iqxy"),
        ("fractal", "Iq"),
        ("bcc_paracrystal", "Iq"),
        ("lamellar_hg", "Iq"),
        *((name, "Iq|Iqxy") for name in ("barbell", "core_shell_bicelle", "parallelepiped", "triaxial_ellipsoid")),
    ):
        yield sasmodels_unit(shop, name, variant)


def shaders(shop: Workshop) -> Iterator[Unit]:
    """Graphics shaders that reached LLVM's test suite from bug reports."""
    yield shader_unit(shop, "splitkit-getsubrangeformask", "amdgcn-amd-amdpal")
    for name in ("si-sgpr-spill", "si-spill-cf", "vgpr-spill-emergency-stack-slot"):
        yield shader_unit(shop, name, "amdgcn-mesa-mesa3d")
