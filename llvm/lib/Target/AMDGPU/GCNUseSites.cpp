//===----------------------------------------------------------------------===//
//
// Part of the LLVM Project, under the Apache License v2.0 with LLVM Exceptions.
// See https://llvm.org/LICENSE.txt for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "GCNUseSites.h"
#include "GCNExpression.h"
#include "GCNPreloadedArgs.h"
#include "GCNRecomputeCost.h"
#include "GCNRegExcess.h"
#include "llvm/CodeGen/MachineDominators.h"
#include "llvm/CodeGen/MachineLoopInfo.h"

using namespace llvm;

GCNUseSites::GCNUseSites(const GCNRecomputeContext &C,
                         const GCNRegExcess &Excess,
                         const GCNRecomputeCost &Cost)
    : C(C), Excess(Excess), Cost(Cost) {
  for (const MachineBasicBlock &MBB : C.MF) {
    if (!Excess.anyShortage(C.LIS.getMBBStartIdx(&MBB),
                            C.LIS.getMBBEndIdx(&MBB)))
      continue;
    for (const MachineLoop *Loop = C.Loops.getLoopFor(&MBB); Loop;
         Loop = Loop->getParentLoop())
      TightLoops.insert(Loop);
  }
}

SlotIndex GCNUseSites::getIndex(const MachineOperand &MO) const {
  return C.LIS.getInstructionIndex(*MO.getParent());
}

SlotIndex GCNUseSites::getIndex(const GCNUseSite &S) const {
  return S.Pos == S.MBB->end() ? C.LIS.getMBBEndIdx(S.MBB).getPrevSlot()
                               : C.LIS.getInstructionIndex(*S.Pos);
}

bool GCNUseSites::isNear(SlotIndex From, SlotIndex To) const {
  return From <= To &&
         (From.getApproxInstrDistance(To) <= GCNRegExcess::InstrsPerPeak ||
          !Excess.anyShortage(From, To));
}

/// Return the place to compute a value for the single reader \p MI.
GCNUseSite GCNUseSites::getSiteFor(MachineInstr &MI,
                                   const MachineBasicBlock *DefMBB) const {
  // A loop with room to spare gets the value before it starts.
  MachineBasicBlock *MBB = MI.getParent();
  for (const MachineLoop *Loop = C.Loops.getLoopFor(MBB);
       Loop && !TightLoops.contains(Loop) && !Loop->contains(DefMBB) &&
       Loop->getLoopPreheader();
       Loop = Loop->getParentLoop())
    MBB = Loop->getLoopPreheader();
  if (MBB == MI.getParent() && !MI.isTerminator())
    return {MBB, MI, {}};
  return {MBB, MBB->getFirstTerminator(), {}};
}

/// Move \p S up to where SCC is free, which a scalar step may write.
void GCNUseSites::moveUpForScalars(GCNUseSite &S) const {
  // The start of a branch has to stay together to become one instruction.
  if (S.Pos != S.MBB->end())
    if (MachineInstr *Save = GCNRecomputeRules::getExecSaveAbove(*S.Pos))
      S.Pos = Save;

  while (const VNInfo *VNI = C.getSCCRange().getVNInfoAt(getIndex(S))) {
    MachineInstr *Def = C.LIS.getInstructionFromIndex(VNI->def);
    if (!Def || Def->getParent() != S.MBB || Def->isTerminator() ||
        getIndex(S) < VNI->def)
      return;
    S.Pos = Def;
  }
}

/// Let \p S stand in for the later site \p Next too, if that costs little.
bool GCNUseSites::tryShare(GCNUseSite &S, const GCNUseSite &Next) const {
  MachineBasicBlock *MBB = C.DT.findNearestCommonDominator(S.MBB, Next.MBB);
  const MachineLoop *Loop = C.Loops.getLoopFor(MBB);
  if (Loop != C.Loops.getLoopFor(S.MBB) ||
      Loop != C.Loops.getLoopFor(Next.MBB) ||
      !isNear(std::min(getIndex(*S.Reads.back()), getIndex(Next)),
              getIndex(Next)) ||
      getIndex(Next) < getIndex(S))
    return false;
  if (MBB == S.MBB)
    return true;

  GCNUseSite Above{MBB, MBB->getFirstTerminator(), {}};
  if (!isNear(getIndex(Above), getIndex(S)) ||
      Cost.getFrequency(*MBB) >
          Cost.getFrequency(*S.MBB) + Cost.getFrequency(*Next.MBB))
    return false;
  S.MBB = MBB;
  S.Pos = Above.Pos;
  return true;
}

SmallVector<GCNUseSite, 4> GCNUseSites::choose(const LiveInterval &LI) const {
  SmallVector<MachineOperand *, 8> Reads;
  for (MachineOperand &MO : C.MRI.use_nodbg_operands(LI.reg()))
    if (MO.readsReg() && LI.liveAt(getIndex(MO)) &&
        C.DT.isReachableFromEntry(MO.getParent()->getParent()))
      Reads.push_back(&MO);
  stable_sort(Reads, [&](const MachineOperand *A, const MachineOperand *B) {
    return getIndex(*A) < getIndex(*B);
  });
  const MachineInstr *OnlyDef = C.MRI.getUniqueVRegDef(LI.reg());
  bool IsLoaded = OnlyDef && GCNExpression::isLoad(*OnlyDef);
  // An argument stays preloaded for the start of the kernel.
  bool IsPreloaded = OnlyDef && copiesPreloadedArg(*OnlyDef);

  SmallVector<GCNUseSite, 4> Sites;
  const VNInfo *Value = nullptr;
  // How far the register keeps that value, and the sites of other values.
  SlotIndex KeptUntil;
  size_t NumOthers = 0;
  for (MachineOperand *MO : Reads) {
    if (const VNInfo *VNI = LI.getVNInfoAt(getIndex(*MO)); VNI != Value) {
      Value = VNI;
      KeptUntil = VNI->def;
      NumOthers = Sites.size();
    }
    const MachineBasicBlock *DefMBB = C.LIS.getMBBFromIndex(Value->def);
    GCNUseSite Next =
        getSiteFor(*getBundleStart(MO->getParent()->getIterator()), DefMBB);
    const MachineLoop *Loop = C.Loops.getLoopFor(Next.MBB);
    SlotIndex To = getIndex(Next), From = std::min(KeptUntil, To);
    // A load is wide enough to matter across even a few instructions.
    bool StaysWithDef =
        Sites.size() == NumOthers && (!Loop || Loop->contains(DefMBB)) &&
        Value->def <= To &&
        (IsLoaded ? !Excess.anyShortage(From, To) : isNear(From, To));
    if (StaysWithDef || (IsPreloaded && Next.MBB == DefMBB)) {
      KeptUntil = getIndex(*MO);
      continue;
    }
    if (Sites.size() == NumOthers || !tryShare(Sites.back(), Next))
      Sites.push_back(Next);
    Sites.back().Reads.push_back(MO);
  }
  if (Excess.isScalar())
    for (GCNUseSite &S : Sites)
      moveUpForScalars(S);

  auto IsRelieved = [&](SlotIndex Peak) {
    return none_of(Sites, [&](const GCNUseSite &S) {
      return getIndex(S) <= Peak && Peak < getIndex(*S.Reads.back());
    });
  };
  if (!Excess.anyShortage(LI, IsRelieved))
    Sites.clear();
  return Sites;
}
