"""Builds a HIP project with CMake and the system's clang, as its user would, and takes the device code out again."""

from __future__ import annotations

import shlex
import shutil
from collections.abc import Sequence
from pathlib import Path

from .corpus.today.packages import Packages
from .corpus.workshop import TIMEOUT_S
from .process import Error, run
from .target import wave_size

CLANG = "clang++-22"


def series_flags(programs: Path, switches: Sequence[str]) -> list[str]:
    """With these, clang leaves the device code to the lld in `programs`. The manual gives the same."""
    return ["--no-offload-new-driver", "-foffload-lto", f"-B{programs}",
            *(word for switch in switches for word in ("-Xoffload-linker", f"-mllvm={switch}"))]


def lay_out_rocm(packages: Packages, root: Path) -> None:
    """Makes Debian's packages look like an installation of ROCm, where clang and CMake 3.25 look for its parts."""
    shutil.copytree(packages.headers() / "usr", root, symlinks=True)
    shutil.copytree(packages.runtime() / "usr", root, symlinks=True, dirs_exist_ok=True)
    (root / "amdgcn").symlink_to(next(root.glob("lib/**/ocml.bc")).parents[1])
    (root / "lib/libamdhip64.so").symlink_to(next(root.glob("lib/*/libamdhip64.so")))
    config = next(root.glob("lib/*/cmake/hip-lang/hip-lang-config.cmake"))
    (root / "lib/cmake/hip-lang").mkdir(parents=True)
    (root / "lib/cmake/hip-lang" / config.name).write_text(f"include([==[{config}]==])\n")


def build(project: Path, folder: Path, packages: Packages, cpu: str, flags: Sequence[str]) -> None:
    if not shutil.which(CLANG):
        raise Error(f"{CLANG} is not on the PATH; install clang-22, clang-tools-22 and libclang-rt-22-dev")
    lay_out_rocm(packages, folder / "rocm")
    # HIP 6.4 wants a macro that clang has dropped, and its library wants others that are not downloaded.
    for_debian = [f"-D__AMDGCN_WAVEFRONT_SIZE={wave_size(cpu)}", "-Wl,--allow-shlib-undefined"]
    env = {"ROCM_PATH": str(folder / "rocm"), "HIPCXX": CLANG, "HIPFLAGS": shlex.join([*flags, *for_debian])}
    run(["cmake", "-S", project, "-B", folder, "-DCMAKE_BUILD_TYPE=Release", f"-DCMAKE_HIP_ARCHITECTURES={cpu}"],
        env=env, timeout=TIMEOUT_S)
    run(["cmake", "--build", folder], env=env, timeout=TIMEOUT_S)


def extract_code(program: Path, cpu: str, objcopy: Path, output: Path) -> None:
    """Writes the code object of a program that has one source of HIP."""
    bundle = program.with_suffix(".fatbin")
    run([objcopy, f"--dump-section=.hip_fatbin={bundle}", program])
    run([run([CLANG, "-print-prog-name=clang-offload-bundler"]).decode().strip(), "--unbundle", "--type=o",
         f"--targets=hipv4-amdgcn-amd-amdhsa--{cpu}", f"--input={bundle}", f"--output={output}"])
