/// \file
/// Finds a register that is used before the wait for its load.

#ifndef EMULATOR_WAITS_H
#define EMULATOR_WAITS_H

#include "Instruction.h"
#include <deque>

class Waits {
  const Target &GPU;
  /// The accesses of each kind that may not have finished, the oldest first.
  std::array<std::deque<const Instruction *>, NumAccessKinds> Unfinished;
  /// How many of each kind write each half of each register.
  std::array<std::array<U16, NumAccessKinds>, 2 * Reg::End> Writers{};

  void count(const Instruction &I, Access Kind, int Change);
  void finish(Access Kind, size_t Left);
  void check(const Operand &Op, std::optional<Access> Except) const;

public:
  explicit Waits(const Target &GPU) : GPU(GPU) {}

  /// Throws if \p I, which the wave is about to run, comes too early.
  void advance(const Instruction &I);
};

#endif // EMULATOR_WAITS_H
