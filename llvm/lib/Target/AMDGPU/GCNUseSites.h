//===----------------------------------------------------------------------===//
//
// Part of the LLVM Project, under the Apache License v2.0 with LLVM Exceptions.
// See https://llvm.org/LICENSE.txt for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Chooses where a value would be computed again. Reads that lie close together
/// share a site, and those close to the def need none.
///
//===----------------------------------------------------------------------===//

#ifndef LLVM_LIB_TARGET_AMDGPU_GCNUSESITES_H
#define LLVM_LIB_TARGET_AMDGPU_GCNUSESITES_H

#include "llvm/ADT/SmallPtrSet.h"
#include "llvm/CodeGen/LiveInterval.h"
#include "llvm/CodeGen/MachineBasicBlock.h"

namespace llvm {

class GCNRecomputeCost;
class GCNRegExcess;
class MachineLoop;
struct GCNRecomputeContext;

/// Reads that get their value from one place, which is above Pos.
struct GCNUseSite {
  MachineBasicBlock *MBB;
  MachineBasicBlock::iterator Pos;
  /// In the order of the function.
  SmallVector<MachineOperand *, 4> Reads;
};

class GCNUseSites {
  const GCNRecomputeContext &C;
  const GCNRegExcess &Excess;
  const GCNRecomputeCost &Cost;

  /// The loops in which registers are short at the start.
  SmallPtrSet<const MachineLoop *, 8> TightLoops;

  SlotIndex getIndex(const MachineOperand &MO) const;
  GCNUseSite getSiteFor(MachineInstr &MI,
                        const MachineBasicBlock *DefMBB) const;
  void moveUpForScalars(GCNUseSite &S) const;
  bool tryShare(GCNUseSite &S, const GCNUseSite &Next) const;

public:
  GCNUseSites(const GCNRecomputeContext &C, const GCNRegExcess &Excess,
              const GCNRecomputeCost &Cost);

  SlotIndex getIndex(const GCNUseSite &S) const;

  /// Return true if it costs little to keep a value from \p From until \p To.
  bool isNear(SlotIndex From, SlotIndex To) const;

  /// Return the sites for \p LI, or none if they would relieve no shortage.
  SmallVector<GCNUseSite, 4> choose(const LiveInterval &LI) const;
};

} // namespace llvm

#endif // LLVM_LIB_TARGET_AMDGPU_GCNUSESITES_H
