//===----------------------------------------------------------------------===//
//
// Part of the LLVM Project, under the Apache License v2.0 with LLVM Exceptions.
// See https://llvm.org/LICENSE.txt for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "GCNExpression.h"
#include "GCNMaskReaders.h"
#include "GCNPreloadedArgs.h"
#include "GCNSubtarget.h"
#include "MCTargetDesc/AMDGPUMCTargetDesc.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/CodeGen/LiveIntervals.h"
#include "llvm/CodeGen/MachineDominators.h"
#include "llvm/CodeGen/MachineLoopInfo.h"
#include "llvm/CodeGen/RematSlicer.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/IntrinsicsAMDGPU.h"

using namespace llvm;

/// The longest chain of steps. This only bounds compile time.
static constexpr unsigned MaxDepth = 10;

LaneBitmask GCNRecomputeContext::getLanes(const MachineOperand &MO) const {
  return TRI.getSubRegIndexLaneMask(MO.getSubReg()) &
         MRI.getMaxLaneMaskForVReg(MO.getReg());
}

LiveRange &GCNRecomputeContext::getSCCRange() const {
  return LIS.getRegUnit(*TRI.regunits(AMDGPU::SCC).begin());
}

/// Return true if \p MMO reads the dispatch packet or the queue. The host
/// shares that memory, so a load from it is far slower than any other.
static bool readsQueueMemory(const MachineMemOperand *MMO) {
  if (!MMO->getValue())
    return false;
  const auto *Base =
      dyn_cast<IntrinsicInst>(getUnderlyingObject(MMO->getValue()));
  return Base && (Base->getIntrinsicID() == Intrinsic::amdgcn_dispatch_ptr ||
                  Base->getIntrinsicID() == Intrinsic::amdgcn_queue_ptr);
}

static bool isScalarArithmetic(const MachineInstr &MI) {
  return (SIInstrInfo::isSOP2(MI) ||
          (SIInstrInfo::isSALU(MI) && MI.isCompare()) ||
          is_contained(
              {AMDGPU::S_NOT_B32, AMDGPU::S_NOT_B64, AMDGPU::S_ABS_I32},
              MI.getOpcode())) &&
         !MI.hasUnmodeledSideEffects() && !MI.isTerminator() &&
         all_of(MI.explicit_uses(), [](const MachineOperand &MO) {
           return MO.isReg() || MO.isImm();
         });
}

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

bool GCNExpression::isPCRelative(const MachineInstr &MI) {
  return MI.getOpcode() == AMDGPU::SI_PC_ADD_REL_OFFSET ||
         MI.getOpcode() == AMDGPU::SI_PC_ADD_REL_OFFSET64;
}

/// Return true if the operand \p MO means the same in a clone of its parent.
static bool canClone(const MachineOperand &MO) {
  if (!MO.isReg())
    return !MO.isFI();
  const MachineInstr &MI = *MO.getParent();
  if (MO.isImplicit() && MO.getReg() == AMDGPU::SCC)
    return !MO.isUndef() &&
           (GCNExpression::isPCRelative(MI) || isScalarArithmetic(MI));
  if (MO.isImplicit())
    return MO.isUse() && MO.getReg() == AMDGPU::EXEC;
  // An unused carry is written to the null register.
  if (MO.isDef() && MO.getOperandNo() &&
      is_contained({AMDGPU::SGPR_NULL, AMDGPU::SGPR_NULL64}, MO.getReg()))
    return true;
  if (MO.getReg().isPhysical())
    return MO.isUse() && copiesPreloadedArg(MI);
  return MO.getReg().isVirtual() && !MO.isTied() &&
         !(MO.isUse() && MO.isUndef());
}

bool GCNExpression::isStep(const MachineInstr &MI) {
  if (MI.isBundled() || MI.isConvergent() || MI.isMetaInstruction() ||
      !all_of(MI.operands(), canClone))
    return false;

  const TargetInstrInfo &TII = *MI.getMF()->getSubtarget().getInstrInfo();
  if (MI.mayLoad())
    return SIInstrInfo::isSMRD(MI) && TII.isReMaterializable(MI) &&
           !MI.hasOrderedMemoryRef() &&
           none_of(MI.memoperands(), readsQueueMemory);

  switch (MI.getOpcode()) {
  case AMDGPU::COPY:
  case AMDGPU::V_ADD_CO_U32_e64:
  case AMDGPU::V_SUB_CO_U32_e64:
  case AMDGPU::V_SUBREV_CO_U32_e64:
  case AMDGPU::V_ADDC_U32_e64:
  case AMDGPU::V_SUBB_U32_e64:
  case AMDGPU::V_SUBBREV_U32_e64:
  case AMDGPU::V_MAD_U64_U32_e64:
  case AMDGPU::V_MAD_I64_I32_e64:
  case AMDGPU::V_MAD_U64_U32_gfx11_e64:
  case AMDGPU::V_MAD_I64_I32_gfx11_e64:
  case AMDGPU::V_LSHL_ADD_U64_e64:
  case AMDGPU::V_CNDMASK_B32_e64:
    return true;
  default:
    return isPCRelative(MI) || isScalarArithmetic(MI) ||
           (MI.getNumExplicitDefs() == 1 && TII.isReMaterializable(MI));
  }
}

bool GCNExpression::dominates(SlotIndex A, SlotIndex B) const {
  const MachineBasicBlock *BlockA = C->LIS.getMBBFromIndex(A);
  const MachineBasicBlock *BlockB = C->LIS.getMBBFromIndex(B);
  return BlockA == BlockB ? A <= B : C->DT.dominates(BlockA, BlockB);
}

/// Return true if \p Pred holds for the range of each lane that \p MO reads.
bool GCNExpression::allRanges(
    const MachineOperand &MO,
    function_ref<bool(const LiveRange &, LaneBitmask)> Pred) const {
  const LiveInterval &LI = C->LIS.getInterval(MO.getReg());
  LaneBitmask Lanes = C->getLanes(MO);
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

/// Return true if what the operand \p MO of a step reads is still live here.
bool GCNExpression::isLive(const MachineOperand &MO) const {
  SlotIndex ReadIdx = C->LIS.getInstructionIndex(*MO.getParent());
  return allRanges(MO, [&](const LiveRange &LR, LaneBitmask) {
    const VNInfo *VNI = LR.getVNInfoAt(ReadIdx);
    return VNI && VNI == LR.getVNInfoAt(Idx) && dominates(VNI->def, ReadIdx);
  });
}

/// Return true if nothing replaces what \p MO reads, wherever it is kept alive.
bool GCNExpression::canExtend(const MachineOperand &MO) const {
  SlotIndex ReadIdx = C->LIS.getInstructionIndex(*MO.getParent());
  return allRanges(MO, [&](const LiveRange &LR, LaneBitmask) {
    const VNInfo *VNI = LR.getVNInfoAt(ReadIdx);
    if (!VNI || VNI->isPHIDef() || !dominates(VNI->def, ReadIdx) ||
        any_of(LR.vnis(),
               [&](const VNInfo *V) { return V != VNI && !V->isUnused(); }))
      return false;
    // A read-undef def of other lanes ends these too.
    return all_of(C->MRI.def_operands(MO.getReg()),
                  [&](const MachineOperand &D) {
                    return D.readsReg() ||
                           dominates(C->LIS.getInstructionIndex(*D.getParent()),
                                     VNI->def);
                  });
  });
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
  // Threads leave a loop in different iterations. Below it, a scalar register
  // has the value of the last one only.
  const MachineLoop *Loop = C->Loops.getLoopFor(MI.getParent());
  if (Depth == MaxDepth || !isStep(MI) || (Loop && !Loop->contains(MBB)) ||
      !dominates(C->LIS.getInstructionIndex(MI).getRegSlot(), Idx) ||
      (MI.definesRegister(AMDGPU::SCC, &C->TRI) &&
       C->getSCCRange().liveAt(Idx)) ||
      !Choices.Allows(MI))
    return false;
  // The start of a kernel is what preloading speeds up.
  if (copiesPreloadedArg(MI))
    return !MBB->isEntryBlock() && Steps.insert(&MI);

  bool IsPartial = MI.readsRegister(AMDGPU::EXEC, &C->TRI);
  if (Need.AllBits && IsPartial)
    return false;
  bool PassesMasks = !Need.AllBits && AMDGPU::isBitwise(MI);
  for (const MachineOperand &MO : MI.explicit_uses()) {
    if (!MO.isReg())
      continue;
    Demand OfOperand;
    OfOperand.AllBits = !PassesMasks && AMDGPU::needsAllBits(MO, C->TII);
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
  return allRanges(MO, [&](const LiveRange &LR, LaneBitmask Lanes) {
    if (SkipsHigh && (Lanes &= Low).none())
      return true;
    const VNInfo *VNI = LR.getVNInfoAt(ReadIdx);
    if (!VNI || VNI->isPHIDef() || !dominates(VNI->def, ReadIdx))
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
  if (isLive(MO))
    return true;
  bool CanExtend = canExtend(MO);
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
  Need.AllBits = AMDGPU::needsAllBits(Read, C->TII);
  // This does not hold for a step, whose copy of EXEC is from elsewhere.
  if (AMDGPU::isMaskedByExec(Read, C->TII))
    Need.AllBits = false;
  return addDefsOf(Read, Need, 0);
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

/// If the def of the new \p Reg writes more than is read, let the target narrow
/// it. Return the registers that stand for \p Reg afterwards.
SmallVector<Register, 2> GCNExpression::narrow(Register Reg) const {
  MachineInstr *Def = C->MRI.getUniqueVRegDef(Reg);
  if (!Def || Def->getNumDefs() != 1 || !C->TII.isReMaterializable(*Def))
    return {Reg};
  SmallVector<MachineOperand *, 4> Readers(
      make_pointer_range(C->MRI.use_operands(Reg)));
  LaneBitmask Unread = C->getLanes(Def->getOperand(0));
  for (const MachineOperand *MO : Readers)
    Unread &= ~C->getLanes(*MO);
  if (Unread.none())
    return {Reg};

  SmallVector<Register, 2> Slices =
      RematSlicer(C->MF, C->LIS).rematerializeForReads(*Def, Readers, *Def);
  if (Slices.empty())
    return {Reg};
  C->LIS.RemoveMachineInstrFromMaps(*Def);
  Def->eraseFromParent();
  if (C->LIS.hasInterval(Reg))
    C->LIS.removeInterval(Reg);
  return Slices;
}

void GCNExpression::emit(RegisterSet &NewRegs, RegisterSet &Roots) {
  MachineRegisterInfo &MRI = C->MRI;
  LiveIntervals &LIS = C->LIS;
  for (const MachineOperand *Root : Extended)
    Roots.insert(Root->getReg());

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
    return !dominates(LIS.getInstructionIndex(*B), LIS.getInstructionIndex(*A));
  });

  MachineOperand *SCCDef = nullptr;
  for (const MachineInstr *Step : Order) {
    MachineInstr *New;
    if (copiesPreloadedArg(*Step)) {
      New = buildPreloadedArgLoad(C->MF, *Step, LIS);
      Roots.insert(New->getOperand(1).getReg());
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
  for (const auto &Clone : reverse(make_second_range(Clones)))
    NewRegs.insert_range(narrow(Clone.first));
}
