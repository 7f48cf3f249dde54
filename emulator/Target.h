/// \file
/// What differs between the GPUs.

#ifndef EMULATOR_TARGET_H
#define EMULATOR_TARGET_H

#include "Numbers.h"
#include <string>

struct Target {
  enum ChipTy { GFX900, GFX90A, GFX942, GFX950, GFX1100, GFX1201 };
  ChipTy Chip;

  /// Throws if \p Name is none of those.
  explicit Target(const std::string &Name);

  bool isRDNA() const { return Chip >= GFX1100; }
  unsigned getWaveSize() const { return isRDNA() ? 32 : 64; }

  /// The formats that mnemonics call fp8 and bf8.
  SmallFloat getFP8() const;
  SmallFloat getBF8() const;
};

#endif // EMULATOR_TARGET_H
