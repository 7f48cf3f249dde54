"""vLLM's Triton kernels, and what each is specialized for.

Tile sizes and options are vLLM's own for ROCm, or from its lists for autotuning. The shapes are those
of common models.
"""

from __future__ import annotations

from collections.abc import Iterator

from ...target import wave_size
from ..recipes import Unit
from .packages import Packages
from .triton_kernels import Parameters, TritonKernels, each

DEFINITIONS = """\
exp = tl.exp
class float8_info: min, max = -224.0, 224.0
"""
FP8_RANGE = {"FP8_MIN": -224.0, "FP8_MAX": 224.0}
FP8_TYPES = {"gfx942": "fp8e4b8", "gfx950": "fp8e4nv", "gfx1201": "fp8e4nv"}
FLASH: Parameters = {
    **each("Q K V Out", "*fp16"), **each("cu_seqlens_q cu_seqlens_k", "*i32"),
    **each("sm_scale q_scale k_scale v_scale p_scale p_descale o_descale dropout_p", "fp32"),
    **each("philox_seed philox_offset_base", "i32"), **each("bias L encoded_softmax", None),
    **each("stride_qk stride_kk stride_vn stride_on", 1), **each("VARLEN IS_CAUSAL", True),
    **each("USE_FP8 USE_FP8_OUT PRE_LOAD_V ENABLE_DROPOUT RETURN_ENCODED_SOFTMAX", False),
    **each("MAX_SEQLENS_Q MAX_SEQLENS_K BIAS_TYPE", 0), "HQ": 32, "HK": 8, **FP8_RANGE}
PREFILL: Parameters = {
    **each("Q K V Out", "*bf16"), **each("K_cache V_cache", "**bf16"), **each("B_Loc B_Start_Loc B_Seqlen", "*i32"),
    **each("k_scale v_scale Alibi_slopes", "*fp32"), **each("sm_scale out_scale_inv", "fp32"),
    **each("sink_ptr IN_PRECISION", None), **each("USE_SINKS USE_FP8", False), "SKIP_DECODE": True,
    **each("stride_b_loc_s stride_qd stride_kd stride_vd stride_od stride_k_cache_x stride_v_cache_bl", 1),
    **each("x stride_k_cache_bl", 8), **each("BLOCK_M BLOCK_DMODEL BLOCK_DMODEL_PADDED", 128),
    **each("SLIDING_WINDOW MAX_Q_LEN MAX_CTX_LEN", 0), "num_queries_per_kv": 4, "BLOCK_N": 64, "BLOCK_SIZE": 16,
    "num_unroll_cache": 4, "num_unroll_request": 1, **FP8_RANGE}
ALIBI: Parameters = {**PREFILL, **each("x stride_k_cache_bl num_queries_per_kv", "i32"), "BLOCK_M": 64}
UNIFIED: Parameters = {
    **each("output_ptr query_ptr sink_ptr", "*bf16"), **each("key_cache_ptr value_cache_ptr", "**bf16"),
    **each("block_tables_ptr seq_lens_ptr query_start_len_ptr", "*i32"), **each("k_scale v_scale", "*fp32"),
    **each("scale out_scale softcap", "fp32"), "num_seqs": "i32", **each("alibi_slopes_ptr qq_bias_ptr", None),
    **each("stride_k_cache_3 stride_v_cache_3", 1), **each("USE_ALIBI_SLOPES USE_QQ_BIAS USE_SINKS USE_FP8", False),
    "USE_SOFTCAP": True, **each("HEAD_SIZE HEAD_SIZE_PADDED", 256), "num_query_heads": 16, "num_queries_per_kv": 2,
    "BLOCK_SIZE": 64, "SLIDING_WINDOW": 4096, "BLOCK_Q": 8, "BLOCK_M": 16, **FP8_RANGE}
EXPERTS: Parameters = {
    **each("a_ptr b_ptr c_ptr b_scale_ptr", "*bf16"), "topk_weights_ptr": "*fp32",
    **each("sorted_token_ids_ptr expert_ids_ptr num_tokens_post_padded_ptr", "*i32"),
    **each("EM num_valid_tokens", "i32"), **each("b_bias_ptr a_scale_ptr", None),
    **each("stride_ak stride_bk stride_cn stride_bsk stride_bzk stride_ask", 1), "MUL_ROUTED_WEIGHT": True,
    **each("use_fp8_w8a8 use_int8_w8a8 use_int8_w8a16 per_channel_quant HAS_BIAS", False),
    **each("group_n group_k", 0), **each("BLOCK_SIZE_M BLOCK_SIZE_N", 128), "BLOCK_SIZE_K": 64, "GROUP_SIZE_M": 4,
    "top_k": 2, "compute_type": "tl.bfloat16"}
GEMM: Parameters = {
    "C": "*bf16", **each("As Bs", "*fp32"), **each("M stride_As_m stride_Bs_n", "i32"),
    **each("stride_ak stride_bk stride_cn stride_As_k stride_Bs_k", 1),
    "BLOCK_SIZE_M": 64, **each("BLOCK_SIZE_N BLOCK_SIZE_K", 128), "GROUP_SIZE_M": 32}
MAMBA: Parameters = {
    **each("x_ptr b_ptr out_ptr C_ptr", "*bf16"), **each("states_ptr initstates_ptr chunk_states_ptr", "**bf16"),
    **each("cb_ptr dt_ptr dA_cumsum_ptr D_ptr", "*fp32"),
    **each("seq_idx_ptr chunk_indices_ptr chunk_offsets_ptr cu_seqlens_ptr", "*i32"), **each("z_ptr out_x_ptr", None),
    **each("chunk_meta_num seqlen stride_seq_idx_batch", "i32"),
    **each("batch stride_cb_csize_k stride_x_hdim stride_out_hdim stride_dt_csize stride_dA_cs_csize "
           "stride_seq_idx_seqlen stride_C_dstate stride_b_dstate stride_states_dstate stride_init_states_dstate "
           "stride_chunk_states_dstate stride_D_head", 1),
    **each("IS_CAUSAL HAS_D HAS_SEQ_IDX IS_TRITON_22 HAS_INITSTATES", True), **each("D_HAS_HDIM HAS_Z", False),
    **each("BLOCK_SIZE_M BLOCK_SIZE_DSTATE", 128), "BLOCK_SIZE_N": 64, "BLOCK_SIZE_K": 32}


def flash_tile(cpu: str, head: int) -> tuple[int, int]:
    return (128, 64) if wave_size(cpu) == 64 else (32, 4096 // head)


def vllm_units(packages: Packages, cpu: str) -> Iterator[Unit]:
    unit = TritonKernels(packages, cpu, "vllm", "vllm", "triton", DEFINITIONS).unit
    is_cdna, attention, layers = wave_size(cpu) == 64, "attention/ops", "model_executor/layers"
    # vLLM asks for 3 waves with heads of 128, though the kernel's LDS admits 2.
    for name, head, cdna_waves in (("d128", 128, 3), *[("d128-w2", 128, 2)] * is_cdna, ("d256", 256, 1)):
        rows, columns = flash_tile(cpu, head)
        yield unit(f"flash-{name}", f"{attention}/triton_flash_attention", "attn_fwd",
                   {**FLASH, **each("ACTUAL_BLOCK_DMODEL BLOCK_DMODEL", head), "BLOCK_M": rows, "BLOCK_N": columns},
                   num_stages=1, num_warps=4 if is_cdna else 2, waves_per_eu=cdna_waves if is_cdna else 4)
    yield unit("prefill", f"{attention}/prefix_prefill", "_fwd_kernel", PREFILL,
               num_stages=1, num_warps=4, waves_per_eu=2)
    yield unit("prefill-alibi", f"{attention}/prefix_prefill", "_fwd_kernel_alibi", ALIBI, num_stages=1, num_warps=4)
    yield unit("unified-d256", f"{attention}/triton_unified_attention", "kernel_unified_attention_2d", UNIFIED)
    yield unit("moe", f"{layers}/fused_moe/fused_moe", "fused_moe_kernel", EXPERTS,
               num_warps=8, matrix_instr_nonkdim=16, kpack=1 if cpu == "gfx950" else 2)
    if cpu in FP8_TYPES:
        yield unit("gemm-fp8", f"{layers}/quantization/utils/fp8_utils", "_w8a8_block_fp8_matmul",
                   {**GEMM, **each("A B", f"*{FP8_TYPES[cpu]}")})
    yield unit("mamba-scan", f"{layers}/mamba/ops/ssd_chunk_scan", "_chunk_scan_fwd_kernel", MAMBA, num_stages=4)
    yield unit("mamba-state", f"{layers}/mamba/ops/ssd_chunk_state", "_chunk_state_varlen_kernel", MAMBA, num_stages=4)
