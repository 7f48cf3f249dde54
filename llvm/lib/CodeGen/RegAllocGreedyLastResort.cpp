//===----------------------------------------------------------------------===//
//
// Part of the LLVM Project, under the Apache License v2.0 with LLVM Exceptions.
// See https://llvm.org/LICENSE.txt for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Tuples can share registers where only one of them has live lanes, but a def
/// also writes the lanes that are dead. So a few wide registers that cannot be
/// spilled may fit nowhere, though little of them is read. Before it gives up,
/// the greedy allocator gives each reader of a rematerialized value a def of
/// its own, and spills what keeps those registers from moving out of each
/// other's way.
///
//===----------------------------------------------------------------------===//

#include "AllocationOrder.h"
#include "RegAllocGreedy.h"
#include "llvm/CodeGen/LiveIntervals.h"
#include "llvm/CodeGen/LiveRegMatrix.h"
#include "llvm/CodeGen/TargetInstrInfo.h"
#include "llvm/CodeGen/VirtRegMap.h"

using namespace llvm;

/// Recoloring gives up if it would have to split an interference, or to spill
/// more than one. Spill all that could be in the way of \p VirtReg.
bool RAGreedy::trySpillInterferences(const LiveInterval &VirtReg,
                                     SmallVectorImpl<Register> &NewVRegs) {
  Matrix->invalidateVirtRegs();
  SmallSetVector<Register, 8> Interferences;
  for (MCRegister PhysReg :
       RegClassInfo.getOrder(MRI->getRegClass(VirtReg.reg())))
    for (MCRegUnit Unit : TRI->regunits(PhysReg))
      for (const LiveInterval *LI :
           Matrix->query(VirtReg, Unit).interferingVRegs())
        if (LI->isSpillable() && ExtraInfo->getStage(*LI) < RS_Done)
          Interferences.insert(LI->reg());
  if (Interferences.empty())
    return false;

  NewVRegs.push_back(VirtReg.reg());
  for (Register Reg : Interferences) {
    // Spilling one may erase or shrink a later one.
    if (!VRM->hasPhys(Reg))
      continue;
    const LiveInterval &LI = LIS->getInterval(Reg);
    Matrix->unassign(LI);
    auto Order = AllocationOrder::create(Reg, *VRM, RegClassInfo, Matrix);
    SmallVector<Register, 4> Products;
    spill(LI, Order, Products);
    append_range(NewVRegs, Products);
  }
  return true;
}

/// \p VirtReg fits nowhere. Return true if something has changed, and
/// \p NewVRegs has the registers that need another try.
bool RAGreedy::tryLastResort(const LiveInterval &VirtReg,
                             SmallVectorImpl<Register> &NewVRegs) {
  if (!TII->enableRematSlices() || MF->getProperties().hasFailedRegAlloc())
    return false;
  return tryNarrow(VirtReg, NewVRegs, /*IsLastResort=*/true) ||
         trySpillInterferences(VirtReg, NewVRegs);
}
