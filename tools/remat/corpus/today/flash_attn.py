"""The Triton kernels that flash-attn has for AMD GPUs, as `flash_attn_func` launches them in training.

Tile sizes and options are the package's defaults, which are the same for every CPU. Causal attention has the shape
of a language model, with 32 heads of 128 that share 8 heads of keys. The other has that of an encoder, with 16
heads of 64.
"""

from __future__ import annotations

from collections.abc import Iterator

from ..recipes import Unit
from .packages import Packages
from .triton_kernels import Parameters, TritonKernels, each

DEFINITIONS = "tl_DROPOUT_USE_PYTORCH = tl_DROPOUT_DUMP = tl.constexpr(False)\n"
OPTIONS = {"num_stages": 1, "num_warps": 4, "waves_per_eu": 1}
# The backward pass keeps a long block in registers, and loops over short ones.
LONG_BLOCK, SHORT_BLOCK = 128, 32
COMMON: Parameters = {
    **each("Q K V", "*bf16"), "dropout_p": "fp32",
    **each("cu_seqlens_q cu_seqlens_k philox_seed philox_offset_base dropout_mask FP8_MAX", None),
    **{f"stride_descale_{tensor}_z": None for tensor in ("q", "k", "v", "o", "do")},
    **each("IS_VARLEN ENABLE_DROPOUT USE_ALIBI USE_EXP2 IS_FP8 FP8_OUTPUT", False)}
FORWARD: Parameters = {
    **COMMON, "Out": "*bf16", "LSE": "*fp32", **each("stride_qk stride_kk stride_vn stride_on stride_lse_m", 1),
    **each("bias Cache_seqlens Cache_batch_idx Descale_Q Descale_K Descale_V Descale_O sd_mask alibi_slopes", None),
    **each("IS_INFERENCE PRE_LOAD_V USE_BIAS RETURN_SCORES", False), "IS_CAUSAL": True, "HQ": 32, "HK": 8,
    **each("ACTUAL_BLOCK_DMODEL BLOCK_DMODEL", 128), "SM_SCALE": 128 ** -0.5,
    **each("MAX_SEQLENS_Q MAX_SEQLENS_K", 4096), **each("BLOCK_M BLOCK_N", 64)}
BACKWARD: Parameters = {
    **COMMON, **each("DO DQ DK DV", "*bf16"), **each("M Delta", "*fp32"), "sm_scale": "fp32",
    **each("stride_qk stride_kk stride_vk stride_dqk stride_dkk stride_dok stride_deltam", 1),
    **each("Dropout_mask Alibi_slopes Descale_q Descale_k Descale_v Descale_do", None),
    **each("DEBUG_TRITON DEBUG_TRITON_DETAIL", False), "BLK_SLICE_FACTOR": 2}
DECODER: Parameters = {**BACKWARD, **each("HEAD_DIM ACTUAL_HEAD_DIM", 128), "HK": "i32"}
ENCODER: Parameters = {**BACKWARD, **each("HEAD_DIM ACTUAL_HEAD_DIM", 64)}


def flash_attn_units(packages: Packages, cpu: str) -> Iterator[Unit]:
    unit = TritonKernels(packages, cpu, "flash-attn", "flash_attn/flash_attn_triton_amd", "flash-attn",
                         DEFINITIONS).unit
    yield unit("forward-d128", "fwd_prefill", "attn_fwd", FORWARD, **OPTIONS)
    for name, mask, shape in (("d128", "causal", DECODER), ("d64", "noncausal", ENCODER)):
        yield unit(f"dkdv-{name}", "bwd_prefill_split", f"_bwd_kernel_dkdv_{mask}",
                   {**shape, "BLOCK_M": SHORT_BLOCK, "BLOCK_N": LONG_BLOCK}, **OPTIONS)
        yield unit(f"dq-{name}", "bwd_prefill_split", f"_bwd_kernel_dq_{mask}",
                   {**shape, "BLOCK_M": LONG_BLOCK, "BLOCK_N": SHORT_BLOCK}, **OPTIONS)
    yield unit("onekernel-d128", "bwd_prefill_onekernel", "bwd_kernel_causal",
               {**DECODER, **each("BLOCK_N1 BLOCK_M2", LONG_BLOCK), **each("BLOCK_M1 BLOCK_N2", SHORT_BLOCK)},
               **OPTIONS)
