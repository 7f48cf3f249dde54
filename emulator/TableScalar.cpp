/// \file
/// The scalar integer operations. Those that equal a vector one stand with it.

#include "Semantics.h"

template <typename V> static WithFlag<V> nonZero(V Value) {
  return {Value, Value != 0};
}

static WithFlag<U32> carry(U64 Sum) { return {U32(Sum), Sum >> 32 != 0}; }
static WithFlag<I32> overflow(I64 Sum) { return {I32(Sum), Sum != I32(Sum)}; }

template <typename U> static void addBitwise(SemanticsTable &T) {
  using I = std::make_signed_t<U>;
  constexpr unsigned Last = 8 * sizeof(U) - 1;
  std::string N = std::to_string(Last + 1), B = "_b" + N;
  T.add("s_mov" + B, [](U A) { return A; });
  T.add("s_cselect" + B + " s_cmov" + B,
        [](U A, U C, bool SCC) { return SCC ? A : C; });
  T.add("s_not" + B, [](U A) { return nonZero(~A); });
  T.add("s_and" + B, [](U A, U C) { return nonZero(A & C); });
  T.add("s_or" + B, [](U A, U C) { return nonZero(A | C); });
  T.add("s_xor" + B, [](U A, U C) { return nonZero(A ^ C); });
  T.add("s_nand" + B, [](U A, U C) { return nonZero(~(A & C)); });
  T.add("s_nor" + B, [](U A, U C) { return nonZero(~(A | C)); });
  T.add("s_xnor" + B, [](U A, U C) { return nonZero(~(A ^ C)); });
  T.add("s_andn2" + B, [](U A, U C) { return nonZero(A & ~C); });
  T.add("s_orn2" + B, [](U A, U C) { return nonZero(A | ~C); });
  T.add("s_andn1" + B + " s_and_not0" + B,
        [](U A, U C) { return nonZero(~A & C); });
  T.add("s_lshl" + B, [](U A, U32 S) { return nonZero(A << (S & Last)); });
  T.add("s_lshr" + B, [](U A, U32 S) { return nonZero(A >> (S & Last)); });
  T.add("s_ashr_i" + N, [](I A, U32 S) { return nonZero(A >> (S & Last)); });
  T.add("s_bfe_u" + N, [](U A, U32 F) {
    return nonZero<U>(extractBits(A, F & Last, F >> 16 & 127));
  });
  T.add("s_bfe_i" + N, [](I A, U32 F) {
    return nonZero<U>(extractBits(A, F & Last, F >> 16 & 127, true));
  });
  T.add("s_bfm" + B,
        [](U32 W, U32 S) -> U { return lowBits(W & Last) << (S & Last); });
  T.add("s_bcnt1_i32" + B, [](U A) { return nonZero(std::popcount(A)); });
  T.add("s_bitcmp0" + B,
        [](U A, U32 S) -> bool { return ~A >> (S & Last) & 1; });
  T.add("s_bitcmp1" + B,
        [](U A, U32 S) -> bool { return A >> (S & Last) & 1; });
  T.add("s_bitset0" + B,
        [](U32 S, U Old) { return Old & ~(U(1) << (S & Last)); });
  T.add("s_bitset1" + B, [](U32 S, U Old) { return Old | U(1) << (S & Last); });
}

void addScalarOperations(SemanticsTable &T) {
  addBitwise<U32>(T);
  addBitwise<U64>(T);

  T.add("s_add_u32 s_add_co_u32",
        [](U32 A, U32 B) { return carry(U64(A) + B); });
  T.add("s_sub_u32 s_sub_co_u32",
        [](U32 A, U32 B) { return carry(U64(A) - B); });
  T.add("s_addc_u32 s_add_co_ci_u32",
        [](U32 A, U32 B, bool SCC) { return carry(U64(A) + B + SCC); });
  T.add("s_subb_u32 s_sub_co_ci_u32",
        [](U32 A, U32 B, bool SCC) { return carry(U64(A) - B - SCC); });
  T.add("s_add_i32 s_add_co_i32",
        [](I32 A, I32 B) { return overflow(I64(A) + B); });
  T.add("s_sub_i32 s_sub_co_i32",
        [](I32 A, I32 B) { return overflow(I64(A) - B); });
  T.add("s_add_u64", [](U64 A, U64 B) { return A + B; });
  T.add("s_sub_u64", [](U64 A, U64 B) { return A - B; });
  T.add("s_mul_u64", [](U64 A, U64 B) { return A * B; });
  for (unsigned Shift : {1, 2, 3, 4})
    T.add("s_lshl" + std::to_string(Shift) + "_add_u32",
          [Shift](U32 A, U32 B) { return carry((U64(A) << Shift) + B); });

  T.add("s_movk_i32 s_sext_i32_i16", [](U32 A) -> I32 { return I16(A); });
  T.add("s_sext_i32_i8", [](U32 A) -> I32 { return I8(A); });
  T.add("s_cmovk_i32",
        [](I16 K, I32 Old, bool SCC) -> I32 { return SCC ? K : Old; });
  T.add("s_addk_i32 s_addk_co_i32",
        [](I16 K, I32 Old) { return overflow(I64(Old) + K); });
  T.add("s_mulk_i32", [](I16 K, U32 Old) { return Old * K; });

  T.add("s_abs_i32", [](I32 A) { return nonZero<U32>(std::abs(I64(A))); });
  T.add("s_absdiff_i32",
        [](U32 A, U32 B) { return nonZero<U32>(std::abs(I64(I32(A - B)))); });
  T.add("s_min_u32",
        [](U32 A, U32 B) { return WithFlag<U32>{std::min(A, B), A < B}; });
  T.add("s_max_u32",
        [](U32 A, U32 B) { return WithFlag<U32>{std::max(A, B), A >= B}; });
  T.add("s_min_i32",
        [](I32 A, I32 B) { return WithFlag<I32>{std::min(A, B), A < B}; });
  T.add("s_max_i32",
        [](I32 A, I32 B) { return WithFlag<I32>{std::max(A, B), A >= B}; });

  T.add("s_ff1_i32_b64 s_ctz_i32_b64",
        [](U64 A) { return A ? std::countr_zero(A) : -1; });
  T.add("s_flbit_i32_b64 s_clz_i32_u64",
        [](U64 A) { return A ? std::countl_zero(A) : -1; });
  T.add("s_pack_ll_b32_b16", [](U32 A, U32 B) { return U16(A) | B << 16; });
  T.add("s_pack_lh_b32_b16",
        [](U32 A, U32 B) { return U16(A) | B >> 16 << 16; });
  T.add("s_pack_hl_b32_b16", [](U32 A, U32 B) { return A >> 16 | B << 16; });
  T.add("s_pack_hh_b32_b16",
        [](U32 A, U32 B) { return A >> 16 | B >> 16 << 16; });
}
