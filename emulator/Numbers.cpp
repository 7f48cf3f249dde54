#include "Numbers.h"
#include <algorithm>

static double powerOfTwo(int Exponent) {
  return std::bit_cast<double>(U64(Exponent + 1023) << 52);
}

float SmallFloat::decode(U32 Bits) const {
  U32 SignBit = 1U << (getSize() - 1), Magnitude = Bits & (SignBit - 1);
  U32 Exponent = Magnitude >> MantissaBits;
  U32 Mantissa = Magnitude & lowBits(MantissaBits);
  float Sign = Bits & SignBit ? -1 : 1;
  if (Specials == IEEE && Exponent == lowBits(ExponentBits))
    return Mantissa ? NAN : Sign * INFINITY;
  if ((Specials == FiniteOnly && Magnitude == SignBit - 1) ||
      (Specials == UnsignedZero && Sign < 0 && !Magnitude))
    return NAN;
  if (Exponent)
    Mantissa |= 1U << MantissaBits;
  return Sign * Mantissa *
         powerOfTwo(std::max<int>(Exponent, 1) - Bias - int(MantissaBits));
}

U32 SmallFloat::encode(double Value) const {
  U32 SignBit = 1U << (getSize() - 1);
  U32 Infinity = lowBits(ExponentBits) << MantissaBits;
  U32 NaN = Specials == IEEE         ? Infinity | 1U << (MantissaBits - 1)
            : Specials == FiniteOnly ? SignBit - 1
                                     : SignBit;
  if (std::isnan(Value))
    return NaN;

  // A mantissa that rounds up carries into the exponent.
  int Exponent = std::clamp(std::ilogb(Value), 1 - Bias, 2 * Bias + 2);
  double Magnitude =
      std::nearbyint(std::abs(Value) * powerOfTwo(MantissaBits - Exponent)) +
      ((Exponent + Bias - 1) << MantissaBits);
  U32 Sign = std::signbit(Value) ? SignBit : 0;
  if (Specials == IEEE)
    return Sign | U32(std::min<double>(Magnitude, Infinity));
  if (Magnitude >= NaN)
    return NaN;
  return Specials == UnsignedZero && !Magnitude ? 0 : Sign | U32(Magnitude);
}
