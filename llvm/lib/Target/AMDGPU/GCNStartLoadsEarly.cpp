//===----------------------------------------------------------------------===//
//
// Part of the LLVM Project, under the Apache License v2.0 with LLVM Exceptions.
// See https://llvm.org/LICENSE.txt for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// The scheduler has run by the time that scalar loads are repeated. This
/// starts each new one ahead of its reader, so that they do not wait one by
/// one.
///
//===----------------------------------------------------------------------===//

#include "GCNRecomputer.h"
#include "GCNRegExcess.h"

using namespace llvm;

/// Return true if \p Load may move above \p MI.
static bool canPass(const MachineInstr &Load, const MachineInstr &MI,
                    const GCNRecomputeContext &C) {
  if (MI.isDebugInstr() || MI.isCall() || MI.isInlineAsm() ||
      MI.hasUnmodeledSideEffects() || MI.hasOrderedMemoryRef() ||
      C.TII.isBasicBlockPrologue(MI) ||
      C.TII.isSchedulingBoundary(MI, MI.getParent(), C.MF))
    return false;
  return none_of(Load.all_uses(), [&](const MachineOperand &MO) {
    return MI.definesRegister(MO.getReg(), &C.TRI);
  });
}

void llvm::startLoadsEarly(const GCNRecomputeContext &C,
                           const GCNRecomputer &Recomputer) {
  const unsigned Distance =
      GCNRecomputeCost::getLoadDelay(C.TII.getSubtarget());
  // The dwords of the loads that have moved above each instruction.
  DenseMap<const MachineInstr *, unsigned> InFlight;
  for (MachineBasicBlock &MBB : C.MF) {
    for (MachineInstr &Load : make_early_inc_range(MBB)) {
      if (!SIInstrInfo::isSMRD(Load) || !Recomputer.isNewStep(Load) ||
          !C.MRI.hasOneDef(Load.getOperand(0).getReg()))
        continue;
      unsigned Dwords =
          SIRegisterInfo::getNumCoveredRegs(C.getLanes(Load.getOperand(0)));
      MachineBasicBlock::iterator Pos = Load;
      for (unsigned Passed = 0; Passed != Distance && Pos != MBB.begin();
           ++Passed) {
        MachineBasicBlock::iterator Prev = prev_nodbg(Pos, MBB.begin());
        if (!canPass(Load, *Prev, C) ||
            InFlight[&*Prev] + Dwords > GCNRegExcess::MaxSlack)
          break;
        InFlight[&*Prev] += Dwords;
        Pos = Prev;
      }
      if (&*Pos == &Load)
        continue;
      MBB.splice(Pos, &MBB, Load);
      C.LIS.handleMove(Load, /*UpdateFlags=*/true);
    }
  }
}
