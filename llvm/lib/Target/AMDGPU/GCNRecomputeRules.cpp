//===----------------------------------------------------------------------===//
//
// Part of the LLVM Project, under the Apache License v2.0 with LLVM Exceptions.
// See https://llvm.org/LICENSE.txt for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "GCNRecomputeRules.h"
#include "AMDGPULaneMaskUtils.h"
#include "GCNExpression.h"
#include "GCNSubtarget.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/IntrinsicsAMDGPU.h"

using namespace llvm;

GCNRecomputeRules::GCNRecomputeRules(const GCNRecomputeContext &C)
    : C(C), Threads(C) {
  for (const MachineBasicBlock &MBB : C.MF)
    for (const MachineInstr &MI : MBB)
      HasStrictMode |= SIInstrInfo::isDualSourceBlendEXP(MI) ||
                       is_contained({AMDGPU::STRICT_WWM, AMDGPU::STRICT_WQM,
                                     AMDGPU::V_SET_INACTIVE_B32},
                                    MI.getOpcode());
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

bool GCNRecomputeRules::isPCRelative(const MachineInstr &MI) {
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
           (GCNRecomputeRules::isPCRelative(MI) || isScalarArithmetic(MI));
  if (MO.isImplicit())
    return MO.isUse() && MO.getReg() == AMDGPU::EXEC;
  // An unused carry is written to the null register.
  if (MO.isDef() && MO.getOperandNo() &&
      is_contained({AMDGPU::SGPR_NULL, AMDGPU::SGPR_NULL64}, MO.getReg()))
    return true;
  if (MO.getReg().isPhysical())
    return MO.isUse() && GCNExpression::copiesPreloadedArg(MI);
  return MO.getReg().isVirtual() && !MO.isTied() &&
         !(MO.isUse() && MO.isUndef());
}

bool GCNRecomputeRules::isStep(const MachineInstr &MI) {
  if (MI.isBundled() || MI.isConvergent() || MI.isMetaInstruction() ||
      !all_of(MI.operands(), canClone))
    return false;

  const TargetInstrInfo &TII = *MI.getMF()->getSubtarget().getInstrInfo();
  if (MI.mayLoad())
    return SIInstrInfo::isSMRD(MI) && TII.isReMaterializable(MI) &&
           !MI.hasOrderedMemoryRef() &&
           none_of(MI.memoperands(), readsQueueMemory);

  return is_contained(
             {AMDGPU::V_ADD_CO_U32_e64, AMDGPU::V_ADDC_U32_e64,
              AMDGPU::V_SUB_CO_U32_e64, AMDGPU::V_SUBB_U32_e64,
              AMDGPU::V_SUBREV_CO_U32_e64, AMDGPU::V_SUBBREV_U32_e64,
              AMDGPU::V_MAD_U64_U32_e64, AMDGPU::V_MAD_U64_U32_gfx11_e64,
              AMDGPU::V_MAD_I64_I32_e64, AMDGPU::V_MAD_I64_I32_gfx11_e64,
              AMDGPU::V_LSHL_ADD_U64_e64, AMDGPU::V_CNDMASK_B32_e64},
             MI.getOpcode()) ||
         MI.isCopy() || isPCRelative(MI) || isScalarArithmetic(MI) ||
         (MI.getNumExplicitDefs() == 1 && TII.isReMaterializable(MI));
}

bool GCNRecomputeRules::isLive(const MachineOperand &Input,
                               SlotIndex Site) const {
  SlotIndex ReadIdx = C.LIS.getInstructionIndex(*Input.getParent());
  return C.allRanges(Input, [&](const LiveRange &LR, LaneBitmask) {
    const VNInfo *VNI = LR.getVNInfoAt(ReadIdx);
    return VNI && VNI == LR.getVNInfoAt(Site) && C.dominates(VNI->def, ReadIdx);
  });
}

bool GCNRecomputeRules::canExtend(const MachineOperand &Input) const {
  SlotIndex ReadIdx = C.LIS.getInstructionIndex(*Input.getParent());
  return C.allRanges(Input, [&](const LiveRange &LR, LaneBitmask) {
    const VNInfo *VNI = LR.getVNInfoAt(ReadIdx);
    if (!VNI || VNI->isPHIDef() || !C.dominates(VNI->def, ReadIdx) ||
        any_of(LR.vnis(),
               [&](const VNInfo *V) { return V != VNI && !V->isUnused(); }))
      return false;
    // A read-undef def of other lanes ends these too.
    return all_of(
        C.MRI.def_operands(Input.getReg()), [&](const MachineOperand &Def) {
          return Def.readsReg() ||
                 C.dominates(C.LIS.getInstructionIndex(*Def.getParent()),
                             VNI->def);
        });
  });
}

bool GCNRecomputeRules::canInsertAt(
    const MachineBasicBlock &MBB, MachineBasicBlock::const_iterator Pos) const {
  // An INLINEASM_BR is an exit, though it is no terminator.
  return !MBB.mayHaveInlineAsmBr() &&
         (Pos == MBB.end() || !C.TII.isBasicBlockPrologue(*Pos));
}

bool GCNRecomputeRules::canRepeat(const MachineInstr &MI,
                                  SlotIndex Site) const {
  SlotIndex Idx = C.LIS.getInstructionIndex(MI);
  if (!isStep(MI) || !C.dominates(Idx.getRegSlot(), Site))
    return false;
  if (dependsOnExec(MI) && (HasStrictMode || !Threads.isSubset(Site, Idx)))
    return false;
  return !MI.definesRegister(AMDGPU::SCC, &C.TRI) ||
         !C.getSCCRange().liveAt(Site);
}

bool GCNRecomputeRules::canRename(const MachineOperand &Read) {
  const MachineInstr &MI = *Read.getParent();
  return !Read.isTied() && !MI.isBundled() &&
         none_of(MI.all_uses(), [&](const MachineOperand &MO) {
           return MO.isUndef() && MO.getReg() == Read.getReg();
         });
}

bool GCNRecomputeRules::dependsOnExec(const MachineInstr &MI) const {
  // A copy to a vector register does not list EXEC.
  return MI.readsRegister(AMDGPU::EXEC, &C.TRI) ||
         (MI.isCopy() && !C.TRI.isSGPRReg(C.MRI, MI.getOperand(0).getReg()));
}

/// Return true if \p MI takes no vector operand from an inactive thread.
static bool readsOnlyActiveThreads(const MachineInstr &MI) {
  if (MI.getOpcode() == AMDGPU::V_READFIRSTLANE_B32)
    return true;
  if (MI.isConvergent() || SIInstrInfo::isWQM(MI))
    return false;
  // V_CVT_SCALE_PK selects the thread whose scale it takes.
  if (SIInstrInfo::isVALU(MI, /*AllowLDSDMA=*/true))
    return !SIInstrInfo::isDPP(MI) && !SIInstrInfo::isMFMAorWMMA(MI) &&
           !SIInstrInfo::isVINTERP(MI) &&
           !AMDGPU::hasNamedOperand(MI.getOpcode(), AMDGPU::OpName::scale_sel);
  return MI.isCopy() || MI.isInlineAsm() || SIInstrInfo::isVMEM(MI) ||
         SIInstrInfo::isDS(MI) || SIInstrInfo::isEXP(MI) ||
         SIInstrInfo::isSOPP(MI);
}

bool GCNRecomputeRules::hasThreadsOf(const MachineOperand &Read,
                                     SlotIndex Site) const {
  SlotIndex ReadIdx = C.LIS.getInstructionIndex(*Read.getParent());
  if (!Threads.isSubset(ReadIdx, Site))
    return false;
  return C.TRI.isSGPRReg(C.MRI, Read.getReg()) ||
         readsOnlyActiveThreads(*Read.getParent()) ||
         C.allRanges(Read, [&](const LiveRange &LR, LaneBitmask) {
           return Threads.isSame(Site,
                                 LR.getVNInfoAt(ReadIdx)->def.getBaseIndex());
         });
}

bool GCNRecomputeRules::canSink(const MachineInstr &MI,
                                const MachineInstr &Reader) const {
  if (!dependsOnExec(MI))
    return true;
  SlotIndex From = C.LIS.getInstructionIndex(MI);
  SlotIndex To = C.LIS.getInstructionIndex(Reader);
  if (!readsOnlyActiveThreads(Reader))
    return Threads.isSame(To, From);
  // A constant is right for any thread.
  return Threads.isSubset(To, From) ||
         none_of(MI.explicit_uses(),
                 [](const MachineOperand &MO) { return MO.isReg(); });
}

bool GCNRecomputeRules::needsAllBits(const MachineOperand &MO) const {
  const MachineInstr &MI = *MO.getParent();
  bool IsPerThread =
      is_contained({AMDGPU::V_ADDC_U32_e64, AMDGPU::V_SUBB_U32_e64,
                    AMDGPU::V_SUBBREV_U32_e64, AMDGPU::V_CNDMASK_B32_e64},
                   MI.getOpcode()) &&
      !MO.getSubReg() && &MO == C.TII.getNamedOperand(MI, AMDGPU::OpName::src2);
  return C.TRI.isSGPRReg(C.MRI, MO.getReg()) && !IsPerThread;
}

bool GCNRecomputeRules::isBitwise(const MachineInstr &MI) {
  return is_contained({AMDGPU::S_AND_B32, AMDGPU::S_AND_B64, AMDGPU::S_OR_B32,
                       AMDGPU::S_OR_B64, AMDGPU::S_XOR_B32, AMDGPU::S_XOR_B64,
                       AMDGPU::S_ANDN2_B32, AMDGPU::S_ANDN2_B64,
                       AMDGPU::S_ORN2_B32, AMDGPU::S_ORN2_B64},
                      MI.getOpcode()) &&
         none_of(MI.explicit_operands(), [](const MachineOperand &MO) {
           return MO.isReg() && MO.getSubReg();
         });
}

MachineInstr *GCNRecomputeRules::getExecSaveAbove(MachineInstr &MI) {
  MachineBasicBlock::instr_iterator Begin = MI.getParent()->instr_begin();
  if (MI.getIterator() == Begin)
    return nullptr;
  MachineInstr &Above = *prev_nodbg(MI.getIterator(), Begin);
  const auto &ST = MI.getMF()->getSubtarget<GCNSubtarget>();
  return Above.isFullCopy() && Above.getOperand(0).getReg().isVirtual() &&
                 Above.getOperand(1).getReg() == ST.getRegisterInfo()->getExec()
             ? &Above
             : nullptr;
}

bool GCNRecomputeRules::isMaskedByExec(MachineOperand &MO) const {
  MachineInstr &MI = *MO.getParent();
  const auto &LMC = AMDGPU::LaneMaskConstants::get(C.TII.getSubtarget());
  if (MO.isImplicit() || MO.getSubReg() ||
      !is_contained({LMC.AndOpc, LMC.AndN2Opc}, MI.getOpcode()))
    return false;

  const MachineInstr *Save = getExecSaveAbove(MI);
  auto IsExec = [&](const MachineOperand &Other) {
    return Other.isReg() && !Other.getSubReg() &&
           (Other.getReg() == LMC.ExecReg ||
            (Save && Other.getReg() == Save->getOperand(0).getReg()));
  };
  if (MO.getOperandNo() == 2)
    return IsExec(MI.getOperand(1));
  return MI.getOpcode() == LMC.AndOpc && IsExec(MI.getOperand(2));
}
