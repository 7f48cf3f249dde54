#include "Target.h"
#include "Fault.h"
#include <map>

Target::Target(const std::string &Name) {
  const std::map<std::string, ChipTy> Chips = {
      {"gfx900", GFX900}, {"gfx90a", GFX90A},   {"gfx942", GFX942},
      {"gfx950", GFX950}, {"gfx1100", GFX1100}, {"gfx1201", GFX1201}};
  if (!Chips.contains(Name))
    throw Fault("the emulator does not know " + Name);
  Chip = Chips.at(Name);
}

SmallFloat Target::getFP8() const {
  return Chip == GFX942 ? SmallFloat{4, 3, 8, SmallFloat::UnsignedZero}
                        : SmallFloat{4, 3, 7, SmallFloat::FiniteOnly};
}

SmallFloat Target::getBF8() const {
  return Chip == GFX942 ? SmallFloat{5, 2, 16, SmallFloat::UnsignedZero}
                        : SmallFloat{5, 2, 15, SmallFloat::IEEE};
}
