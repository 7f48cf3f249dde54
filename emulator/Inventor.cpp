#include "Inventor.h"

/// Follows \p Register through moves, in the order of the code.
static Guess guessFromUse(const Program &P, size_t Load, int Register) {
  size_t End = std::min(Load + 400, P.Code.size());
  for (size_t Index = Load + 1; Index != End; ++Index) {
    const Instruction &I = P.Code[Index];
    for (auto [Op, As] : I.Reads) {
      if (Register < Op.First || Register >= Op.First + int(Op.Dwords))
        continue;
      if (!I.IsMove)
        return As;
      Register += I.Writes[0].First - Op.First;
      break;
    }
  }
  return Guess::Integer;
}

Inventor::Inventor(const Program &P, const Launch &L) : L(L) {
  for (size_t Index = 0; Index != P.Code.size(); ++Index) {
    const Instruction &I = P.Code[Index];
    if (!I.Starts.empty() && I.Uses != Unit::Shared && !I.Writes.empty())
      for (unsigned N = 0; N != I.Writes[0].Dwords; ++N)
        Readers[Memory::getReader(I.Address, N)] =
            guessFromUse(P, Index, I.Writes[0].First + N);
  }
}

/// Mostly small numbers, since many are trip counts.
static U32 inventInteger(U32 Choice, U64 Random) {
  switch (Choice % 10) {
  case 0:
    return 1 + Random % 6;
  case 1:
    return 0;
  case 2:
    return Random & 1;
  case 3:
    return Random % 9 - 4;
  case 4:
    return Random % 130;
  case 5:
    return 16 * (1 + Random % 24);
  case 6:
    return Random;
  // The rest are the same at each address.
  case 7:
    return mix(Choice) % 12;
  case 8:
    return 1U << mix(Choice) % 12;
  default:
    return mix(Choice) & 1 ? ~0U : 1U << mix(Choice, 1) % 32;
  }
}

U32 Inventor::invent(const Recipe &R, U64 Address, U64 Reader) const {
  U64 Site = getSite(Address, Reader);
  const auto &Types = Site == Address ? L.Fields : Readers;
  Guess As = Types.contains(Site) ? Types.at(Site) : Guess::Integer;
  U32 Choice = R.Choices.contains(Site) ? R.Choices.at(Site) : 0;
  // A guess from a reader may be wrong.
  if (Choice && Site != Address && Choice >> 8 & 1)
    As = Guess((Choice >> 9) % 6);

  U64 Random = mix(Address, Choice ? Choice : R.Seed);
  bool IsHigh = Address & 4;
  switch (As) {
  case Guess::Float:
    // Each half is a moderate 16-bit float as well.
    return (Random & (Choice & 1 ? 0x80ff80ff : 0x00ff00ff)) | 0x3f003f00;
  case Guess::Double:
    return IsHigh ? 0x3fe00000 | (Random & (Choice & 1 ? 0x801fffff : 0x1fffff))
                  : Random;
  case Guess::Pointer:
    return IsHigh ? 0x3000 + Random % 4096 : 0x80000000;
  case Guess::Bytes:
    return Random & 0x01010101;
  case Guess::Bits:
    return Random;
  default:
    return inventInteger(Choice, Random);
  }
}
