//===----------------------------------------------------------------------===//
//
// Part of the LLVM Project, under the Apache License v2.0 with LLVM Exceptions.
// See https://llvm.org/LICENSE.txt for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Computes values again near their uses, where more registers are live than
/// the function may use. The allocator can repeat one instruction whose
/// operands are still live. This repeats a whole expression, and keeps its
/// inputs alive.
///
/// Each value that is live where registers are short has a price per register
/// that it frees: that of recomputing it, or of spilling it if that is less.
/// The cheapest go first, until nothing is short. Spilling itself is left to
/// the allocator.
///
//===----------------------------------------------------------------------===//

#ifndef LLVM_LIB_TARGET_AMDGPU_GCNRECOMPUTER_H
#define LLVM_LIB_TARGET_AMDGPU_GCNRECOMPUTER_H

#include "GCNRecomputePlanner.h"
#include "llvm/CodeGen/LiveRangeEdit.h"

namespace llvm {

class GCNRecomputer : LiveRangeEdit::Delegate {
  using RegisterSet = GCNExpression::RegisterSet;

  const GCNRecomputeContext &C;
  GCNRegExcess &Excess;
  const GCNRecomputePlanner Planner;
  const bool IsFinal;
  const unsigned NumOldRegs;

  /// The registers that Excess leaves out, since they are taken to be spilled.
  DenseSet<Register> Spilled;
  /// Those that it leaves out while their intervals change.
  RegisterSet Changing;
  /// Their defs that read SCC.
  SmallVector<SlotIndex, 4> SCCReaders;

  void LRE_WillShrinkVirtReg(Register Reg) override { willChange(Reg); }
  bool LRE_CanEraseVirtReg(Register Reg) override;
  void LRE_DidCloneVirtReg(Register New, Register) override {
    Changing.insert(New);
  }

  void willChange(Register Reg);
  void extend(Register Reg);
  void eraseSCCReader(MachineInstr &MI, SmallVectorImpl<MachineInstr *> &Dead);
  void shrink(Register Reg);
  bool canShare(const MachineInstr &MI) const;
  bool tryShare(MachineInstr &Above, MachineInstr &MI);
  void reportSpill(Register Reg, const GCNRecomputePlan &P) const;

public:
  /// \p Excess is kept up to date, and so are the live intervals.
  GCNRecomputer(const GCNRecomputeContext &C, GCNRegExcess &Excess,
                GCNRecomputeOptions Options)
      : C(C), Excess(Excess), Planner(C, Excess, Options),
        IsFinal(!Options.IsBeforeScheduling),
        NumOldRegs(C.MRI.getNumVirtRegs()) {}

  /// Free registers until none are short. Return true if that changed anything.
  bool relieveShortage();

  /// Return true if \p MI is one of the steps that have been inserted.
  bool isNewStep(const MachineInstr &MI) const;

  const GCNRecomputePlanner &getPlanner() const { return Planner; }

  /// Carry out the plan \p P for \p Reg. Return the inputs that live longer
  /// now.
  RegisterSet recompute(Register Reg, GCNRecomputePlan &P, StringRef Reason);

  /// Let the expressions of different values share the steps they have in
  /// common.
  void shareSteps();
};

/// Recompute values if that makes room for another workgroup at little cost.
/// Part of the way would be all cost. \p Vectors has no shortage. Return true
/// if anything was changed.
bool tryGainWave(const GCNRecomputeContext &C, GCNRegExcess &Vectors);

/// Move the scalar loads that \p Recomputer has inserted ahead of their
/// readers. The scheduler has run, so they would wait one by one.
void startLoadsEarly(const GCNRecomputeContext &C,
                     const GCNRecomputer &Recomputer);

} // namespace llvm

#endif // LLVM_LIB_TARGET_AMDGPU_GCNRECOMPUTER_H
