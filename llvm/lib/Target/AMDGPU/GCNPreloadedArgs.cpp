//===----------------------------------------------------------------------===//
//
// Part of the LLVM Project, under the Apache License v2.0 with LLVM Exceptions.
// See https://llvm.org/LICENSE.txt for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "GCNPreloadedArgs.h"
#include "GCNSubtarget.h"
#include "MCTargetDesc/AMDGPUMCTargetDesc.h"
#include "SIMachineFunctionInfo.h"
#include "llvm/CodeGen/LiveIntervals.h"

using namespace llvm;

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

bool llvm::copiesPreloadedArg(const MachineInstr &MI) {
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

MachineInstr *llvm::buildPreloadedArgLoad(MachineFunction &MF,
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
