#include "Waits.h"
#include "Fault.h"

template <typename F> static void forEachHalf(const Operand &Op, F Fn) {
  unsigned Count = Op.Width && Op.Dwords ? 1 : 2 * Op.Dwords;
  for (unsigned N = 0; N != Count; ++N)
    Fn(2 * Op.First + Op.Shift / 16 + N);
}

void Waits::count(const Instruction &I, Access Kind, int Change) {
  for (const Operand &Op : I.Writes)
    forEachHalf(Op, [&](int At) { Writers.at(At)[size_t(Kind)] += Change; });
}

void Waits::finish(Access Kind, size_t Left) {
  // Scalar loads return in any order.
  if (Kind == Access::Scalar && Left)
    return;
  for (auto &Queue = Unfinished[size_t(Kind)]; Queue.size() > Left;
       Queue.pop_front())
    count(*Queue.front(), Kind, -1);
}

void Waits::check(const Operand &Op, std::optional<Access> Except) const {
  forEachHalf(Op, [&](int At) {
    for (Access Kind : {Access::Load, Access::Shared, Access::Scalar})
      if (Writers.at(At)[size_t(Kind)] && Kind != Except)
        throw Fault("a wait is missing");
  });
}

void Waits::advance(const Instruction &I) {
  for (auto [Counter, Left] : I.Waits) {
    finish(Counter, Left);
    if (Counter == getCounter(GPU, Access::Scalar))
      finish(Access::Scalar, Left);
  }

  for (const Instruction::Read &R : I.Reads)
    check(R.Op, std::nullopt);
  // A load may overwrite the result of one that is sure to return before it.
  std::optional<Access> InOrder;
  if (!I.Starts.empty() && I.Starts[0] != Access::Scalar)
    InOrder = I.Starts[0];
  for (const Operand &Op : I.Writes)
    check(Op, InOrder);

  for (Access Kind : I.Starts) {
    Access Queue = Kind == Access::Scalar ? Kind : getCounter(GPU, Kind);
    Unfinished[size_t(Queue)].push_back(&I);
    count(I, Queue, 1);
  }
}
