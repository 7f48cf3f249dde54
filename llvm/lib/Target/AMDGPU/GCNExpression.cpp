//===----------------------------------------------------------------------===//
//
// Part of the LLVM Project, under the Apache License v2.0 with LLVM Exceptions.
// See https://llvm.org/LICENSE.txt for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "GCNExpression.h"
#include "GCNSubtarget.h"
#include "MCTargetDesc/AMDGPUMCTargetDesc.h"
#include "SIMachineFunctionInfo.h"
#include "llvm/CodeGen/RematSlicer.h"

using namespace llvm;

/// The longest chain of steps, and how many to try for each dword that is read.
/// These only bound compile time.
static constexpr unsigned MaxDepth = 10;
static constexpr int MaxTries = 16;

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

static MCRegister getSegmentSGPRs(const MachineFunction &MF) {
  return MF.getInfo<SIMachineFunctionInfo>()->getPreloadedReg(
      AMDGPUFunctionArgInfo::KERNARG_SEGMENT_PTR);
}

/// Return the dword of the explicit arguments that is preloaded into the start
/// of \p Reg. It is out of range for the other SGPRs.
static unsigned getDword(MCRegister Reg, const MachineFunction &MF) {
  const SIRegisterInfo &TRI =
      *MF.getSubtarget<GCNSubtarget>().getRegisterInfo();
  const SIMachineFunctionInfo &Info = *MF.getInfo<SIMachineFunctionInfo>();
  return TRI.getHWRegIndex(Reg) -
         TRI.getHWRegIndex(Info.getArgInfo().FirstKernArgPreloadReg);
}

/// Return true if \p Reg is still as it was on entry when \p MI reads it.
static bool isEntryValue(MCRegister Reg, const MachineInstr &MI) {
  const MachineBasicBlock &MBB = *MI.getParent();
  const TargetRegisterInfo *TRI = MI.getMF()->getSubtarget().getRegisterInfo();
  return MBB.isEntryBlock() && MBB.pred_empty() &&
         none_of(make_range(MBB.instr_begin(), MI.getIterator()),
                 [&](const MachineInstr &Above) {
                   return Above.modifiesRegister(Reg, TRI);
                 });
}

static const TargetRegisterClass *getClass(unsigned Dwords) {
  return Dwords == 1 ? &AMDGPU::SGPR_32RegClass : &AMDGPU::SGPR_64RegClass;
}

bool GCNExpression::copiesPreloadedArg(const MachineInstr &MI) {
  const MachineFunction &MF = *MI.getMF();
  const SIMachineFunctionInfo &Info = *MF.getInfo<SIMachineFunctionInfo>();
  if (!MI.isFullCopy() || !Info.getArgInfo().FirstKernArgPreloadReg ||
      !getSegmentSGPRs(MF))
    return false;

  // Selection gives an argument one SGPR or an aligned pair at a time.
  Register Dst = MI.getOperand(0).getReg(), Src = MI.getOperand(1).getReg();
  unsigned Dwords = AMDGPU::SGPR_32RegClass.contains(Src)   ? 1
                    : AMDGPU::SGPR_64RegClass.contains(Src) ? 2
                                                            : 0;
  unsigned NumPreloaded = Info.getNumKernargPreloadedSGPRs();
  return Dwords && Dwords <= NumPreloaded &&
         getDword(Src, MF) <= NumPreloaded - Dwords && Dst.isVirtual() &&
         MF.getRegInfo().getRegClass(Dst)->hasSubClassEq(getClass(Dwords)) &&
         isEntryValue(Src, MI);
}

/// Return a register that has the address of the segment below \p Entry.
static Register getSegmentAddress(MachineBasicBlock &Entry,
                                  LiveIntervals &LIS) {
  MachineFunction &MF = *Entry.getParent();
  MachineRegisterInfo &MRI = MF.getRegInfo();
  const SIInstrInfo &TII = *MF.getSubtarget<GCNSubtarget>().getInstrInfo();
  MCRegister SGPRs = getSegmentSGPRs(MF);
  for (const MachineInstr &MI : MRI.use_nodbg_instructions(SGPRs)) {
    if (!MI.isFullCopy() || !isEntryValue(SGPRs, MI))
      continue;
    Register Reg = MI.getOperand(0).getReg();
    if (Reg.isVirtual() && MRI.hasOneDef(Reg) &&
        AMDGPU::SReg_64RegClass.hasSubClassEq(MRI.getRegClass(Reg)))
      return Reg;
  }

  // The ranges of the SGPRs must exist before they get a reader without a def.
  SmallVector<LiveRange *, 4> Units;
  for (MCRegUnit Unit : TII.getRegisterInfo().regunits(SGPRs))
    Units.push_back(&LIS.getRegUnit(Unit));
  Register Reg = MRI.createVirtualRegister(&AMDGPU::SGPR_64RegClass);
  MachineInstr *Copy =
      BuildMI(Entry, Entry.begin(), DebugLoc(), TII.get(AMDGPU::COPY), Reg)
          .addReg(SGPRs);
  SlotIndex Start = LIS.getMBBStartIdx(&Entry);
  SlotIndex Read = LIS.InsertMachineInstrInMaps(*Copy).getRegSlot();
  for (LiveRange *Unit : Units) {
    Unit->createDeadDef(Start, LIS.getVNInfoAllocator());
    Unit->extendInBlock(Start, Read);
  }
  Entry.addLiveIn(SGPRs);
  Entry.sortUniqueLiveIns();
  LIS.createAndComputeVirtRegInterval(Reg);
  return Reg;
}

/// Return a load of what \p Copy reads, into the same register. It is not
/// inserted, and the live interval of its address may end in the entry block.
static MachineInstr *buildPreloadedArgLoad(MachineFunction &MF,
                                           const MachineInstr &Copy,
                                           LiveIntervals &LIS) {
  const SIInstrInfo &TII = *MF.getSubtarget<GCNSubtarget>().getInstrInfo();
  Register Src = Copy.getOperand(1).getReg();
  unsigned Dwords = AMDGPU::SGPR_32RegClass.contains(Src) ? 1 : 2;
  unsigned Offset =
      TII.getSubtarget().getExplicitKernelArgOffset() + 4 * getDword(Src, MF);
  MachineMemOperand *MMO = MF.getMachineMemOperand(
      MachinePointerInfo(AMDGPUAS::CONSTANT_ADDRESS, Offset),
      MachineMemOperand::MOLoad | MachineMemOperand::MODereferenceable |
          MachineMemOperand::MOInvariant,
      LLT::scalar(32 * Dwords), Align(16));
  unsigned Opcode = Dwords == 1 ? AMDGPU::S_LOAD_DWORD_IMM
                    : TII.needsConstrainedOpcode(MMO, Dwords)
                        ? AMDGPU::S_LOAD_DWORDX2_IMM_ec
                        : AMDGPU::S_LOAD_DWORDX2_IMM;
  Register Dst = Copy.getOperand(0).getReg();
  MF.getRegInfo().setRegClass(Dst, getClass(Dwords));
  Register Address = getSegmentAddress(MF.front(), LIS);
  return BuildMI(MF, Copy.getDebugLoc(), TII.get(Opcode), Dst)
      .addReg(Address)
      .addImm(Offset)
      .addImm(/*cpol=*/0)
      .addMemOperand(MMO);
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
  if (Depth == MaxDepth || --TriesLeft < 0 || !Rules->canRepeat(MI, Idx) ||
      !Choices.Allows(MI))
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
  if (TriesLeft < 0)
    return false;
  bool IsLive = Rules->isLive(MO, Idx);
  bool CanKeep = IsLive || Rules->canExtend(MO);
  if (!CanKeep || !Choices.IsWorthKeeping(MO, IsLive)) {
    size_t NumSteps = Steps.size(), NumLinks = Links.size();
    size_t NumInputs = Inputs.size();
    if (addDefsOf(MO, Need, Depth)) {
      Links.push_back(&MO);
      return true;
    }
    while (Steps.size() > NumSteps) {
      Partial.erase(Steps.back());
      LowOnly.erase(Steps.pop_back_val());
    }
    Links.truncate(NumLinks);
    Inputs.truncate(NumInputs);
  }
  if (CanKeep)
    Inputs.emplace_back(&MO, IsLive);
  return CanKeep;
}

bool GCNExpression::addRead(MachineOperand &Read, Policy P) {
  Choices = P;
  TriesLeft =
      MaxTries *
      static_cast<int>(SIRegisterInfo::getNumCoveredRegs(C->getLanes(Read)));
  Reads.push_back(&Read);
  Demand Need;
  Need.AllBits = Rules->needsAllBits(Read);
  // This does not hold for a step, whose copy of EXEC is from elsewhere.
  if (Rules->isMaskedByExec(Read))
    Need.AllBits = false;
  if (!GCNRecomputeRules::canRename(Read) || !addDefsOf(Read, Need, 0) ||
      TriesLeft < 0)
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

void GCNExpression::rename(MachineOperand &MO) const {
  auto [New, SubReg] = Clones.lookup(MO.getReg());
  MO.setReg(New);
  if (SubReg)
    MO.setSubReg(0);
}

void GCNExpression::insertSteps(RegisterSet &Extended) {
  MachineRegisterInfo &MRI = C->MRI;
  LiveIntervals &LIS = C->LIS;
  for (auto [Input, IsLive] : Inputs)
    if (!IsLive)
      Extended.insert(Input->getReg());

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
      Extended.insert(New->getOperand(1).getReg());
    } else {
      New = C->MF.CloneMachineInstr(Step);
    }
    New->clearKillInfo();
    for (const MachineOperand *Link : Links)
      if (Link->getParent() == Step)
        rename(New->getOperand(Link->getOperandNo()));
    for (MachineOperand &Def : New->defs()) {
      if (Def.getReg().isPhysical())
        continue;
      bool IsFirst = !Clones.contains(Def.getReg());
      if (IsFirst)
        Create(Def.getReg());
      rename(Def);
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
}

void GCNExpression::serveReads(RegisterSet &NewRegs) {
  for (MachineOperand *Read : Reads) {
    rename(*Read);
    Read->setIsKill(false);
  }
  // A narrow reader may leave more of its operands unread.
  for (Register Reg : make_first_range(reverse(make_second_range(Clones)))) {
    SmallVector<Register, 2> Slices = RematSlicer(C->MF, C->LIS).narrow(Reg);
    if (Slices.empty())
      NewRegs.insert(Reg);
    NewRegs.insert_range(Slices);
  }
}
