//===----------------------------------------------------------------------===//
//
// Part of the LLVM Project, under the Apache License v2.0 with LLVM Exceptions.
// See https://llvm.org/LICENSE.txt for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Compares the threads that are active at two points of a function whose
/// control flow has been lowered to writes of EXEC.
///
///   bb.0:  ...                          A
///          %0 = COPY $exec
///          $exec = S_AND_B64 %0, %1
///   bb.1:  ...                          B, a subset of A
///   bb.2:  $exec = S_OR_B64 $exec, %0
///          ...                          C, a subset that is all of A
///
/// Each value of EXEC, and each mask that goes into one, has a bound: the
/// nearest value of EXEC above it that is known to contain it. Bounds form a
/// forest, which is found like a dominator tree. That takes no notion of loops:
/// a mask that collects threads over several rounds has a PHI, and its bound
/// lies above that.
///
//===----------------------------------------------------------------------===//

#ifndef LLVM_LIB_TARGET_AMDGPU_GCNACTIVETHREADS_H
#define LLVM_LIB_TARGET_AMDGPU_GCNACTIVETHREADS_H

#include "llvm/CodeGen/LiveInterval.h"
#include <deque>

namespace llvm {

class MachineOperand;
struct GCNRecomputeContext;

class GCNActiveThreads {
  struct Mask {
    /// A Part is some subset of its operand. A Union may have just one.
    enum KindTy : uint8_t { Unknown, Empty, PHI, Union, Xor, AndNot, Part };
    KindTy Kind = Unknown;
    /// No register stands for EXEC.
    Register Reg;
    LaneBitmask Lanes;
    SlotIndex Def;
    SmallVector<Mask *, 2> Operands;
    /// Higher than that of each mask which dominates it.
    unsigned Order = 0;
    /// Null while it is not known to have any thread.
    Mask *Bound = nullptr;
    /// Whether it has all threads of its bound, once that has been asked.
    mutable std::optional<bool> IsFull;
  };

  const GCNRecomputeContext &C;
  /// LiveIntervals has no uses for a reserved register. Here, each block starts
  /// with a PHI, and each value lasts until the next.
  LiveRange Exec;
  /// The values of Exec come first, by their ids.
  std::deque<Mask> Masks;
  DenseMap<std::pair<const VNInfo *, LaneBitmask::Type>, Mask *> VirtMasks;
  /// What is not known, and the root of all bounds.
  Mask Anything;
  Mask Nothing;

  Mask *getMask(Register Reg, LaneBitmask Lanes, SlotIndex Idx);
  Mask *getMask(const MachineOperand &MO, SlotIndex Idx);
  void describe(Mask &M);
  static Mask *getCommonBound(Mask *A, Mask *B);
  void findBounds();
  static bool isFull(const Mask &M);
  bool holds(SlotIndex Later, SlotIndex Earlier, bool NeedsAll) const;

public:
  /// The writes of EXEC must stay as they are while this is in use.
  explicit GCNActiveThreads(const GCNRecomputeContext &C);
  GCNActiveThreads(const GCNActiveThreads &) = delete;

  /// Return true if each thread that is active at \p Later was so when the wave
  /// last passed \p Earlier, which dominates it.
  bool isSubset(SlotIndex Later, SlotIndex Earlier) const {
    return holds(Later, Earlier, /*NeedsAll=*/false);
  }

  /// Return true if, moreover, none of those threads is missing.
  bool isSame(SlotIndex Later, SlotIndex Earlier) const {
    return holds(Later, Earlier, /*NeedsAll=*/true);
  }
};

} // namespace llvm

#endif // LLVM_LIB_TARGET_AMDGPU_GCNACTIVETHREADS_H
