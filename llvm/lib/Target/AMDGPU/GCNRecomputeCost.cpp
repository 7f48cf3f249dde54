//===----------------------------------------------------------------------===//
//
// Part of the LLVM Project, under the Apache License v2.0 with LLVM Exceptions.
// See https://llvm.org/LICENSE.txt for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "GCNRecomputeCost.h"
#include "GCNExpression.h"
#include "GCNRegExcess.h"
#include "GCNSubtarget.h"
#include "MCTargetDesc/AMDGPUMCTargetDesc.h"
#include "SIMachineFunctionInfo.h"
#include "llvm/CodeGen/LiveIntervals.h"
#include "llvm/CodeGen/MachineBranchProbabilityInfo.h"
#include "llvm/CodeGen/TargetSchedule.h"

using namespace llvm;

/// The scheduling model's latency for vector memory is that of the second
/// cache, about 320 cycles. A spill is found in the first, in about 128.
static constexpr double ScratchShare = 128.0 / 320;

GCNRecomputeCost::GCNRecomputeCost(const GCNRecomputeContext &C)
    : C(C), ST(C.TII.getSubtarget()) {
  MBFI.calculate(C.MF, MachineBranchProbabilityInfo(), C.Loops);
  // Before gfx12, scalar loads share their counter with LDS. They return out
  // of order, so a wait for one is a wait for all.
  if (!ST.hasExtendedWaitCounts())
    for (const MachineBasicBlock &MBB : C.MF)
      findLDSReads(MBB);
}

double GCNRecomputeCost::getLatency(unsigned Opcode) const {
  return C.TII.getSchedModel().computeInstrLatency(Opcode);
}

/// Return the occupancy of a function that is short of SGPRs. That of the
/// scheduler is as if every live value had got a register.
unsigned GCNRecomputeCost::getNumWaves() const {
  if (NumWaves)
    return NumWaves;
  const SIMachineFunctionInfo &Info = *C.MF.getInfo<SIMachineFunctionInfo>();
  GCNRegExcess Vectors(C.MF, C.LIS, GCNRegExcess::Vector);
  unsigned VGPRs =
      std::min(Vectors.getMaxPressure().getVGPRNum(ST.hasGFX90AInsts()),
               ST.getMaxNumVGPRs(C.MF));
  unsigned Waves = ST.computeOccupancy(C.MF.getFunction(), Info.getLDSSize(),
                                       ST.getMaxNumSGPRs(C.MF), VGPRs)
                       .second;
  return NumWaves = std::clamp(Waves, 1U, Info.getMaxWavesPerEU());
}

unsigned GCNRecomputeCost::getLoadDelay(const GCNSubtarget &ST) {
  // The model says 20 cycles. Measured hits take about 48 before gfx10, where
  // an instruction issues in four, and 35 to 40 from then on.
  return ST.getGeneration() < AMDGPUSubtarget::GFX10 ? 48 / 4 : 35;
}

void GCNRecomputeCost::findLDSReads(const MachineBasicBlock &MBB) {
  // They return in order, so all have arrived once the last one is used.
  Register Last;
  unsigned Dwords = 0;
  for (const MachineInstr &MI :
       instructionsWithoutDebug(MBB.begin(), MBB.end())) {
    unsigned Before = Dwords;
    if (Dwords && (MI.isCall() || MI.readsRegister(Last, &C.TRI)))
      Dwords = 0;
    if (SIInstrInfo::isDS(MI) && MI.getNumExplicitDefs()) {
      Last = MI.getOperand(0).getReg();
      Dwords += divideCeil(C.TII.getOpSize(MI, 0), 4);
    }
    // The wait for a read comes above its reader, and above a load for that.
    SlotIndex Idx = C.LIS.getInstructionIndex(MI);
    if (Dwords != Before)
      LDSReads.emplace_back(Dwords ? Idx.getRegSlot() : Idx, Dwords);
  }
  if (Dwords)
    LDSReads.emplace_back(C.LIS.getMBBEndIdx(&MBB), 0);
}

double GCNRecomputeCost::getStepCost(const MachineInstr &Step,
                                     const MachineBasicBlock &MBB,
                                     SlotIndex Idx) const {
  double Issue = getLatency(AMDGPU::S_ADD_U32);
  // This takes s_getpc and two additions.
  if (GCNRecomputeRules::isPCRelative(Step))
    return getFrequency(MBB) * 3 * Issue;
  if (!GCNExpression::isLoad(Step))
    return getFrequency(MBB) * C.TII.getSchedModel().computeInstrLatency(&Step);

  double Slot = getLatency(AMDGPU::V_READLANE_B32);
  double Cycles = Issue + Slot * getLoadDelay(ST) / getNumWaves();
  // Code reads LDS ahead of time because other waves do not hide that wait. A
  // SIMD's share of LDS delivers a dword for each thread in two issue slots.
  const auto *Next =
      partition_point(LDSReads, [&](const auto &R) { return R.first <= Idx; });
  if (unsigned Dwords = Next == LDSReads.begin() ? 0 : std::prev(Next)->second)
    Cycles += Slot * (getLoadDelay(ST) + 2 * Dwords);
  return getFrequency(MBB) * Cycles;
}

double GCNRecomputeCost::getAccessCost(Register Reg, LaneBitmask Lanes,
                                       const MachineBasicBlock &MBB,
                                       bool IsReload) const {
  unsigned Dwords = SIRegisterInfo::getNumCoveredRegs(Lanes);
  if (!C.TRI.isSGPRReg(C.MRI, Reg)) {
    // A function that spills has used up its budget.
    unsigned Waves = ST.getOccupancyWithNumVGPRs(
        ST.getMaxNumVGPRs(C.MF),
        C.MF.getInfo<SIMachineFunctionInfo>()->getDynamicVGPRBlockSize());
    // A flat scratch instruction takes up to four dwords.
    unsigned Accesses = divideCeil(Dwords, ST.hasFlatScratchEnabled() ? 4 : 1);
    return getFrequency(MBB) * Accesses * ScratchShare *
           getLatency(AMDGPU::SCRATCH_LOAD_DWORD) / Waves;
  }

  // Before gfx10, most readers of an SGPR that the VALU has written need two to
  // five wait states. Later models have that in their latency.
  bool HasHazard = IsReload && ST.getGeneration() < AMDGPUSubtarget::GFX10;
  return getFrequency(MBB) * (Dwords + (HasHazard ? 2 : 0)) *
         getLatency(AMDGPU::V_READLANE_B32);
}

double GCNRecomputeCost::getFunctionCost() const {
  double Instrs = 0;
  for (const MachineBasicBlock &MBB : C.MF)
    Instrs += getFrequency(MBB) *
              static_cast<double>(count_if(MBB, [](const MachineInstr &MI) {
                return !MI.isTransient();
              }));
  return Instrs * getLatency(AMDGPU::V_MOV_B32_e32);
}
