/// \file
/// Scalar loads, from an address or from a buffer.

#include "Buffer.h"
#include "Instruction.h"

bool decodeScalarLoad(const Decoding &D) {
  auto [GPU, Table, S, I] = D;
  bool IsBuffer = S.Name.starts_with("s_buffer_load_");
  if (!IsBuffer && !S.Name.starts_with("s_load_"))
    return false;
  S.ignore("glc dlc th scope nv");
  unsigned Bytes = S.Name.ends_with("_u8") || S.Name.ends_with("_i8") ? 1
                   : S.contains("_u16") || S.contains("_i16")         ? 2
                                                                      : 4;
  I.Uses = Unit::Scalar;
  I.Starts = {Access::Scalar};
  I.Reads = {{S[1], Guess::Pointer}, {S[2]}};
  I.Writes = {S[0]};
  I.Run = [=, Dst = S[0], Base = S[1], Extra = S[2], PC = I.Address,
           Immediate = S.getNumber("offset"),
           IsSigned = S.contains("_i")](Wave &W) {
    // Each part of the address loses its low bits.
    U64 Aligned = ~U64(Bytes - 1);
    U64 Offset =
        (Immediate & Aligned) +
        ((Extra.isRegister() ? W.readScalar(Extra, Type::I32) : Extra.Integer) &
         Aligned);
    std::optional<Buffer> Bounds;
    if (IsBuffer)
      Bounds.emplace(W, Base);
    U64 Start = Bounds ? Bounds->Base : W.readScalar(Base, Type::I64);
    U64 Address = (Start & Aligned) + Offset;
    for (unsigned N = 0; N != Dst.Dwords; ++N) {
      U32 Value = 0;
      if (!Bounds || Bounds->contains(Offset + 4 * N, Bytes))
        Value = W.loadScalar(Address + 4 * N, Bytes, Memory::getReader(PC, N));
      W.SGPRs.at(Dst.First + N) = extractBits(Value, 0, 8 * Bytes, IsSigned);
    }
  };
  return true;
}
