//===----------------------------------------------------------------------===//
//
// Part of the LLVM Project, under the Apache License v2.0 with LLVM Exceptions.
// See https://llvm.org/LICENSE.txt for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "GCNMaskReaders.h"
#include "AMDGPULaneMaskUtils.h"
#include "GCNSubtarget.h"
#include "MCTargetDesc/AMDGPUMCTargetDesc.h"

using namespace llvm;

bool AMDGPU::isBitwise(const MachineInstr &MI) {
  switch (MI.getOpcode()) {
  case AMDGPU::S_AND_B32:
  case AMDGPU::S_AND_B64:
  case AMDGPU::S_ANDN2_B32:
  case AMDGPU::S_ANDN2_B64:
  case AMDGPU::S_OR_B32:
  case AMDGPU::S_OR_B64:
  case AMDGPU::S_ORN2_B32:
  case AMDGPU::S_ORN2_B64:
  case AMDGPU::S_XOR_B32:
  case AMDGPU::S_XOR_B64:
    return none_of(MI.explicit_operands(), [](const MachineOperand &MO) {
      return MO.isReg() && MO.getSubReg();
    });
  default:
    return false;
  }
}

bool AMDGPU::savesExec(const MachineInstr &MI) {
  const auto &ST = MI.getMF()->getSubtarget<GCNSubtarget>();
  return MI.isFullCopy() && MI.getOperand(0).getReg().isVirtual() &&
         MI.getOperand(1).getReg() == LaneMaskConstants::get(ST).ExecReg;
}

MachineInstr *AMDGPU::getExecSaveAbove(MachineInstr &MI) {
  MachineBasicBlock::instr_iterator Begin = MI.getParent()->instr_begin();
  if (MI.getIterator() == Begin)
    return nullptr;
  MachineInstr &Above = *prev_nodbg(MI.getIterator(), Begin);
  return savesExec(Above) ? &Above : nullptr;
}

/// Return true if the operand \p MO holds the value of EXEC.
static bool isExec(MachineOperand &MO, const AMDGPU::LaneMaskConstants &LMC) {
  if (!MO.isReg() || MO.getSubReg())
    return false;
  if (MO.getReg() == LMC.ExecReg)
    return true;

  const MachineInstr *Save = AMDGPU::getExecSaveAbove(*MO.getParent());
  return Save && Save->getOperand(0).getReg() == MO.getReg();
}

bool AMDGPU::isMaskedByExec(MachineOperand &MO, const SIInstrInfo &TII) {
  MachineInstr &MI = *MO.getParent();
  const auto &LMC = AMDGPU::LaneMaskConstants::get(TII.getSubtarget());
  if (MO.isImplicit() || MO.getSubReg() ||
      !is_contained({LMC.AndOpc, LMC.AndN2Opc}, MI.getOpcode()))
    return false;
  if (MO.getOperandNo() == 2)
    return isExec(MI.getOperand(1), LMC);
  return MI.getOpcode() == LMC.AndOpc && isExec(MI.getOperand(2), LMC);
}

bool AMDGPU::needsAllBits(const MachineOperand &MO, const SIInstrInfo &TII) {
  const MachineInstr &MI = *MO.getParent();
  if (!TII.getRegisterInfo().isSGPRReg(MI.getMF()->getRegInfo(), MO.getReg()))
    return false;
  switch (MI.getOpcode()) {
  case AMDGPU::V_ADDC_U32_e64:
  case AMDGPU::V_SUBB_U32_e64:
  case AMDGPU::V_SUBBREV_U32_e64:
  case AMDGPU::V_CNDMASK_B32_e64:
    return MO.getSubReg() ||
           &MO != TII.getNamedOperand(MI, AMDGPU::OpName::src2);
  default:
    return true;
  }
}
