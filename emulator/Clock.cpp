#include "Clock.h"
#include <algorithm>

namespace {

struct Cycles {
  /// Between two instructions of one wave.
  unsigned Issue;
  /// Until the next instruction can use a result.
  unsigned ScalarResult, VectorResult, SlowResult;
  unsigned TakenBranch;
  unsigned ScalarHit, ScalarMiss, Shared, FirstLevel, SecondLevel;
  /// A SIMD's share of a path to memory, for one dword in each thread.
  unsigned SharedDword, MemoryDword;
};

} // end anonymous namespace

static const Cycles &getCycles(const Target &GPU) {
  static constexpr Cycles CDNA{4, 4, 4, 16, 16, 48, 188, 50, 126, 312, 8, 16};
  static constexpr Cycles RDNA{1, 2, 5, 10, 16, 40, 180, 40, 126, 312, 2, 2};
  return GPU.isRDNA() ? RDNA : CDNA;
}

/// The products that one SIMD forms in a cycle, by AMD's peak rates.
static unsigned getMatrixRate(const Target &GPU, unsigned Bits) {
  if (Bits >= 32)
    return Bits == 64 && GPU.Chip == Target::GFX950 ? 16 : 32;
  switch (GPU.Chip) {
  case Target::GFX90A:
  case Target::GFX1100:
    return Bits == 4 ? 256 : 128;
  case Target::GFX942:
  case Target::GFX1201:
    return 256 * 16 / Bits;
  default:
    return 512 * 16 / Bits;
  }
}

unsigned Clock::getSlots(const Instruction &I) const {
  const Cycles &C = getCycles(GPU);
  switch (I.Uses) {
  case Unit::Matrix:
    return std::max(I.Work / getMatrixRate(GPU, I.ElementBits), 2 * C.Issue);
  case Unit::Shared:
    return I.Work * C.SharedDword;
  case Unit::VectorMemory:
    return I.Work * C.MemoryDword;
  default:
    break;
  }
  if (I.Rate == Instruction::Double)
    return GPU.isRDNA() ? 32 : C.Issue;
  // RDNA has a unit of its own for transcendental functions.
  if (I.Rate == Instruction::Quarter ||
      (I.Rate == Instruction::Transcendental && !GPU.isRDNA()))
    return 4 * C.Issue;
  return I.Work * C.Issue;
}

std::deque<Clock::Pending> &Clock::getCounter(Access Kind) {
  if (Kind == Access::Store && !GPU.isRDNA())
    Kind = Access::Load;
  if (Kind == Access::Scalar && GPU.Chip != Target::GFX1201)
    Kind = Access::Shared;
  return Counters[size_t(Kind)];
}

unsigned Clock::getLatency(Access Kind, const Wave &W) {
  const Cycles &C = getCycles(GPU);
  if (Kind == Access::Scalar)
    return ScalarCache.insert(W.ScalarAddress / 64).second ? C.ScalarMiss
                                                           : C.ScalarHit;
  if (Kind == Access::Shared)
    return C.Shared;
  return W.UsedStack ? C.FirstLevel : C.SecondLevel;
}

void Clock::start(Access Kind, const Wave &W) {
  std::deque<Pending> &Counter = getCounter(Kind);
  // A counter has six bits.
  wait(Counter, 62);
  Pending New{Now + getLatency(Kind, W), Kind != Access::Scalar};
  for (const Pending &Earlier : Counter)
    if (New.IsInOrder && Earlier.IsInOrder)
      New.End = std::max(New.End, Earlier.End);
  Counter.insert(std::ranges::upper_bound(Counter, New.End, {}, &Pending::End),
                 New);
}

void Clock::wait(std::deque<Pending> &Counter, size_t Left) {
  while (Counter.size() > Left) {
    Now = std::max(Now, Counter.front().End);
    Counter.pop_front();
  }
}

void Clock::advance(const Instruction &I, const Wave &W) {
  const Cycles &C = getCycles(GPU);
  for (auto [Kind, Left] : I.Waits)
    wait(getCounter(Kind), Left);
  // On CDNA the compiler pads with s_nop where a result is not ready.
  if (GPU.isRDNA())
    for (const Instruction::Read &R : I.Reads)
      for (unsigned N = 0; N != R.Op.Dwords; ++N)
        Now = std::max(Now, Ready.at(R.Op.First + N));

  unsigned Busy = getSlots(I);
  Slots[size_t(I.Uses)] += Busy;
  if (I.Uses == Unit::Matrix) {
    Now = std::max(Now, MatrixFree);
    MatrixFree = Now + Busy;
    // RDNA multiplies matrices on its vector unit.
    if (GPU.isRDNA())
      Slots[size_t(Unit::Vector)] += Busy;
  }
  for (Access Kind : I.Starts)
    start(Kind, W);

  unsigned Latency = I.Uses == Unit::Scalar        ? C.ScalarResult
                     : I.Rate == Instruction::Full ? C.VectorResult
                                                   : C.SlowResult;
  if (I.Starts.empty())
    for (const Operand &Op : I.Writes)
      for (unsigned N = 0; N != Op.Dwords; ++N)
        Ready.at(Op.First + N) = Now + std::max(Latency, Busy);

  bool GoesOnAtOnce =
      !I.Starts.empty() || (I.Uses == Unit::Matrix && !GPU.isRDNA());
  Now += (GoesOnAtOnce ? C.Issue : Busy) + (W.JumpTo ? C.TakenBranch : 0);
}
