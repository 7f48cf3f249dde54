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
#include "llvm/ADT/PostOrderIterator.h"
#include <set>

using namespace llvm;

/// A callee returns with the threads that it got, and the copy of EXEC that
/// starts a branch only claims to write it.
static bool writesExec(const MachineInstr &MI) {
  return any_of(
      MI.isCopy() ? MI.defs() : MI.operands(), [](const MachineOperand &MO) {
        return MO.isReg() && MO.isDef() &&
               is_contained({AMDGPU::EXEC, AMDGPU::EXEC_LO, AMDGPU::EXEC_HI},
                            MO.getReg());
      });
}

GCNActiveThreads::GCNActiveThreads(const GCNRecomputeContext &C) : C(C) {
  Nothing.Kind = Mask::Empty;
  Anything.Bound = &Anything;
  for (const MachineBasicBlock &MBB : C.MF) {
    SlotIndex Start = C.LIS.getMBBStartIdx(&MBB);
    auto EndValue = [&](SlotIndex End) {
      Exec.addSegment(
          {Start, End, Exec.getNextValue(Start, C.LIS.getVNInfoAllocator())});
      Masks.emplace_back().Def = std::exchange(Start, End);
    };
    for (const MachineInstr &MI : MBB)
      if (writesExec(MI))
        EndValue(C.LIS.getInstructionIndex(MI).getRegSlot());
    EndValue(C.LIS.getMBBEndIdx(&MBB));
  }
  // This adds the masks that they are made of.
  for (size_t I = 0; I != Masks.size(); ++I) // NOLINT(modernize-loop-convert)
    describe(Masks[I]);
  findBounds();
}

/// Return the mask that \p Lanes of \p Reg hold at \p Idx.
GCNActiveThreads::Mask *
GCNActiveThreads::getMask(Register Reg, LaneBitmask Lanes, SlotIndex Idx) {
  if (!Reg)
    return &Masks[Exec.getVNInfoAt(Idx)->id];

  const LiveInterval &LI = C.LIS.getInterval(Reg);
  const VNInfo *VNI = LI.getVNInfoAt(Idx);
  bool IsFirst = true;
  for (const LiveInterval::SubRange &SR : LI.subranges()) {
    if ((SR.LaneMask & Lanes).none())
      continue;
    const VNInfo *Part = SR.getVNInfoAt(Idx);
    if (!Part || (!std::exchange(IsFirst, false) && Part->def != VNI->def))
      return &Anything;
    VNI = Part;
  }
  if (!VNI)
    return &Anything;

  Mask *&M = VirtMasks[{VNI, Lanes.getAsInteger()}];
  if (!M) {
    M = &Masks.emplace_back();
    M->Reg = Reg;
    M->Lanes = Lanes;
    M->Def = VNI->def;
  }
  return M;
}

GCNActiveThreads::Mask *GCNActiveThreads::getMask(const MachineOperand &MO,
                                                  SlotIndex Idx) {
  if (MO.isImm() && MO.getImm() == 0)
    return &Nothing;
  if (!MO.isReg() || MO.isUndef())
    return &Anything;
  if (MO.getReg().isVirtual())
    return getMask(MO.getReg(), C.getLanes(MO), Idx);
  return MO.getReg() == C.TRI.getExec() ? getMask({}, {}, Idx) : &Anything;
}

/// Give \p M its kind and its operands, if they are known.
void GCNActiveThreads::describe(Mask &M) {
  auto Set = [&](Mask::KindTy Kind, ArrayRef<Mask *> Operands) {
    M.Kind = Kind;
    M.Operands.assign(Operands);
  };
  const MachineBasicBlock &MBB = *C.LIS.getMBBFromIndex(M.Def);
  if (M.Def.isBlock()) {
    if (MBB.isEntryBlock())
      return;
    M.Kind = Mask::PHI;
    for (const MachineBasicBlock *Pred : MBB.predecessors())
      if (C.DT.isReachableFromEntry(Pred))
        M.Operands.push_back(
            getMask(M.Reg, M.Lanes, C.LIS.getMBBEndIdx(Pred).getPrevSlot()));
    return;
  }

  const MachineInstr &MI = *C.LIS.getInstructionFromIndex(M.Def);
  const auto &LMC = AMDGPU::LaneMaskConstants::get(C.TII.getSubtarget());
  SlotIndex Idx = M.Def.getBaseIndex();
  Mask *Active = getMask({}, {}, Idx);
  auto Get = [&](unsigned OpNo) { return getMask(MI.getOperand(OpNo), Idx); };
  auto Is = [&](auto... Opcodes) {
    return ((MI.getOpcode() == Opcodes) || ...);
  };
  auto Writes = [&](const MachineOperand *MO) {
    if (!MO || !MO->isReg() || !MO->isDef())
      return false;
    return M.Reg ? MO->getReg() == M.Reg && C.getLanes(*MO) == M.Lanes
                 : MO->getReg() == LMC.ExecReg;
  };
  const MachineOperand *Dst = MI.getNumOperands() ? &MI.getOperand(0) : nullptr;

  // A compare or a carry is zero for the threads that are not active.
  if (SIInstrInfo::isVALU(MI, /*AllowLDSDMA=*/false)) {
    if (!M.Reg || Writes(C.TII.getNamedOperand(MI, AMDGPU::OpName::sdst)))
      Set(Mask::Part, Active);
    return;
  }
  if (!M.Reg &&
      (SIInstrInfo::isKillTerminator(MI.getOpcode()) ||
       Is(AMDGPU::SI_DEMOTE_I1, LMC.AndSaveExecOpc, LMC.AndSaveExecTermOpc)))
    return Set(Mask::Part, Active);
  if (!M.Reg && Is(LMC.OrSaveExecOpc))
    return Set(Mask::Union, {Active, Get(1)});
  if (!M.Reg && Is(LMC.AndN2WrExecOpc))
    return Set(Mask::Part, Get(1));
  // A loop's first mask may be a half of a wider zero.
  if (M.Reg && MI.isMoveImmediate() && Get(1) == &Nothing &&
      (M.Lanes & ~C.getLanes(*Dst)).none())
    return Set(Mask::Empty, {});
  if (!Writes(Dst))
    return;

  if (Is(LMC.AndSaveExecOpc, LMC.AndSaveExecTermOpc, LMC.OrSaveExecOpc))
    Set(Mask::Union, Active);
  else if (Is(AMDGPU::COPY, LMC.MovOpc, LMC.MovTermOpc))
    Set(Mask::Union, Get(1));
  else if (Is(LMC.OrOpc, LMC.OrTermOpc))
    Set(Mask::Union, {Get(1), Get(2)});
  else if (Is(LMC.XorOpc, LMC.XorTermOpc))
    Set(Mask::Xor, {Get(1), Get(2)});
  else if (Is(LMC.AndN2Opc, LMC.AndN2TermOpc))
    Set(Mask::AndNot, {Get(1), Get(2)});
  // SILowerControlFlow has the threads first, and then the condition.
  else if (Is(LMC.AndOpc, LMC.AndTermOpc, LMC.AndN2WrExecOpc))
    Set(Mask::Part, Get(1));
}

GCNActiveThreads::Mask *GCNActiveThreads::getCommonBound(Mask *A, Mask *B) {
  while (A && B && A != B) {
    if (A->Order < B->Order)
      std::swap(A, B);
    A = A->Bound;
  }
  return A ? A : B;
}

void GCNActiveThreads::findBounds() {
  SmallVector<unsigned> BlockOrder(C.MF.getNumBlockIDs());
  unsigned Next = 0;
  for (const MachineBasicBlock *MBB :
       ReversePostOrderTraversal<MachineFunction *>(&C.MF))
    BlockOrder[MBB->getNumber()] = ++Next;
  SmallVector<Mask *> Sorted;
  for (Mask &M : Masks)
    if ((M.Order = BlockOrder[C.LIS.getMBBFromIndex(M.Def)->getNumber()]))
      Sorted.push_back(&M);
  stable_sort(Sorted, [](const Mask *A, const Mask *B) {
    return std::tie(A->Order, A->Def) < std::tie(B->Order, B->Def);
  });
  for (auto [I, M] : enumerate(Sorted))
    M->Order = I + 1;

  for (bool Changed = true; std::exchange(Changed, false);) {
    for (Mask *M : Sorted) {
      Mask *Bound = M->Kind == Mask::Unknown ? &Anything : M->Bound;
      for (Mask *Op : drop_end(M->Operands, M->Kind == Mask::AndNot))
        Bound = getCommonBound(Bound, Op->Reg || !Op->Bound ? Op->Bound : Op);
      // Below a PHI, the wave may pass that value again with other threads.
      while (M->Kind == Mask::PHI && Bound && Bound != &Anything &&
             (Bound->Def == M->Def || !C.dominates(Bound->Def, M->Def)))
        Bound = Bound->Bound;
      Changed |= std::exchange(M->Bound, Bound) != Bound;
    }
  }
}

/// Return true if no thread of the bound of \p M is missing from it. Going back
/// from \p M, each of them must always be in one of a group of masks.
bool GCNActiveThreads::isFull(const Mask &M) {
  auto IsLater = [](const Mask *A, const Mask *B) {
    return A->Order > B->Order;
  };
  using Group = SmallVector<const Mask *, 4>;
  std::set<Group> Seen;
  SmallVector<Group> Worklist = {{&M}};
  while (!Worklist.empty()) {
    Group G = Worklist.pop_back_val();
    erase_if(G, [&](const Mask *Member) { return IsLater(M.Bound, Member); });
    sort(G, IsLater);
    G.erase(unique(G), G.end());
    if (G.empty())
      return false;
    // Meeting a group again in a cycle proves it by induction.
    if (G.back() == M.Bound || !Seen.insert(G).second)
      continue;

    const Mask &Last = *G.front();
    if (Last.Kind == Mask::PHI) {
      if (Last.Def == M.Bound->Def)
        return false;
      for (size_t Pred : seq(Last.Operands.size()))
        for (const Mask *&Member : Worklist.emplace_back(G))
          if (Member->Def == Last.Def)
            Member = Member->Operands[Pred];
      continue;
    }

    // What a difference takes away must be in the group. Other masks are left
    // out, which can only lose threads.
    G.erase(G.begin());
    bool IsXor = Last.Kind == Mask::Xor;
    if (Last.Kind == Mask::Union ||
        (IsXor && is_contained(G, Last.Operands[0])) ||
        ((IsXor || Last.Kind == Mask::AndNot) &&
         is_contained(G, Last.Operands[1])))
      append_range(G, Last.Operands);
    Worklist.push_back(std::move(G));
  }
  return true;
}

bool GCNActiveThreads::holds(SlotIndex Later, SlotIndex Earlier,
                             bool NeedsAll) const {
  const Mask *M = &Masks[Exec.getVNInfoAt(Later)->id];
  const Mask *Goal = &Masks[Exec.getVNInfoAt(Earlier)->id];
  for (; M->Order > Goal->Order; M = M->Bound) {
    if (!M->Bound || M->Bound == &Anything)
      return false;
    if (NeedsAll && !M->IsFull)
      M->IsFull = isFull(*M);
    if (NeedsAll && M->IsFull == false)
      return false;
  }
  return M == Goal;
}
