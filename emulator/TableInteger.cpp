/// \file
/// The vector integer operations.

#include "Semantics.h"
#include <algorithm>

static WithFlag<U32> carry(U64 Sum) { return {U32(Sum), Sum >> 32 != 0}; }
static I64 signed24(U32 A) { return extractBits(A, 0, 24, true); }
static U64 unsigned24(U32 A) { return extractBits(A, 0, 24); }
static U64 join(U32 High, U32 Low) { return U64(High) << 32 | Low; }

template <typename U> static U reverseBits(U A) {
  U Result = 0;
  for (unsigned Bit = 0; Bit != 8 * sizeof(U); ++Bit)
    Result = Result << 1 | (A >> Bit & 1);
  return Result;
}

static U32 permuteBytes(U64 Bytes, U32 Selectors) {
  U32 Result = 0;
  for (unsigned Shift = 0; Shift != 32; Shift += 8) {
    unsigned S = U8(Selectors >> Shift);
    U8 Byte = S < 8    ? extractBits(Bytes, 8 * S, 8)
              : S < 12 ? extractBits(Bytes, 16 * (S - 8) + 15, 1, true)
                       : -(S > 12);
    Result |= Byte << Shift;
  }
  return Result;
}

/// Bit N of \p Table is the result if the bits of A, B and C spell N.
static U32 applyTruthTable(U32 A, U32 B, U32 C, U32 Table) {
  U32 Result = 0;
  for (unsigned N = 0; N != 8; ++N)
    if (Table >> N & 1)
      Result |= (N & 4 ? A : ~A) & (N & 2 ? B : ~B) & (N & 1 ? C : ~C);
  return Result;
}

/// Bits 0 and 1 of \p Signs say whether the elements of A and B are signed.
static U32 dot(unsigned Width, U32 A, U32 B, U32 Sum, U32 Signs) {
  for (unsigned Shift = 0; Shift != 32; Shift += Width)
    Sum += extractBits(A, Shift, Width, Signs & 1) *
           extractBits(B, Shift, Width, Signs & 2);
  return Sum;
}

template <typename V>
static void addOrdering(SemanticsTable &T, const std::string &S) {
  using std::max, std::min;
  T.add("v_min" + S, [](V A, V B) -> V { return min(A, B); });
  T.add("v_max" + S, [](V A, V B) -> V { return max(A, B); });
  T.add("v_min3" + S, [](V A, V B, V C) -> V { return min({A, B, C}); });
  T.add("v_max3" + S, [](V A, V B, V C) -> V { return max({A, B, C}); });
  T.add("v_minmax" + S, [](V A, V B, V C) -> V { return max(min(A, B), C); });
  T.add("v_maxmin" + S, [](V A, V B, V C) -> V { return min(max(A, B), C); });
  T.add("v_med3" + S,
        [](V A, V B, V C) -> V { return max(min(A, B), min(max(A, B), C)); });

  // The decoder appends "_clamp" where that modifier means saturation.
  static constexpr auto Saturate = [](I64 Value) -> V {
    return std::clamp<I64>(Value, std::numeric_limits<V>::min(),
                           std::numeric_limits<V>::max());
  };
  T.add("v_add" + S + "_clamp", [](V A, V B) { return Saturate(I64(A) + B); });
  T.add("v_sub" + S + "_clamp", [](V A, V B) { return Saturate(I64(A) - B); });
  T.add("v_subrev" + S + "_clamp",
        [](V A, V B) { return Saturate(I64(B) - A); });
}

template <typename U> static void addWrapping(SemanticsTable &T) {
  using I = std::make_signed_t<U>;
  constexpr unsigned Last = 8 * sizeof(U) - 1;
  std::string N = std::to_string(Last + 1);
  T.add("v_mov_b" + N, [](U A) { return A; });
  T.add("v_cndmask_b" + N, [](U A, U B, bool Mask) { return Mask ? B : A; });
  T.add("v_not_b" + N, [](U A) -> U { return ~A; });
  T.add("v_and_b" + N, [](U A, U B) -> U { return A & B; });
  T.add("v_or_b" + N, [](U A, U B) -> U { return A | B; });
  T.add("v_xor_b" + N, [](U A, U B) -> U { return A ^ B; });
  T.add("v_add_u" + N + " v_add_i" + N, [](U A, U B) -> U { return A + B; });
  T.add("v_sub_u" + N + " v_sub_i" + N, [](U A, U B) -> U { return A - B; });
  T.add("v_subrev_u" + N, [](U A, U B) -> U { return B - A; });
  T.add("v_mul_lo_u" + N, [](U A, U B) -> U { return U64(A) * B; });
  T.add("v_lshlrev_b" + N, [](U S, U A) -> U { return U64(A) << (S & Last); });
  T.add("v_lshrrev_b" + N, [](U S, U A) -> U { return A >> (S & Last); });
  T.add("v_ashrrev_i" + N, [](U S, I A) -> I { return A >> (S & Last); });
  // The decoder appends the table as an operand.
  T.add("v_bitop3_b" + N, [](U A, U B, U C, U32 Table) -> U {
    return applyTruthTable(A, B, C, Table);
  });
}

static void addArithmetic(SemanticsTable &T) {
  T.add("v_add_co_u32", [](U32 A, U32 B) { return carry(U64(A) + B); });
  T.add("v_sub_co_u32", [](U32 A, U32 B) { return carry(U64(A) - B); });
  T.add("v_subrev_co_u32", [](U32 A, U32 B) { return carry(U64(B) - A); });
  T.add("v_addc_co_u32 v_add_co_ci_u32",
        [](U32 A, U32 B, bool In) { return carry(U64(A) + B + In); });
  T.add("v_subb_co_u32 v_sub_co_ci_u32",
        [](U32 A, U32 B, bool In) { return carry(U64(A) - B - In); });
  T.add("v_subbrev_co_u32 v_subrev_co_ci_u32",
        [](U32 A, U32 B, bool In) { return carry(U64(B) - A - In); });
  T.add("v_add3_u32", [](U32 A, U32 B, U32 C) { return A + B + C; });
  T.add("v_xad_u32", [](U32 A, U32 B, U32 C) { return (A ^ B) + C; });
  T.add("v_sad_u32",
        [](U32 A, U32 B, U32 C) { return (A < B ? B - A : A - B) + C; });
  T.add("v_add_lshl_u32",
        [](U32 A, U32 B, U32 S) { return (A + B) << (S & 31); });
  T.add("v_lshl_add_u32",
        [](U32 A, U32 S, U32 C) { return (A << (S & 31)) + C; });
  T.add("v_lshl_add_u64",
        [](U64 A, U32 S, U64 C) { return (A << (S & 7)) + C; });

  T.add("s_mul_i32", [](U32 A, U32 B) { return A * B; });
  T.add("v_mul_hi_u32 s_mul_hi_u32",
        [](U32 A, U32 B) -> U32 { return U64(A) * B >> 32; });
  T.add("v_mul_hi_i32 s_mul_hi_i32",
        [](I32 A, I32 B) -> U32 { return I64(A) * B >> 32; });
  T.add("v_mul_u32_u24",
        [](U32 A, U32 B) -> U32 { return unsigned24(A) * unsigned24(B); });
  T.add("v_mul_i32_i24",
        [](U32 A, U32 B) -> U32 { return signed24(A) * signed24(B); });
  T.add("v_mul_hi_u32_u24", [](U32 A, U32 B) -> U32 {
    return unsigned24(A) * unsigned24(B) >> 32;
  });
  T.add("v_mul_hi_i32_i24",
        [](U32 A, U32 B) -> U32 { return signed24(A) * signed24(B) >> 32; });
  T.add("v_mad_u32_u24", [](U32 A, U32 B, U32 C) -> U32 {
    return unsigned24(A) * unsigned24(B) + C;
  });
  T.add("v_mad_i32_i24", [](U32 A, U32 B, U32 C) -> U32 {
    return signed24(A) * signed24(B) + C;
  });
  T.add("v_mad_u16 v_mad_i16 v_mad_legacy_u16",
        [](U16 A, U16 B, U16 C) -> U16 { return U32(A) * B + C; });
  T.add("v_mad_u32_u16", [](U16 A, U16 B, U32 C) { return U32(A) * B + C; });
  T.add("v_mad_i32_i16", [](I16 A, I16 B, U32 C) { return A * B + C; });
  T.add("v_mad_u64_u32 v_mad_co_u64_u32", [](U32 A, U32 B, U64 C) {
    U64 Sum = U64(A) * B + C;
    return WithFlag<U64>{Sum, Sum < C};
  });
  T.add("v_mad_i64_i32 v_mad_co_i64_i32", [](I32 A, I32 B, I64 C) {
    __int128 Sum = __int128(A) * B + C;
    return WithFlag<U64>{U64(Sum), Sum < 0};
  });

  T.add("v_dot4_i32_i8",
        [](U32 A, U32 B, U32 C) { return dot(8, A, B, C, 3); });
  T.add("v_dot4_u32_u8",
        [](U32 A, U32 B, U32 C) { return dot(8, A, B, C, 0); });
  // The decoder appends neg_lo as an operand.
  T.add("v_dot4_i32_iu8",
        [](U32 A, U32 B, U32 C, U32 Signs) { return dot(8, A, B, C, Signs); });
}

static void addBitOperations(SemanticsTable &T) {
  T.add("v_accvgpr_read_b32 v_accvgpr_write_b32 v_accvgpr_mov_b32",
        [](U32 A) { return A; });
  T.add("v_mov_b64", [](U64 A) { return A; });
  T.add("v_cvt_u32_u16", [](U16 A) -> U32 { return A; });
  T.add("v_cvt_i32_i16", [](I16 A) -> I32 { return A; });
  T.add("v_xnor_b32", [](U32 A, U32 B) { return ~(A ^ B); });
  T.add("v_or3_b32", [](U32 A, U32 B, U32 C) { return A | B | C; });
  T.add("v_xor3_b32", [](U32 A, U32 B, U32 C) { return A ^ B ^ C; });
  T.add("v_and_or_b32", [](U32 A, U32 B, U32 C) { return (A & B) | C; });
  T.add("v_lshl_or_b32", [](U32 A, U32 S, U32 C) { return A << (S & 31) | C; });
  T.add("v_lshlrev_b64", [](U32 S, U64 A) { return A << (S & 63); });
  T.add("v_lshrrev_b64", [](U32 S, U64 A) { return A >> (S & 63); });
  T.add("v_ashrrev_i64", [](U32 S, I64 A) { return A >> (S & 63); });
  T.add("v_alignbit_b32",
        [](U32 A, U32 B, U32 S) -> U32 { return join(A, B) >> (S & 31); });
  T.add("v_alignbyte_b32",
        [](U32 A, U32 B, U32 S) -> U32 { return join(A, B) >> 8 * (S & 3); });
  T.add("v_perm_b32",
        [](U32 A, U32 B, U32 C) { return permuteBytes(join(A, B), C); });
  T.add("v_bfe_u32", [](U32 A, U32 S, U32 W) -> U32 {
    return extractBits(A, S & 31, W & 31);
  });
  T.add("v_bfe_i32", [](I32 A, U32 S, U32 W) -> U32 {
    return extractBits(A, S & 31, W & 31, true);
  });
  T.add("v_bfi_b32", [](U32 M, U32 A, U32 B) { return (M & A) | (~M & B); });
  T.add("v_bfm_b32",
        [](U32 W, U32 S) -> U32 { return lowBits(W & 31) << (S & 31); });
  T.add("v_bfrev_b32 s_brev_b32", [](U32 A) { return reverseBits(A); });
  T.add("s_brev_b64", [](U64 A) { return reverseBits(A); });
  T.add("v_bcnt_u32_b32", [](U32 A, U32 B) { return std::popcount(A) + B; });
  T.add("v_ffbh_u32 v_clz_i32_u32 s_flbit_i32_b32 s_clz_i32_u32",
        [](U32 A) { return A ? std::countl_zero(A) : -1; });
  T.add("v_ffbh_i32 v_cls_i32 s_flbit_i32 s_cls_i32", [](I32 A) {
    U32 Bits = A < 0 ? ~A : A;
    return Bits ? std::countl_zero(Bits) : -1;
  });
  T.add("v_ffbl_b32 v_ctz_i32_b32 s_ff1_i32_b32 s_ctz_i32_b32",
        [](U32 A) { return A ? std::countr_zero(A) : -1; });
  T.add("v_mbcnt_lo_u32_b32", [](U32 Mask, U32 B, ThreadId Id) {
    return std::popcount(Mask & lowBits(unsigned(Id))) + B;
  });
  T.add("v_mbcnt_hi_u32_b32", [](U32 Mask, U32 B, ThreadId Id) {
    return std::popcount(Mask & lowBits(unsigned(Id)) >> 32) + B;
  });
}

void addIntegerOperations(SemanticsTable &T) {
  addOrdering<I16>(T, "_i16");
  addOrdering<U16>(T, "_u16");
  addOrdering<I32>(T, "_i32");
  addOrdering<U32>(T, "_u32");
  addWrapping<U16>(T);
  addWrapping<U32>(T);
  addArithmetic(T);
  addBitOperations(T);
}
