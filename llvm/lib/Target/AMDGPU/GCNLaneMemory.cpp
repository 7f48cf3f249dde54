//===----------------------------------------------------------------------===//
//
// Part of the LLVM Project, under the Apache License v2.0 with LLVM Exceptions.
// See https://llvm.org/LICENSE.txt for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "GCNLaneMemory.h"
#include "MCTargetDesc/AMDGPUMCTargetDesc.h"
#include "SIInstrInfo.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/GlobalVariable.h"
#include "llvm/Support/AMDGPUAddrSpace.h"

using namespace llvm;

using Term = GCNLaneTerm;

GCNLaneTermRef GCNLaneMemory::getWhole(Term::SpaceTy Space) const {
  return Terms.get(Side, Make_64(Space, 0));
}

/// Return the location of dword \p Index of an access, if its pointer is known.
GCNLaneTermRef GCNLaneMemory::getDword(const MachineMemOperand &MMO,
                                       unsigned Index) {
  if (!MMO.getValue())
    return nullptr;
  int64_t Offset = 0;
  const Value *Base =
      GetPointerBaseWithConstantOffset(MMO.getValue(), Offset, DL);
  if (isa<UndefValue>(Base))
    return nullptr;
  unsigned Id = PointerIds.try_emplace(Base, PointerIds.size()).first->second;
  return Terms.get(Side, Make_64(Term::Dword, Id), 0,
                   Offset + MMO.getOffset() + 4 * static_cast<int64_t>(Index));
}

SmallVector<GCNLaneTermRef, 2> GCNLaneMemory::getReads(const MachineInstr &MI,
                                                       unsigned Index) {
  SmallVector<GCNLaneTermRef, 2> Reads;
  for (const MachineMemOperand *MMO : MI.memoperands()) {
    if (!MMO->isInvariant()) {
      Reads.push_back(getWhole(Term::Contents));
      continue;
    }
    if (AMDGPU::isConstantAddressSpace(MMO->getAddrSpace()) ||
        TII.getName(MI.getOpcode()).starts_with("S_BUFFER_LOAD"))
      continue;
    if (!MMO->getValue() ||
        !isa<GlobalVariable>(getUnderlyingObject(MMO->getValue())))
      Reads.push_back(getWhole(Term::Allocations));
    if (GCNLaneTermRef Dword = getDword(*MMO, Index))
      Reads.push_back(Dword);
  }
  return Reads;
}

SmallVector<GCNLaneTermRef, 2>
GCNLaneMemory::getWrites(const MachineInstr &MI) {
  SmallVector<GCNLaneTermRef, 2> Writes;
  bool MayWrite = MI.mayStore() || MI.hasUnmodeledSideEffects();
  bool MayFree = MI.isCall() || (MI.isInlineAsm() && MayWrite) ||
                 MI.getOpcode() == AMDGPU::ATOMIC_FENCE ||
                 TII.isBarrier(MI.getOpcode());
  for (const MachineMemOperand *MMO : MI.memoperands()) {
    MayFree |= isStrongerThanMonotonic(MMO->getMergedOrdering());
    if (MMO->isStore() && MMO->getSize().isPrecise())
      for (unsigned Index : seq<unsigned>(MMO->getSize().getValue() / 4))
        if (GCNLaneTermRef Dword = getDword(*MMO, Index))
          Writes.push_back(Dword);
  }
  if (MayFree)
    Writes.push_back(getWhole(Term::Allocations));
  if (MayFree || MayWrite)
    Writes.push_back(getWhole(Term::Contents));
  return Writes;
}
