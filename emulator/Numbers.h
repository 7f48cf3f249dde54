/// \file
/// Integer helpers, and the floating-point formats that the host lacks.

#ifndef EMULATOR_NUMBERS_H
#define EMULATOR_NUMBERS_H

#include <bit>
#include <cmath>
#include <cstdint>

using U8 = uint8_t;
using U16 = uint16_t;
using U32 = uint32_t;
using U64 = uint64_t;
using I8 = int8_t;
using I16 = int16_t;
using I32 = int32_t;
using I64 = int64_t;

constexpr U64 lowBits(unsigned Count) {
  return Count >= 64 ? ~U64(0) : (U64(1) << Count) - 1;
}

/// Bits that lie above \p Value repeat its sign if \p Signed.
constexpr U64 extractBits(U64 Value, unsigned First, unsigned Count,
                          bool Signed = false) {
  U64 Field = (Signed ? U64(I64(Value) >> First) : Value >> First);
  if (Signed && Count && Count < 64 && (Field >> (Count - 1) & 1))
    return Field | ~lowBits(Count);
  return Field & lowBits(Count);
}

constexpr U64 insertBits(U64 Into, U64 Value, unsigned First, unsigned Count) {
  return (Into & ~(lowBits(Count) << First)) | (Value & lowBits(Count))
                                                   << First;
}

/// Scrambles two numbers into one. The constants are those of SplitMix64.
constexpr U64 mix(U64 A, U64 B = 0) {
  U64 X = (A + 0x9e3779b97f4a7c15) * 0xbf58476d1ce4e5b9;
  X = (X ^ X >> 27) + B * 0x9e3779b97f4a7c15;
  X = (X ^ X >> 30) * 0x94d049bb133111eb;
  return X ^ X >> 31;
}

/// A binary floating-point format of at most 16 bits.
struct SmallFloat {
  enum SpecialsTy {
    IEEE,
    /// No infinities. All ones is NaN.
    FiniteOnly,
    /// No infinities. What would be minus zero is NaN.
    UnsignedZero,
  };
  unsigned ExponentBits;
  unsigned MantissaBits;
  int Bias;
  SpecialsTy Specials;

  unsigned getSize() const { return 1 + ExponentBits + MantissaBits; }
  float decode(U32 Bits) const;
  /// Rounds to the nearest even. An overflow gives infinity, or else NaN.
  U32 encode(double Value) const;
};

inline constexpr SmallFloat HalfFormat{5, 10, 15, SmallFloat::IEEE};
inline constexpr SmallFloat BFloatFormat{8, 7, 127, SmallFloat::IEEE};

/// Computes as a float does, and rounds when it is stored.
template <const SmallFloat &Format> struct Rounded {
  U16 Bits = 0;

  Rounded() = default;
  Rounded(double Value) : Bits(Format.encode(Value)) {}
  operator float() const { return Format.decode(Bits); }

  static Rounded fromBits(U16 Bits) { return std::bit_cast<Rounded>(Bits); }
};

using Half = Rounded<HalfFormat>;
using BFloat = Rounded<BFloatFormat>;

/// There is one NaN, since commuting an operation changes which payload wins.
inline U32 bitsOf(float Value) {
  return std::isnan(Value) ? 0x7fc00000 : std::bit_cast<U32>(Value);
}
inline U64 bitsOf(double Value) {
  return std::isnan(Value) ? 0x7ff8000000000000 : std::bit_cast<U64>(Value);
}

#endif // EMULATOR_NUMBERS_H
