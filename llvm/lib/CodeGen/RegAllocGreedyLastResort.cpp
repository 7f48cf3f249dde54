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
/// its own, spills what keeps those registers from moving out of each other's
/// way, and packs them without gaps.
///
//===----------------------------------------------------------------------===//

#include "AllocationOrder.h"
#include "RegAllocGreedy.h"
#include "llvm/CodeGen/LiveIntervals.h"
#include "llvm/CodeGen/LiveRegMatrix.h"
#include "llvm/CodeGen/TargetInstrInfo.h"
#include "llvm/CodeGen/VirtRegMap.h"

using namespace llvm;

using IntervalSet = SmallSetVector<const LiveInterval *, 8>;

/// Add what is assigned to one of \p PhysRegs while \p LI is live.
static void addInterferences(IntervalSet &Set, const LiveInterval &LI,
                             ArrayRef<MCPhysReg> PhysRegs,
                             LiveRegMatrix &Matrix,
                             const TargetRegisterInfo &TRI) {
  Matrix.invalidateVirtRegs();
  for (MCRegister PhysReg : PhysRegs)
    for (MCRegUnit Unit : TRI.regunits(PhysReg))
      Set.insert_range(Matrix.query(LI, Unit).interferingVRegs());
}

bool RAGreedy::canSpill(const LiveInterval &LI) const {
  return LI.isSpillable() && ExtraInfo->getStage(LI) < RS_Done;
}

/// Recoloring gives up if it would have to split an interference, or to spill
/// more than one. Spill all that could be in the way of \p VirtReg.
bool RAGreedy::trySpillInterferences(const LiveInterval &VirtReg,
                                     SmallVectorImpl<Register> &NewVRegs) {
  IntervalSet All;
  addInterferences(All, VirtReg,
                   RegClassInfo.getOrder(MRI->getRegClass(VirtReg.reg())),
                   *Matrix, *TRI);
  SmallVector<Register, 8> Interferences;
  for (const LiveInterval *LI : All)
    if (canSpill(*LI))
      Interferences.push_back(LI->reg());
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

/// Recoloring moves one tuple at a time, so it cannot close the gaps between
/// tuples that need all registers. Take out the interferences of \p VirtReg and
/// their own, and give each the first register that is free, the widest first.
bool RAGreedy::tryRepack(const LiveInterval &VirtReg,
                         SmallVectorImpl<Register> &NewVRegs) {
  auto GetClass = [&](const LiveInterval *LI) {
    return MRI->getRegClass(LI->reg());
  };
  ArrayRef<MCPhysReg> PhysRegs = RegClassInfo.getOrder(GetClass(&VirtReg));
  IntervalSet Set;
  addInterferences(Set, VirtReg, PhysRegs, *Matrix, *TRI);
  for (size_t I : seq(Set.size()))
    addInterferences(Set, *Set[I], PhysRegs, *Matrix, *TRI);

  SmallVector<std::pair<const LiveInterval *, MCRegister>, 8> Old = {
      {&VirtReg, MCRegister()}};
  for (const LiveInterval *LI : Set) {
    Old.emplace_back(LI, VRM->getPhys(LI->reg()));
    Matrix->unassign(*LI);
  }
  auto GetRank = [&](const LiveInterval *LI) {
    return std::pair(!canSpill(*LI),
                     TRI->getRegSizeInBits(*GetClass(LI)).getKnownMinValue());
  };
  stable_sort(Old, [&](const auto &A, const auto &B) {
    return GetRank(A.first) > GetRank(B.first);
  });

  SmallVector<Register, 4> Evicted;
  bool Fits = all_of(make_first_range(Old), [&](const LiveInterval *LI) {
    for (MCRegister PhysReg : RegClassInfo.getOrder(GetClass(LI))) {
      if (Matrix->checkInterference(*LI, PhysReg) == LiveRegMatrix::IK_Free) {
        Matrix->assign(*LI, PhysReg);
        return true;
      }
    }
    Evicted.push_back(LI->reg());
    return canSpill(*LI);
  });
  if (Fits) {
    append_range(NewVRegs, Evicted);
    return true;
  }

  for (const LiveInterval *LI : make_first_range(Old))
    if (VRM->hasPhys(LI->reg()))
      Matrix->unassign(*LI);
  for (auto [LI, PhysReg] : Old)
    if (PhysReg)
      Matrix->assign(*LI, PhysReg);
  return false;
}

/// \p VirtReg fits nowhere. Return true if something has changed, and
/// \p NewVRegs has the registers that need another try.
bool RAGreedy::tryLastResort(const LiveInterval &VirtReg,
                             SmallVectorImpl<Register> &NewVRegs) {
  if (!TII->enableRematSlices() || MF->getProperties().hasFailedRegAlloc())
    return false;
  return tryNarrow(VirtReg, NewVRegs, /*IsLastResort=*/true) ||
         trySpillInterferences(VirtReg, NewVRegs) ||
         tryRepack(VirtReg, NewVRegs);
}
