//===----------------------------------------------------------------------===//
//
// Part of the LLVM Project, under the Apache License v2.0 with LLVM Exceptions.
// See https://llvm.org/LICENSE.txt for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "GCNExpression.h"
#include "GCNMaskReaders.h"
#include "GCNSubtarget.h"
#include "MCTargetDesc/AMDGPUMCTargetDesc.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/CodeGen/LiveIntervals.h"
#include "llvm/CodeGen/MachineDominators.h"
#include "llvm/CodeGen/MachineLoopInfo.h"

using namespace llvm;

/// The longest chain of steps. This only bounds compile time.
static constexpr unsigned MaxDepth = 10;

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

bool GCNExpression::isStep(const MachineInstr &MI) {
  const SIInstrInfo &TII =
      *MI.getMF()->getSubtarget<GCNSubtarget>().getInstrInfo();
  if (MI.isBundled() || MI.mayLoad() || MI.isConvergent() ||
      MI.isMetaInstruction() ||
      any_of(MI.operands(), [](const MachineOperand &MO) {
        if (!MO.isReg())
          return MO.isFI();
        if (MO.isImplicit() && MO.getReg() == AMDGPU::SCC)
          return MO.isUndef() || !isScalarArithmetic(*MO.getParent());
        if (MO.isImplicit())
          return MO.isDef() || MO.getReg() != AMDGPU::EXEC;
        // An unused carry is written to the null register.
        if (MO.isDef() && MO.getOperandNo() &&
            is_contained({AMDGPU::SGPR_NULL, AMDGPU::SGPR_NULL64}, MO.getReg()))
          return false;
        return !MO.getReg().isVirtual() || MO.isTied() ||
               (MO.isUse() && MO.isUndef());
      }))
    return false;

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
    return isScalarArithmetic(MI) ||
           (MI.getNumExplicitDefs() == 1 && TII.isReMaterializable(MI));
  }
}

LiveRange &GCNExpression::getSCCRange(const MachineFunction &MF,
                                      LiveIntervals &LIS) {
  const TargetRegisterInfo &TRI = *MF.getSubtarget().getRegisterInfo();
  return LIS.getRegUnit(*TRI.regunits(AMDGPU::SCC).begin());
}

void GCNExpression::eraseSCCReader(MachineInstr &MI, LiveIntervals &LIS,
                                   SmallVectorImpl<MachineInstr *> &Dead) {
  const TargetRegisterInfo &TRI = *MI.getMF()->getSubtarget().getRegisterInfo();
  LiveRange &SCC = getSCCRange(*MI.getMF(), LIS);
  SlotIndex Idx = LIS.getInstructionIndex(MI);
  if (SCC.Query(Idx).isKill()) {
    MachineInstr *Prev = MI.getPrevNode();
    while (Prev->isDebugInstr() || (!Prev->readsRegister(AMDGPU::SCC, &TRI) &&
                                    !Prev->definesRegister(AMDGPU::SCC, &TRI)))
      Prev = Prev->getPrevNode();
    SlotIndex End = LIS.getInstructionIndex(*Prev).getRegSlot();
    if (Prev->addRegisterDead(AMDGPU::SCC, &TRI)) {
      End = End.getDeadSlot();
      if (Prev->allDefsAreDead())
        Dead.push_back(Prev);
    }
    SCC.removeSegment(End, Idx.getRegSlot());
  }
  LIS.RemoveMachineInstrFromMaps(MI);
  MI.eraseFromParent();
}

GCNExpression::GCNExpression(MachineBasicBlock &MBB,
                             MachineBasicBlock::iterator Pos,
                             LiveIntervals &LIS, const MachineDominatorTree &DT,
                             const MachineLoopInfo &Loops)
    : LIS(&LIS), DT(&DT), Loops(&Loops), MBB(&MBB), Pos(Pos),
      MRI(&MBB.getParent()->getRegInfo()),
      TII(MBB.getParent()->getSubtarget<GCNSubtarget>().getInstrInfo()),
      Idx(Pos == MBB.end() ? LIS.getMBBEndIdx(&MBB).getPrevSlot()
                           : LIS.getInstructionIndex(*Pos)) {}

/// Return true if \p Pred holds for the range of each lane that \p MO reads.
static bool allRanges(const MachineOperand &MO, const LiveIntervals &LIS,
                      function_ref<bool(const LiveRange &, LaneBitmask)> Pred) {
  const MachineRegisterInfo &MRI = MO.getParent()->getMF()->getRegInfo();
  const LiveInterval &LI = LIS.getInterval(MO.getReg());
  LaneBitmask Lanes =
      MRI.getTargetRegisterInfo()->getSubRegIndexLaneMask(MO.getSubReg()) &
      MRI.getMaxLaneMaskForVReg(MO.getReg());
  if (!LI.hasSubRanges())
    return Pred(LI, Lanes);
  for (const LiveInterval::SubRange &SR : LI.subranges()) {
    if ((SR.LaneMask & Lanes).any() && !Pred(SR, SR.LaneMask & Lanes))
      return false;
    Lanes &= ~SR.LaneMask;
  }
  return Lanes.none();
}

bool GCNExpression::dominates(SlotIndex A, SlotIndex B) const {
  const MachineBasicBlock *BlockA = LIS->getMBBFromIndex(A);
  const MachineBasicBlock *BlockB = LIS->getMBBFromIndex(B);
  return BlockA == BlockB ? A <= B : DT->dominates(BlockA, BlockB);
}

/// Return true if what the operand \p MO of a step reads is still live here.
bool GCNExpression::isLive(const MachineOperand &MO) const {
  SlotIndex ReadIdx = LIS->getInstructionIndex(*MO.getParent());
  return allRanges(MO, *LIS, [&](const LiveRange &LR, LaneBitmask) {
    const VNInfo *VNI = LR.getVNInfoAt(ReadIdx);
    return VNI && VNI == LR.getVNInfoAt(Idx) && dominates(VNI->def, ReadIdx);
  });
}

/// Return true if nothing replaces what \p MO reads, wherever it is kept alive.
bool GCNExpression::canExtend(const MachineOperand &MO) const {
  SlotIndex ReadIdx = LIS->getInstructionIndex(*MO.getParent());
  return allRanges(MO, *LIS, [&](const LiveRange &LR, LaneBitmask) {
    const VNInfo *VNI = LR.getVNInfoAt(ReadIdx);
    if (!VNI || VNI->isPHIDef() || !dominates(VNI->def, ReadIdx) ||
        any_of(LR.vnis(),
               [&](const VNInfo *V) { return V != VNI && !V->isUnused(); }))
      return false;
    // A read-undef def of other lanes ends these too.
    return all_of(MRI->def_operands(MO.getReg()), [&](const MachineOperand &D) {
      return D.readsReg() ||
             dominates(LIS->getInstructionIndex(*D.getParent()), VNI->def);
    });
  });
}

/// Return true if \p MI writes a lane that another step writes. All steps that
/// write one register will write the same new one.
bool GCNExpression::conflicts(const MachineInstr &MI) const {
  const SIRegisterInfo &TRI = TII->getRegisterInfo();
  return any_of(MI.defs(), [&](const MachineOperand &Def) {
    return any_of(Steps, [&](const MachineInstr *Step) {
      return any_of(Step->defs(), [&](const MachineOperand &Other) {
        return Def.getReg().isVirtual() && Other.getReg() == Def.getReg() &&
               (TRI.getSubRegIndexLaneMask(Other.getSubReg()) &
                TRI.getSubRegIndexLaneMask(Def.getSubReg()))
                   .any();
      });
    });
  });
}

/// Add the step that writes the SCC that \p MI reads.
bool GCNExpression::addSCCDef(const MachineInstr &MI, unsigned Depth) {
  const VNInfo *VNI =
      getSCCRange(*MI.getMF(), *LIS).getVNInfoAt(LIS->getInstructionIndex(MI));
  if (!VNI || VNI->isPHIDef())
    return false;
  const MachineInstr &Def = *LIS->getInstructionFromIndex(VNI->def);
  return Def.getParent() == MI.getParent() &&
         addStep(Def, /*NeedsAllBits=*/true, Depth);
}

bool GCNExpression::addStep(const MachineInstr &MI, bool NeedsAllBits,
                            unsigned Depth) {
  if (Steps.contains(&MI))
    return !NeedsAllBits || !Partial.contains(&MI);
  // Threads leave a loop in different iterations. Below it, a scalar register
  // has the value of the last one only.
  const MachineLoop *Loop = Loops->getLoopFor(MI.getParent());
  if (Depth == MaxDepth || !isStep(MI) || (Loop && !Loop->contains(MBB)) ||
      !dominates(LIS->getInstructionIndex(MI).getRegSlot(), Idx))
    return false;

  const SIRegisterInfo &TRI = TII->getRegisterInfo();
  bool IsPartial = MI.readsRegister(AMDGPU::EXEC, &TRI);
  if ((NeedsAllBits && IsPartial) ||
      (MI.definesRegister(AMDGPU::SCC, &TRI) &&
       getSCCRange(*MI.getMF(), *LIS).liveAt(Idx)))
    return false;

  bool PassesMasks = !NeedsAllBits && AMDGPU::isBitwise(MI);
  for (const MachineOperand &MO : MI.explicit_uses())
    if (MO.isReg() &&
        !addOperand(MO, !PassesMasks && AMDGPU::needsAllBits(MO, *TII),
                    Depth + 1))
      return false;
  if ((MI.readsRegister(AMDGPU::SCC, &TRI) && !addSCCDef(MI, Depth + 1)) ||
      conflicts(MI))
    return false;
  if (IsPartial || PassesMasks)
    Partial.insert(&MI);
  return Steps.insert(&MI);
}

/// Add the steps that write what \p MO reads.
bool GCNExpression::addDefsOf(const MachineOperand &MO, bool NeedsAllBits,
                              unsigned Depth) {
  const SIRegisterInfo &TRI = TII->getRegisterInfo();
  SlotIndex ReadIdx = LIS->getInstructionIndex(*MO.getParent());
  return allRanges(MO, *LIS, [&](const LiveRange &LR, LaneBitmask Lanes) {
    const VNInfo *VNI = LR.getVNInfoAt(ReadIdx);
    if (!VNI || VNI->isPHIDef() || !dominates(VNI->def, ReadIdx))
      return false;
    const MachineInstr &Def = *LIS->getInstructionFromIndex(VNI->def);
    for (const MachineOperand &Result : Def.defs())
      if (Result.getReg() == MO.getReg())
        Lanes &= ~TRI.getSubRegIndexLaneMask(Result.getSubReg());
    return Lanes.none() && addStep(Def, NeedsAllBits, Depth);
  });
}

bool GCNExpression::addOperand(const MachineOperand &MO, bool NeedsAllBits,
                               unsigned Depth) {
  if (isLive(MO))
    return true;
  bool CanExtend = canExtend(MO);
  if (!CanExtend || !IsWorthKeeping(MO)) {
    size_t NumSteps = Steps.size(), NumLinks = Links.size();
    size_t NumExtended = Extended.size();
    if (addDefsOf(MO, NeedsAllBits, Depth)) {
      Links.push_back(&MO);
      return true;
    }
    while (Steps.size() > NumSteps)
      Partial.erase(Steps.pop_back_val());
    Links.truncate(NumLinks);
    Extended.truncate(NumExtended);
  }
  if (CanExtend)
    Extended.push_back(&MO);
  return CanExtend;
}

bool GCNExpression::addRead(MachineOperand &Read, RootPredicate Predicate) {
  IsWorthKeeping = Predicate;
  Reads.push_back(&Read);
  // This does not hold for a step, whose copy of EXEC is from elsewhere.
  bool IsMasked = AMDGPU::isMaskedByExec(Read, *TII);
  return addDefsOf(Read, !IsMasked && AMDGPU::needsAllBits(Read, *TII), 0);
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

SmallVector<Register, 4> GCNExpression::emit() {
  // For each old register, the new one and the part that this stands for.
  const SIRegisterInfo &TRI = TII->getRegisterInfo();
  SmallMapVector<Register, std::pair<Register, unsigned>, 4> NewRegs;
  auto Create = [&](Register Old) {
    Register New = MRI->cloneVirtualRegister(Old);
    unsigned SubReg = getCommonSubReg(Old);
    const TargetRegisterClass *RC =
        SubReg ? TRI.getSubRegisterClass(MRI->getRegClass(Old), SubReg)
               : nullptr;
    if (RC && RC->isAllocatable())
      MRI->setRegClass(New, RC);
    else
      SubReg = 0;
    // A carry in VCC allows a shorter encoding.
    if (Register Hint = MRI->getSimpleHint(Old); Hint.isPhysical() && !SubReg)
      MRI->setSimpleHint(New, Hint);
    NewRegs[Old] = {New, SubReg};
  };
  auto Rename = [&](MachineOperand &MO) {
    auto [New, SubReg] = NewRegs.lookup(MO.getReg());
    MO.setReg(New);
    if (SubReg)
      MO.setSubReg(0);
  };

  // In their old order, no step comes between a def of SCC and its reader.
  SmallVector<const MachineInstr *, 8> Order(Steps.getArrayRef());
  if (any_of(Order, [&](const MachineInstr *Step) {
        return Step->readsRegister(AMDGPU::SCC, &TRI);
      }))
    sort(Order, [&](const MachineInstr *A, const MachineInstr *B) {
      return !dominates(LIS->getInstructionIndex(*B),
                        LIS->getInstructionIndex(*A));
    });

  MachineOperand *SCCDef = nullptr;
  for (const MachineInstr *Step : Order) {
    MachineInstr *New = MBB->getParent()->CloneMachineInstr(Step);
    New->clearKillInfo();
    for (const MachineOperand *Link : Links)
      if (Link->getParent() == Step)
        Rename(New->getOperand(Link->getOperandNo()));
    for (MachineOperand &Def : New->defs()) {
      if (Def.getReg().isPhysical())
        continue;
      bool IsFirst = !NewRegs.contains(Def.getReg());
      if (IsFirst)
        Create(Def.getReg());
      Rename(Def);
      Def.setIsUndef(IsFirst && Def.getSubReg());
      Def.setIsDead(false);
    }
    MBB->insert(Pos, New);
    SlotIndex NewIdx = LIS->InsertMachineInstrInMaps(*New).getRegSlot();

    if (SCCDef && New->readsRegister(AMDGPU::SCC, &TRI)) {
      SCCDef->setIsDead(false);
      getSCCRange(*New->getMF(), *LIS)
          .extendInBlock(LIS->getMBBStartIdx(MBB), NewIdx);
    }
    if (MachineOperand *Def = New->findRegisterDefOperand(AMDGPU::SCC, &TRI)) {
      SCCDef = Def;
      SCCDef->setIsDead();
      getSCCRange(*New->getMF(), *LIS)
          .createDeadDef(NewIdx, LIS->getVNInfoAllocator());
    }
  }
  for (MachineOperand *Read : Reads) {
    Rename(*Read);
    Read->setIsKill(false);
  }
  return to_vector<4>(make_first_range(make_second_range(NewRegs)));
}
