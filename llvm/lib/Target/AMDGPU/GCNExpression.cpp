//===----------------------------------------------------------------------===//
//
// Part of the LLVM Project, under the Apache License v2.0 with LLVM Exceptions.
// See https://llvm.org/LICENSE.txt for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "GCNExpression.h"
#include "GCNPreloadedArgs.h"
#include "GCNSubtarget.h"
#include "MCTargetDesc/AMDGPUMCTargetDesc.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/CodeGen/RematSlicer.h"

using namespace llvm;

/// The longest chain of steps. This only bounds compile time.
static constexpr unsigned MaxDepth = 10;

/// Return true if \p MI writes a pair and nothing else of use, and the first
/// dword of that depends only on the first dwords of its operands.
static bool keepsLowHalfApart(const MachineInstr &MI, const SIInstrInfo &TII) {
  switch (MI.getOpcode()) {
  case AMDGPU::V_MAD_U64_U32_e64:
  case AMDGPU::V_MAD_I64_I32_e64:
  case AMDGPU::V_MAD_U64_U32_gfx11_e64:
  case AMDGPU::V_MAD_I64_I32_gfx11_e64:
    return (MI.getOperand(1).isDead() ||
            MI.getOperand(1).getReg().isPhysical()) &&
           !TII.hasModifiersSet(MI, AMDGPU::OpName::clamp);
  case AMDGPU::V_LSHL_ADD_U64_e64:
    return true;
  default:
    return false;
  }
}

bool GCNExpression::isLoad(const MachineInstr &MI) {
  return SIInstrInfo::isSMRD(MI) || copiesPreloadedArg(MI);
}

/// Add the step that writes the SCC that \p MI reads.
bool GCNExpression::addSCCDef(const MachineInstr &MI, unsigned Depth) {
  const VNInfo *VNI =
      C->getSCCRange().getVNInfoAt(C->LIS.getInstructionIndex(MI));
  if (!VNI || VNI->isPHIDef())
    return false;
  const MachineInstr &Def = *C->LIS.getInstructionFromIndex(VNI->def);
  return Def.getParent() == MI.getParent() && addStep(Def, Demand(), Depth);
}

bool GCNExpression::addStep(const MachineInstr &MI, Demand Need,
                            unsigned Depth) {
  Need.HighHalf |= !keepsLowHalfApart(MI, C->TII);
  if (Steps.contains(&MI))
    return !(Need.AllBits && Partial.contains(&MI)) &&
           !(Need.HighHalf && LowOnly.contains(&MI));
  if (Depth == MaxDepth || !Rules->canRepeat(MI, Idx) || !Choices.Allows(MI))
    return false;
  // The start of a kernel is what preloading speeds up.
  if (copiesPreloadedArg(MI))
    return !MBB->isEntryBlock() && Steps.insert(&MI);

  bool IsPartial = MI.readsRegister(AMDGPU::EXEC, &C->TRI);
  if (Need.AllBits && IsPartial)
    return false;
  bool PassesMasks = !Need.AllBits && GCNRecomputeRules::isBitwise(MI);
  for (const MachineOperand &MO : MI.explicit_uses()) {
    if (!MO.isReg())
      continue;
    Demand OfOperand;
    OfOperand.AllBits = !PassesMasks && Rules->needsAllBits(MO);
    OfOperand.HighHalf = Need.HighHalf;
    if (!addOperand(MO, OfOperand, Depth + 1))
      return false;
  }
  if (MI.readsRegister(AMDGPU::SCC, &C->TRI) && !addSCCDef(MI, Depth + 1))
    return false;
  if (IsPartial || PassesMasks)
    Partial.insert(&MI);
  if (!Need.HighHalf)
    LowOnly.insert(&MI);
  return Steps.insert(&MI);
}

/// Add the steps that write what \p MO reads.
bool GCNExpression::addDefsOf(const MachineOperand &MO, Demand Need,
                              unsigned Depth) {
  SlotIndex ReadIdx = C->LIS.getInstructionIndex(*MO.getParent());
  const LiveInterval &LI = C->LIS.getInterval(MO.getReg());
  LaneBitmask Low = C->TRI.getSubRegIndexLaneMask(AMDGPU::sub0);
  bool SkipsHigh = !Need.HighHalf && !MO.getSubReg() &&
                   (LI.getLiveLanesAt(ReadIdx) & Low).any();
  return C->allRanges(MO, [&](const LiveRange &LR, LaneBitmask Lanes) {
    if (SkipsHigh && (Lanes &= Low).none())
      return true;
    const VNInfo *VNI = LR.getVNInfoAt(ReadIdx);
    if (!VNI || VNI->isPHIDef() || !C->dominates(VNI->def, ReadIdx))
      return false;
    const MachineInstr &Def = *C->LIS.getInstructionFromIndex(VNI->def);
    for (const MachineOperand &Result : Def.defs())
      if (Result.getReg() == MO.getReg())
        Lanes &= ~C->getLanes(Result);
    // Another read may want the high half, unless that is dead from the start.
    Need.HighHalf =
        !SkipsHigh && (LI.getLiveLanesAt(VNI->def.getDeadSlot()) & ~Low).any();
    return Lanes.none() && addStep(Def, Need, Depth);
  });
}

bool GCNExpression::addOperand(const MachineOperand &MO, Demand Need,
                               unsigned Depth) {
  if (Rules->isLive(MO, Idx))
    return true;
  bool CanExtend = Rules->canExtend(MO);
  if (!CanExtend || !Choices.IsWorthKeeping(MO)) {
    size_t NumSteps = Steps.size(), NumLinks = Links.size();
    size_t NumExtended = Extended.size();
    if (addDefsOf(MO, Need, Depth)) {
      Links.push_back(&MO);
      return true;
    }
    while (Steps.size() > NumSteps) {
      Partial.erase(Steps.back());
      LowOnly.erase(Steps.pop_back_val());
    }
    Links.truncate(NumLinks);
    Extended.truncate(NumExtended);
  }
  if (CanExtend)
    Extended.push_back(&MO);
  return CanExtend;
}

bool GCNExpression::addRead(MachineOperand &Read, Policy P) {
  Choices = P;
  Reads.push_back(&Read);
  Demand Need;
  Need.AllBits = Rules->needsAllBits(Read);
  // This does not hold for a step, whose copy of EXEC is from elsewhere.
  if (Rules->isMaskedByExec(Read))
    Need.AllBits = false;
  if (!GCNRecomputeRules::canRename(Read) || !addDefsOf(Read, Need, 0))
    return false;
  return none_of(Steps,
                 [&](const MachineInstr *Step) {
                   return Rules->dependsOnExec(*Step);
                 }) ||
         Rules->hasThreadsOf(Read, Idx);
}

/// Return the subregister of \p Reg that all its operands here name, or 0.
unsigned GCNExpression::getCommonSubReg(Register Reg) const {
  SmallSetVector<unsigned, 2> SubRegs;
  auto Add = [&](const MachineOperand &MO) {
    if (MO.getReg() == Reg)
      SubRegs.insert(MO.getSubReg());
  };
  for (const MachineInstr *Step : Steps)
    for_each(Step->defs(), Add);
  for_each(make_pointee_range(Links), Add);
  for_each(make_pointee_range(Reads), Add);
  return hasSingleElement(SubRegs) ? SubRegs.front() : 0;
}

void GCNExpression::emit(RegisterSet &NewRegs, RegisterSet &Inputs) {
  MachineRegisterInfo &MRI = C->MRI;
  LiveIntervals &LIS = C->LIS;
  for (const MachineOperand *Input : Extended)
    Inputs.insert(Input->getReg());

  // For each old register, the new one and the part that this stands for.
  SmallMapVector<Register, std::pair<Register, unsigned>, 4> Clones;
  auto Create = [&](Register Old) {
    Register New = MRI.cloneVirtualRegister(Old);
    unsigned SubReg = getCommonSubReg(Old);
    const TargetRegisterClass *RC =
        SubReg ? C->TRI.getSubRegisterClass(MRI.getRegClass(Old), SubReg)
               : nullptr;
    if (RC && RC->isAllocatable())
      MRI.setRegClass(New, RC);
    else
      SubReg = 0;
    // A carry in VCC allows a shorter encoding.
    if (Register Hint = MRI.getSimpleHint(Old); Hint.isPhysical() && !SubReg)
      MRI.setSimpleHint(New, Hint);
    Clones[Old] = {New, SubReg};
  };
  auto Rename = [&](MachineOperand &MO) {
    auto [New, SubReg] = Clones.lookup(MO.getReg());
    MO.setReg(New);
    if (SubReg)
      MO.setSubReg(0);
  };

  // In their old order, no step comes between a def and its reader.
  SmallVector<const MachineInstr *, 8> Order(Steps.getArrayRef());
  sort(Order, [&](const MachineInstr *A, const MachineInstr *B) {
    return !C->dominates(LIS.getInstructionIndex(*B),
                         LIS.getInstructionIndex(*A));
  });

  MachineOperand *SCCDef = nullptr;
  for (const MachineInstr *Step : Order) {
    MachineInstr *New;
    if (copiesPreloadedArg(*Step)) {
      New = buildPreloadedArgLoad(C->MF, *Step, LIS);
      Inputs.insert(New->getOperand(1).getReg());
    } else {
      New = C->MF.CloneMachineInstr(Step);
    }
    New->clearKillInfo();
    for (const MachineOperand *Link : Links)
      if (Link->getParent() == Step)
        Rename(New->getOperand(Link->getOperandNo()));
    for (MachineOperand &Def : New->defs()) {
      if (Def.getReg().isPhysical())
        continue;
      bool IsFirst = !Clones.contains(Def.getReg());
      if (IsFirst)
        Create(Def.getReg());
      Rename(Def);
      Def.setIsUndef(IsFirst && Def.getSubReg());
      Def.setIsDead(false);
    }
    MBB->insert(Pos, New);
    SlotIndex NewIdx = LIS.InsertMachineInstrInMaps(*New).getRegSlot();

    if (SCCDef && New->readsRegister(AMDGPU::SCC, &C->TRI)) {
      SCCDef->setIsDead(false);
      C->getSCCRange().extendInBlock(LIS.getMBBStartIdx(MBB), NewIdx);
    }
    if (MachineOperand *Def =
            New->findRegisterDefOperand(AMDGPU::SCC, &C->TRI)) {
      SCCDef = Def;
      Def->setIsDead();
      C->getSCCRange().createDeadDef(NewIdx, LIS.getVNInfoAllocator());
    }
  }
  for (MachineOperand *Read : Reads) {
    Rename(*Read);
    Read->setIsKill(false);
  }
  // A narrow reader may leave more of its operands unread.
  for (Register Reg : make_first_range(reverse(make_second_range(Clones)))) {
    SmallVector<Register, 2> Slices = RematSlicer(C->MF, LIS).narrow(Reg);
    if (Slices.empty())
      NewRegs.insert(Reg);
    NewRegs.insert_range(Slices);
  }
}
