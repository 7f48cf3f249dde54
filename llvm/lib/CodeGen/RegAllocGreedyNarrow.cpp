//===----------------------------------------------------------------------===//
//
// Part of the LLVM Project, under the Apache License v2.0 with LLVM Exceptions.
// See https://llvm.org/LICENSE.txt for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// A def may compute lanes that nothing reads: from the start, or because
/// splitting and spilling took readers away from it. The splitter also cannot
/// change a register class. These steps of the greedy allocator remove the
/// lanes that are left over.
///
//===----------------------------------------------------------------------===//

#include "RegAllocGreedy.h"
#include "llvm/CodeGen/LiveIntervals.h"
#include "llvm/CodeGen/LiveRegMatrix.h"
#include "llvm/CodeGen/RematSlicer.h"
#include "llvm/CodeGen/TargetInstrInfo.h"
#include "llvm/CodeGen/VirtRegMap.h"

using namespace llvm;

/// If \p VirtReg is a split product that was rematerialized or reloaded,
/// replace it with registers that are as small as its readers allow. Those are
/// not split products, so this happens once.
bool RAGreedy::tryNarrow(const LiveInterval &VirtReg,
                         SmallVectorImpl<Register> &NewVRegs,
                         bool IsLastResort) {
  Register Original = VRM->getPreSplitReg(VirtReg.reg());
  if (!Original || !VirtReg.hasSubRanges() || !TII->enableRematSlices())
    return false;

  // All siblings rematerialize from the original defs, which must stay whole.
  const LiveInterval &OrigLI = LIS->getInterval(Original);
  if (any_of(VirtReg.vnis(), [&](const VNInfo *VNI) {
        return !VNI->isUnused() && OrigLI.Query(VNI->def).valueDefined();
      }))
    return false;

  // A reload has to stay a sibling if it may be spilled again, so that it can
  // go back to the same slot for free.
  int FI;
  if (ExtraInfo->getStage(VirtReg) != RS_Done &&
      any_of(MRI->def_instructions(VirtReg.reg()), [&](const MachineInstr &MI) {
        return TII->isLoadFromStackSlot(MI, FI).isValid();
      }))
    return false;

  SmallVector<Register, 2> Narrow =
      RematSlicer(*MF, *LIS, VRM, this)
          .narrowRegister(VirtReg.reg(), IsLastResort ? RematSlicer::ForEachRead
                                                      : RematSlicer::Never);
  if (Narrow.empty())
    return false;

  aboutToRemoveInterval(VirtReg);
  for (Register Reg : Narrow) {
    ExtraInfo->setStage(Reg, ExtraInfo->getStage(VirtReg));
    VRAI->calculateSpillWeightAndHint(LIS->getInterval(Reg));
    NewVRegs.push_back(Reg);
  }
  return true;
}

/// Trim the defs that tryNarrow had to leave alone, now that nothing will be
/// rematerialized from them or saved for a sibling any more.
void RAGreedy::trimDeadLanes() {
  if (!TII->enableRematSlices())
    return;

  RematSlicer Slicer(*MF, *LIS, VRM, this);
  for (unsigned I = 0, E = MRI->getNumVirtRegs(); I != E; ++I) {
    Register Reg = Register::index2VirtReg(I);
    if (VRM->hasPhys(Reg) && !MRI->reg_nodbg_empty(Reg) &&
        LIS->getInterval(Reg).hasSubRanges())
      Slicer.trimDeadLanes(LIS->getInterval(Reg), *Matrix);
  }
}
