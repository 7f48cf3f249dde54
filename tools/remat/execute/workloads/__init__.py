"""Real inputs for kernels of the corpus, each with the result that the host computes for it."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from . import attention, gradients, quantized, rays, solver, water
from .host import Host


class Workload(NamedTuple):
    name: str
    file: str
    # A part of the kernel's symbol.
    kernel: str
    prepare: Callable[[Host], None]


WORKLOADS = (
    *(Workload(f"flash attention, {width}", f"triton-flash-d{width}", "", partial(attention.flash, width=width))
      for width in (128, 256)),
    Workload("flash attention, 128, 2 waves", "triton-flash-d128-w2", "", partial(attention.flash, width=128)),
    Workload("paged prefill", "triton-prefill", "", partial(attention.prefill, alibi=False)),
    Workload("paged prefill, ALiBi", "triton-prefill-alibi", "", partial(attention.prefill, alibi=True)),
    Workload("unified attention", "triton-unified-d256", "", attention.unified),
    Workload("flash attention, dK and dV", "flash-attn-dkdv-d128", "", gradients.keys_and_values),
    *(Workload(f"mul_mat_q, {name}", "ggml-mmq", f"ggml_type{weights.number}E",
               partial(quantized.multiply, weights=weights)) for name, weights in quantized.FORMATS.items()),
    Workload("lasyf", "rocsolver", "lasyf_kernel_lower", solver.factor_panel),
    Workload("steqr", "rocsolver", "steqr_kernel", solver.tridiagonal_eigenvalues),
    Workload("AMOEBA, polarization", "lammps-amoeba", "k_amoeba_polar", water.polarization),
    Workload("Cycles, closest hit", "cycles-intersect", "intersect_closest", rays.closest_hits),
)
