/// \file
/// The floating-point operations and conversions. A scalar one is found under
/// the name of its vector twin. Denormals are never flushed, and approximate
/// functions are as exact as the host's.

#include "Semantics.h"
#include <algorithm>
#include <numbers>

/// A NaN loses, and minus zero is less than zero.
static double minNum(double A, double B) {
  return A == B ? (std::signbit(A) ? A : B) : std::fmin(A, B);
}
static double maxNum(double A, double B) { return -minNum(-A, -B); }
static double minimum(double A, double B) {
  return std::isunordered(A, B) ? NAN : minNum(A, B);
}
static double maximum(double A, double B) { return -minimum(-A, -B); }

template <typename V> static V toInteger(double Value) {
  if (std::isnan(Value))
    return 0;
  return V(std::clamp<double>(Value, std::numeric_limits<V>::min(),
                              std::numeric_limits<V>::max()));
}

static int getExponent(double A) {
  return std::isfinite(A) && A != 0 ? std::ilogb(A) + 1 : 0;
}

static U32 truncateToHalf(float A) {
  Half H = A;
  return H.Bits - (std::abs(float(H)) > std::abs(A));
}

template <typename V> static float dot2(U32 A, U32 B, float Sum) {
  for (unsigned Shift : {0, 16})
    Sum = std::fmaf(V::fromBits(A >> Shift), V::fromBits(B >> Shift), Sum);
  return Sum;
}

/// \p C is the type that \p V is computed in, and \p Epsilon that of \p V.
template <typename V, typename C>
static void addArithmetic(SemanticsTable &T, const std::string &S,
                          double Epsilon) {
  constexpr double Turn = 2 * std::numbers::pi;
  T.add("v_add" + S, [](V A, V B) -> V { return C(A) + C(B); });
  T.add("v_sub" + S, [](V A, V B) -> V { return C(A) - C(B); });
  T.add("v_subrev" + S, [](V A, V B) -> V { return C(B) - C(A); });
  T.add("v_mul" + S, [](V A, V B) -> V { return C(A) * C(B); });
  T.add("v_mad" + S, [](V A, V B, V D) -> V { return V(C(A) * C(B)) + C(D); });
  T.add("v_fma" + S + " v_div_fmas" + S,
        [](V A, V B, V D) -> V { return std::fma(C(A), C(B), C(D)); });
  // Without scaling, a quotient is right unless an exponent is extreme.
  T.add("v_div_scale" + S, [](V A, V, V) { return WithFlag<V>{A, false}; });
  T.add("v_div_fixup" + S, [](V Quotient, V Divisor, V Dividend) -> V {
    C Q = Quotient, Exact = C(Dividend) / C(Divisor);
    return std::isnormal(Q) && std::isnormal(Exact) ? std::copysign(Q, Exact)
                                                    : Exact;
  });

  T.add("v_min" + S, [](V A, V B) -> V { return minNum(A, B); });
  T.add("v_max" + S, [](V A, V B) -> V { return maxNum(A, B); });
  T.add("v_min3" + S,
        [](V A, V B, V D) -> V { return minNum(minNum(A, B), D); });
  T.add("v_max3" + S,
        [](V A, V B, V D) -> V { return maxNum(maxNum(A, B), D); });
  T.add("v_minmax" + S,
        [](V A, V B, V D) -> V { return maxNum(minNum(A, B), D); });
  T.add("v_maxmin" + S,
        [](V A, V B, V D) -> V { return minNum(maxNum(A, B), D); });
  T.add("v_med3" + S, [](V A, V B, V D) -> V {
    if (std::isunordered(C(A), C(B)) || std::isnan(C(D)))
      return minNum(minNum(A, B), D);
    return maxNum(minNum(A, B), minNum(maxNum(A, B), D));
  });
  T.add("v_minimum" + S, [](V A, V B) -> V { return minimum(A, B); });
  T.add("v_maximum" + S, [](V A, V B) -> V { return maximum(A, B); });
  T.add("v_minimum3" + S,
        [](V A, V B, V D) -> V { return minimum(minimum(A, B), D); });
  T.add("v_maximum3" + S,
        [](V A, V B, V D) -> V { return maximum(maximum(A, B), D); });

  T.add("v_floor" + S, [](V A) -> V { return std::floor(C(A)); });
  T.add("v_ceil" + S, [](V A) -> V { return std::ceil(C(A)); });
  T.add("v_trunc" + S, [](V A) -> V { return std::trunc(C(A)); });
  T.add("v_rndne" + S, [](V A) -> V { return std::nearbyint(C(A)); });
  T.add("v_fract" + S, [Epsilon](V A) -> V {
    return std::min<double>(C(A) - std::floor(C(A)), 1 - Epsilon / 2);
  });
  T.add("v_frexp_mant" + S,
        [](V A) -> V { return std::ldexp(C(A), -getExponent(A)); });
  T.add("v_rcp" + S + " v_rcp_iflag" + S, [](V A) -> V { return 1 / C(A); });
  T.add("v_rsq" + S, [](V A) -> V { return 1 / std::sqrt(double(A)); });
  T.add("v_sqrt" + S, [](V A) -> V { return std::sqrt(C(A)); });
  T.add("v_exp" + S, [](V A) -> V { return std::exp2(C(A)); });
  T.add("v_log" + S, [](V A) -> V { return std::log2(C(A)); });
  T.add("v_sin" + S, [](V A) -> V { return std::sin(Turn * C(A)); });
  T.add("v_cos" + S, [](V A) -> V { return std::cos(Turn * C(A)); });
}

static void addConversions(SemanticsTable &T) {
  T.add("v_cvt_f32_i32", [](I32 A) -> float { return A; });
  T.add("v_cvt_f32_u32", [](U32 A) -> float { return A; });
  T.add("v_cvt_f64_i32", [](I32 A) -> double { return A; });
  T.add("v_cvt_f64_u32", [](U32 A) -> double { return A; });
  T.add("v_cvt_f16_i16", [](I16 A) -> Half { return A; });
  T.add("v_cvt_f16_u16", [](U16 A) -> Half { return A; });
  T.add("v_cvt_i32_f32", [](float A) { return toInteger<I32>(A); });
  T.add("v_cvt_u32_f32", [](float A) { return toInteger<U32>(A); });
  T.add("v_cvt_i32_f64", [](double A) { return toInteger<I32>(A); });
  T.add("v_cvt_u32_f64", [](double A) { return toInteger<U32>(A); });
  T.add("v_cvt_i16_f16", [](Half A) { return toInteger<I16>(A); });
  T.add("v_cvt_u16_f16", [](Half A) { return toInteger<U16>(A); });
  T.add("v_cvt_floor_i32_f32 v_cvt_flr_i32_f32",
        [](float A) { return toInteger<I32>(std::floor(A)); });
  T.add("v_cvt_pk_u16_f32", [](float A, float B) {
    return toInteger<U16>(A) | U32(toInteger<U16>(B)) << 16;
  });
  for (unsigned Byte : {0, 1, 2, 3})
    T.add("v_cvt_f32_ubyte" + std::to_string(Byte),
          [Byte](U32 A) -> float { return U8(A >> 8 * Byte); });

  T.add("v_cvt_f32_f64", [](double A) -> float { return A; });
  T.add("v_cvt_f64_f32", [](float A) -> double { return A; });
  T.add("v_cvt_f16_f32", [](float A) -> Half { return A; });
  T.add("v_cvt_f32_f16", [](Half A) -> float { return A; });
  T.add("v_cvt_f32_bf16", [](BFloat A) -> float { return A; });
  T.add("s_cvt_hi_f32_f16",
        [](U32 A) -> float { return Half::fromBits(A >> 16); });
  T.add("v_pack_b32_f16",
        [](Half A, Half B) { return A.Bits | U32(B.Bits) << 16; });
  T.add("v_cvt_pk_f16_f32", [](float A, float B) {
    return Half(A).Bits | U32(Half(B).Bits) << 16;
  });
  T.add("v_cvt_pk_bf16_f32", [](float A, float B) {
    return BFloat(A).Bits | U32(BFloat(B).Bits) << 16;
  });
  T.add("v_cvt_pkrtz_f16_f32 v_cvt_pk_rtz_f16_f32", [](float A, float B) {
    return truncateToHalf(A) | truncateToHalf(B) << 16;
  });
}

static void addByteConversions(SemanticsTable &T, const std::string &Name,
                               SmallFloat Format) {
  T.add("v_cvt_f32_" + Name, [Format](U32 A) { return Format.decode(U8(A)); });
  T.add("v_cvt_pk_f32_" + Name, [Format](U16 A) {
    return bitsOf(Format.decode(U8(A))) | U64(bitsOf(Format.decode(A >> 8)))
                                              << 32;
  });
  T.add("v_cvt_pk_" + Name + "_f32", [Format](float A, float B) -> U16 {
    return Format.encode(A) | Format.encode(B) << 8;
  });
}

void addFloatOperations(SemanticsTable &T, const Target &GPU) {
  addArithmetic<Half, double>(T, "_f16", 0x1p-10);
  addArithmetic<float, float>(T, "_f32", 0x1p-23);
  addArithmetic<double, double>(T, "_f64", 0x1p-52);
  addConversions(T);
  addByteConversions(T, "fp8", GPU.getFP8());
  addByteConversions(T, "bf8", GPU.getBF8());

  T.add("v_mul_legacy_f32 v_mul_dx9_zero_f32",
        [](float A, float B) -> float { return A == 0 || B == 0 ? 0 : A * B; });
  T.add("v_ldexp_f16",
        [](Half A, I16 E) -> Half { return std::ldexp(double(A), E); });
  T.add("v_ldexp_f32", [](float A, I32 E) { return std::ldexp(A, E); });
  T.add("v_ldexp_f64", [](double A, I32 E) { return std::ldexp(A, E); });
  T.add("v_frexp_exp_i32_f32", [](float A) { return getExponent(A); });
  T.add("v_frexp_exp_i32_f64", [](double A) { return getExponent(A); });
  T.add("v_dot2_f32_f16",
        [](U32 A, U32 B, float C) { return dot2<Half>(A, B, C); });
  T.add("v_dot2_f32_bf16",
        [](U32 A, U32 B, float C) { return dot2<BFloat>(A, B, C); });
  T.add("v_dot2_f16_f16",
        [](U32 A, U32 B, Half C) -> Half { return dot2<Half>(A, B, C); });
  T.add("v_dot2_bf16_bf16",
        [](U32 A, U32 B, BFloat C) -> BFloat { return dot2<BFloat>(A, B, C); });

  // A hash in place of the digits of 2/pi. Only huge arguments need them.
  T.add("v_trig_preop_f64", [](U64 A, U32 Part) {
    return std::ldexp(double(mix(A >> 52, Part) >> 11),
                      -53 * int(1 + (Part & 3)));
  });
}
