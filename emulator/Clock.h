/// \file
/// Two bounds on the cycles that a wave takes. Both are models, which
/// docs/executing.md describes, with the sources of their figures.

#ifndef EMULATOR_CLOCK_H
#define EMULATOR_CLOCK_H

#include "Instruction.h"
#include <deque>
#include <unordered_set>

class Clock {
  const Target &GPU;
  /// When each register gets its value from an ALU.
  std::array<U64, Reg::End> Ready{};
  U64 MatrixFree = 0;
  /// When each unfinished access will end, by the counter that it is on.
  struct Pending {
    U64 End;
    bool IsInOrder;
  };
  std::array<std::deque<Pending>, 4> Counters;
  std::unordered_set<U64> ScalarCache;

  std::deque<Pending> &getCounter(Access Kind);
  unsigned getSlots(const Instruction &I) const;
  unsigned getLatency(Access Kind, const Wave &W);
  void start(Access Kind, const Wave &W);
  void wait(std::deque<Pending> &Counter, size_t Left);

public:
  /// The time of a wave that has its SIMD to itself.
  U64 Now = 0;
  /// The cycles for which it has kept each Unit from the other waves.
  std::array<U64, 7> Slots{};

  explicit Clock(const Target &GPU) : GPU(GPU) {}

  /// \p W has just run \p I.
  void advance(const Instruction &I, const Wave &W);
};

#endif // EMULATOR_CLOCK_H
