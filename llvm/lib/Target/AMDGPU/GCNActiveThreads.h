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
///   bb.1:  ...                          B is a subset of A
///   bb.2:  $exec = S_OR_B64 $exec, %0
///          ...                          C is a subset and a superset of A
///
/// A query follows the later EXEC back through the masks that it is made of,
/// until it meets the earlier one. It needs no loops or cycles: a mask that
/// collects threads over several rounds has a PHI above that point.
///
//===----------------------------------------------------------------------===//

#ifndef LLVM_LIB_TARGET_AMDGPU_GCNACTIVETHREADS_H
#define LLVM_LIB_TARGET_AMDGPU_GCNACTIVETHREADS_H

#include "llvm/CodeGen/LiveInterval.h"

namespace llvm {

struct GCNRecomputeContext;

class GCNActiveThreads {
  /// A value of EXEC or of a virtual register.
  using Mask = std::pair<const LiveRange *, const VNInfo *>;
  enum Relation : unsigned { Subset, Superset };

  const GCNRecomputeContext &C;
  /// LiveIntervals has no uses for a reserved register. Here, each block starts
  /// with a PHI, and each value lasts until the next.
  LiveRange Exec;
  /// By a mask, the EXEC that it was compared with, and how.
  mutable DenseMap<std::tuple<const VNInfo *, const VNInfo *, unsigned>, bool>
      Known;

  bool addSources(Mask M, Relation R, SmallVectorImpl<Mask> &Sources) const;
  bool holds(SlotIndex Later, Relation R, SlotIndex Earlier) const;

public:
  /// The writes of EXEC must stay as they are while this is in use.
  explicit GCNActiveThreads(const GCNRecomputeContext &C);

  /// Return true if each thread that is active at \p Later was so when the wave
  /// last passed \p Earlier, which dominates it.
  bool isSubset(SlotIndex Later, SlotIndex Earlier) const {
    return holds(Later, Subset, Earlier);
  }

  /// Return true if each thread that was active then is active at \p Later.
  bool isSuperset(SlotIndex Later, SlotIndex Earlier) const {
    return holds(Later, Superset, Earlier);
  }
};

} // namespace llvm

#endif // LLVM_LIB_TARGET_AMDGPU_GCNACTIVETHREADS_H
