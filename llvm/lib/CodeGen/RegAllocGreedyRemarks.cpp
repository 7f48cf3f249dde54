//===----------------------------------------------------------------------===//
//
// Part of the LLVM Project, under the Apache License v2.0 with LLVM Exceptions.
// See https://llvm.org/LICENSE.txt for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Tells the author of a function why a value is spilled and not recomputed.
///
//===----------------------------------------------------------------------===//

#include "RegAllocGreedy.h"
#include "RematSources.h"
#include "llvm/Analysis/OptimizationRemarkEmitter.h"
#include "llvm/CodeGen/LiveIntervals.h"
#include "llvm/CodeGen/MachineInstrBundle.h"
#include "llvm/CodeGen/MachineOptimizationRemarkEmitter.h"
#include "llvm/CodeGen/TargetInstrInfo.h"
#include "llvm/CodeGen/VirtRegMap.h"

using namespace llvm;

#define DEBUG_TYPE "regalloc-remat"

static StringRef describe(const RematObstacle &Obstacle) {
  switch (Obstacle.Kind) {
  case RematObstacle::SeveralDefs:
    return "it has no single definition at its use";
  case RematObstacle::OperandUnavailable:
    return Obstacle.Def->mayLoad()
               ? "its address is no longer in a register at its use"
               : "an operand is no longer in a register at its use";
  case RematObstacle::NotRematerializable:
    if (Obstacle.Def->isCopy())
      return "it is copied from a value that cannot be recomputed";
    return Obstacle.Def->mayLoad()
               ? "it is not a scalar load of memory known to be invariant"
               : "that instruction cannot be repeated";
  }
  llvm_unreachable("covered switch");
}

/// Emit a remark for the first use at which \p VirtReg will need a reload.
void RAGreedy::explainSpill(const LiveInterval &VirtReg) {
  if (!ORE->allowExtraAnalysis(DEBUG_TYPE) || !TII->enableRematSlices())
    return;

  Register Reg = VirtReg.reg();
  for (const MachineInstr &MI : MRI->use_nodbg_bundles(Reg)) {
    SlotIndex Idx = LIS->getInstructionIndex(MI);
    LaneBitmask Lanes = AnalyzeVirtRegLanesInBundle(MI, Reg, *MRI, *TRI).first &
                        VirtReg.getLiveLanesAt(Idx);
    RematObstacle Obstacle;
    if (Lanes.none() ||
        !findRematSources(Reg, Lanes, Idx, *LIS, *VRM, &Obstacle).empty())
      continue;

    const MachineInstr &Where = Obstacle.Def ? *Obstacle.Def : MI;
    MachineOptimizationRemarkMissed R(DEBUG_TYPE, "NotRematerialized",
                                      Where.getDebugLoc(), Where.getParent());
    R << "spilled a value of class "
      << ore::NV("Class", TRI->getRegClassName(MRI->getRegClass(Reg)));
    if (Obstacle.Def)
      R << " from " << ore::NV("Opcode", TII->getName(Where.getOpcode()));
    R << " instead of recomputing it: "
      << ore::NV("Reason", describe(Obstacle));
    ORE->emit(R);
    return;
  }
}
