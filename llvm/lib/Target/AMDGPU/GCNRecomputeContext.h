//===----------------------------------------------------------------------===//
//
// Part of the LLVM Project, under the Apache License v2.0 with LLVM Exceptions.
// See https://llvm.org/LICENSE.txt for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
#ifndef LLVM_LIB_TARGET_AMDGPU_GCNRECOMPUTECONTEXT_H
#define LLVM_LIB_TARGET_AMDGPU_GCNRECOMPUTECONTEXT_H

#include "MCTargetDesc/AMDGPUMCTargetDesc.h"
#include "SIInstrInfo.h"
#include "llvm/CodeGen/LiveIntervals.h"
#include "llvm/CodeGen/MachineDominators.h"

namespace llvm {

class MachineLoopInfo;

/// A function, and what is known about it.
struct GCNRecomputeContext {
  MachineFunction &MF;
  MachineRegisterInfo &MRI;
  const SIInstrInfo &TII;
  const SIRegisterInfo &TRI;
  LiveIntervals &LIS;
  const MachineLoopInfo &Loops;
  const MachineDominatorTree &DT;

  /// Return the lanes that the virtual register operand \p MO names.
  LaneBitmask getLanes(const MachineOperand &MO) const {
    return TRI.getSubRegIndexLaneMask(MO.getSubReg()) &
           MRI.getMaxLaneMaskForVReg(MO.getReg());
  }

  LiveRange &getSCCRange() const {
    return LIS.getRegUnit(*TRI.regunits(AMDGPU::SCC).begin());
  }

  bool dominates(SlotIndex A, SlotIndex B) const {
    const MachineBasicBlock *BlockA = LIS.getMBBFromIndex(A);
    const MachineBasicBlock *BlockB = LIS.getMBBFromIndex(B);
    return BlockA == BlockB ? A <= B : DT.dominates(BlockA, BlockB);
  }

  /// Return true if \p Pred holds for the range of each lane that \p MO reads.
  bool
  allRanges(const MachineOperand &MO,
            function_ref<bool(const LiveRange &, LaneBitmask)> Pred) const {
    const LiveInterval &LI = LIS.getInterval(MO.getReg());
    LaneBitmask Lanes = getLanes(MO);
    if (!LI.hasSubRanges())
      return Pred(LI, Lanes);
    // The lanes without a range are never written, and may hold anything.
    bool IsDefined = false;
    for (const LiveInterval::SubRange &SR : LI.subranges()) {
      if ((SR.LaneMask & Lanes).none() || SR.empty())
        continue;
      if (!Pred(SR, SR.LaneMask & Lanes))
        return false;
      IsDefined = true;
    }
    return IsDefined;
  }
};

} // namespace llvm

#endif // LLVM_LIB_TARGET_AMDGPU_GCNRECOMPUTECONTEXT_H
