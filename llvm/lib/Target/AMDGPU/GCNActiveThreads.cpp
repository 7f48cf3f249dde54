//===----------------------------------------------------------------------===//
//
// Part of the LLVM Project, under the Apache License v2.0 with LLVM Exceptions.
// See https://llvm.org/LICENSE.txt for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "GCNActiveThreads.h"
#include "AMDGPULaneMaskUtils.h"
#include "GCNRecomputeContext.h"

using namespace llvm;

/// A callee returns with the threads that it got, and the copy of EXEC that
/// starts a branch only claims to write it.
static bool writesExec(const MachineInstr &MI, const SIRegisterInfo &TRI) {
  return any_of(MI.isCopy() ? MI.defs() : MI.operands(),
                [&](const MachineOperand &MO) {
                  return MO.isReg() && MO.isDef() &&
                         TRI.regsOverlap(MO.getReg(), AMDGPU::EXEC);
                });
}

GCNActiveThreads::GCNActiveThreads(const GCNRecomputeContext &C) : C(C) {
  for (const MachineBasicBlock &MBB : C.MF) {
    SlotIndex Start = C.LIS.getMBBStartIdx(&MBB);
    auto EndValue = [&](SlotIndex End) {
      Exec.addSegment(
          {Start, End, Exec.getNextValue(Start, C.LIS.getVNInfoAllocator())});
      Start = End;
    };
    for (const MachineInstr &MI : MBB)
      if (writesExec(MI, C.TRI))
        EndValue(C.LIS.getInstructionIndex(MI).getRegSlot());
    EndValue(C.LIS.getMBBEndIdx(&MBB));
  }
}

/// Add masks such that \p M, which an instruction writes, is in relation \p R
/// to a set of threads if they all are. Return false if none are known.
bool GCNActiveThreads::addSources(Mask M, Relation R,
                                  SmallVectorImpl<Mask> &Sources) const {
  const auto &LMC = AMDGPU::LaneMaskConstants::get(C.TII.getSubtarget());
  const MachineInstr &MI = *C.LIS.getInstructionFromIndex(M.second->def);
  SlotIndex Idx = M.second->def.getBaseIndex();
  auto AddRange = [&](const LiveRange &LR) {
    return Sources.emplace_back(&LR, LR.getVNInfoAt(Idx)).second != nullptr;
  };
  auto Add = [&](unsigned OpNo) {
    const MachineOperand &MO = MI.getOperand(OpNo);
    if (!MO.isReg())
      return MO.isImm() && MO.getImm() == (R == Subset ? 0 : -1);
    if (MO.getReg().isPhysical())
      return MO.getReg() == LMC.ExecReg && AddRange(Exec);
    return !MO.isUndef() && !MO.getSubReg() &&
           AddRange(C.LIS.getInterval(MO.getReg()));
  };
  auto Is = [&](auto... Opcodes) {
    return ((MI.getOpcode() == Opcodes) || ...);
  };

  // A write of a part keeps the other bits.
  if (any_of(MI.defs(), [&](const MachineOperand &MO) {
        return MO.getSubReg() || (MO.getReg() != LMC.ExecReg &&
                                  C.TRI.regsOverlap(MO.getReg(), AMDGPU::EXEC));
      }))
    return false;
  if (Is(AMDGPU::COPY, LMC.MovOpc, LMC.MovTermOpc))
    return Add(1);
  // A join adds the threads that were saved, in its last operand.
  if (Is(LMC.OrOpc, LMC.OrTermOpc))
    return Add(2) && (R == Superset || Add(1));
  if (R == Superset)
    return false;

  if (Is(LMC.XorOpc, LMC.XorTermOpc))
    return Add(1) && Add(2);
  if (Is(LMC.OrSaveExecOpc))
    return AddRange(Exec) && (M.first != &Exec || Add(1));
  // SILowerControlFlow has the threads first, and then the condition.
  if (Is(LMC.AndOpc, LMC.AndTermOpc, LMC.AndN2Opc, LMC.AndN2TermOpc,
         LMC.AndN2WrExecOpc))
    return Add(1);
  // A compare or a carry is zero for the threads that are not active.
  bool IsVectorMask =
      SIInstrInfo::isVALU(MI, /*AllowLDSDMA=*/false) &&
      (M.first == &Exec || C.TII.getNamedOperand(MI, AMDGPU::OpName::sdst));
  return (IsVectorMask || SIInstrInfo::isKillTerminator(MI.getOpcode()) ||
          Is(LMC.AndSaveExecOpc, LMC.AndSaveExecTermOpc,
             AMDGPU::SI_DEMOTE_I1)) &&
         AddRange(Exec);
}

bool GCNActiveThreads::holds(SlotIndex Later, Relation R,
                             SlotIndex Earlier) const {
  const VNInfo *Start = Exec.getVNInfoAt(Later);
  const VNInfo *Goal = Exec.getVNInfoAt(Earlier);
  SmallVector<Mask, 8> Worklist = {{&Exec, Start}};
  SmallPtrSet<const VNInfo *, 16> Visited;

  // Meeting a mask again in a cycle proves the relation by induction.
  auto Visit = [&](Mask M) {
    auto [LR, VNI] = M;
    if (!VNI)
      return false;
    if (VNI == Goal || !Visited.insert(VNI).second)
      return true;
    if (auto It = Known.find({VNI, Goal, R}); It != Known.end())
      return It->second;
    if (!VNI->isPHIDef())
      return addSources(M, R, Worklist);
    // Above the goal, it may bring in threads from one of its earlier rounds.
    if (C.dominates(VNI->def, Goal->def) || !C.dominates(Goal->def, VNI->def))
      return false;
    for (const MachineBasicBlock *Pred :
         C.LIS.getMBBFromIndex(VNI->def)->predecessors())
      Worklist.emplace_back(LR, LR->getVNInfoBefore(C.LIS.getMBBEndIdx(Pred)));
    return true;
  };
  while (!Worklist.empty())
    if (!Visit(Worklist.pop_back_val()))
      return Known[{Start, Goal, R}] = false;
  for (const VNInfo *VNI : Visited)
    Known[{VNI, Goal, R}] = true;
  return true;
}
