//===----------------------------------------------------------------------===//
//
// Part of the LLVM Project, under the Apache License v2.0 with LLVM Exceptions.
// See https://llvm.org/LICENSE.txt for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "GCNRegExcess.h"
#include "GCNRecomputeContext.h"
#include "MCTargetDesc/AMDGPUMCTargetDesc.h"
#include "llvm/CodeGen/MachineLoopInfo.h"

using namespace llvm;

static void
forEachSegment(const LiveInterval &LI, const MachineRegisterInfo &MRI,
               function_ref<void(const LiveRange::Segment &, LaneBitmask)> Fn) {
  if (!LI.hasSubRanges())
    for (const LiveRange::Segment &Seg : LI)
      Fn(Seg, MRI.getMaxLaneMaskForVReg(LI.reg()));
  for (const LiveInterval::SubRange &SR : LI.subranges())
    for (const LiveRange::Segment &Seg : SR)
      Fn(Seg, SR.LaneMask);
}

int GCNRegExcess::countRegs(const uint32_t *Mask) const {
  const TargetRegisterClass &RC =
      isScalar() ? AMDGPU::SGPR_32RegClass : AMDGPU::AV_32RegClass;
  return static_cast<int>(count_if(RC, [&](MCPhysReg Reg) {
    return !MRI.isReserved(Reg) &&
           !(Mask && MachineOperand::clobbersPhysReg(Mask, Reg));
  }));
}

bool GCNRegExcess::counts(Register Reg) const {
  return SIRegisterInfo::isSGPRClass(MRI.getRegClass(Reg)) == isScalar();
}

GCNRegExcess::GCNRegExcess(const GCNRecomputeContext &C, BankKind Bank)
    : MRI(C.MRI), Bank(Bank) {
  // Where lanes come to life or die. A GCNRPTracker would give the same
  // pressure, but needs the set of live registers for each block.
  struct Change {
    SlotIndex Idx;
    Register Reg;
    LaneBitmask Lanes;
  };
  SmallVector<Change, 0> Changes;
  for (unsigned I : seq(MRI.getNumVirtRegs())) {
    Register Reg = Register::index2VirtReg(I);
    if (C.LIS.hasInterval(Reg) && !C.LIS.getInterval(Reg).empty() &&
        counts(Reg))
      forEachSegment(C.LIS.getInterval(Reg), MRI,
                     [&](const LiveRange::Segment &Seg, LaneBitmask Lanes) {
                       Changes.append(
                           {{Seg.start, Reg, Lanes}, {Seg.end, Reg, Lanes}});
                     });
  }
  sort(Changes, [](const Change &A, const Change &B) { return A.Idx < B.Idx; });

  const int Available = countRegs();
  int Worst = 0;
  SmallPtrSet<const MachineLoop *, 8> ShortLoops;
  GCNRegPressure RP;
  SmallVector<LaneBitmask, 0> LiveLanes(MRI.getNumVirtRegs());
  const Change *Next = Changes.begin();
  for (const MachineBasicBlock &MBB : C.MF) {
    for (const MachineInstr &MI :
         instructionsWithoutDebug(MBB.begin(), MBB.end())) {
      SlotIndex Idx = C.LIS.getInstructionIndex(MI).getRegSlot();
      for (; Next != Changes.end() && Next->Idx <= Idx; ++Next) {
        LaneBitmask &Lanes = LiveLanes[Next->Reg.virtRegIndex()];
        LaneBitmask Old = Lanes;
        Lanes = (Old | Next->Lanes) & ~(Old & Next->Lanes);
        RP.inc(Next->Reg, Old, Lanes, MRI);
      }
      MaxPressure = max(MaxPressure, RP);

      int Usable = Available;
      if (MI.isCall())
        for (const MachineOperand &MO : MI.operands())
          if (MO.isRegMask())
            Usable = countRegs(MO.getRegMask());
      unsigned Live =
          isScalar() ? RP.getSGPRNum() : RP.getArchVGPRNum() + RP.getAGPRNum();
      int Excess = static_cast<int>(Live) - Usable;
      Points.push_back({&MBB, Idx, Excess});
      Worst = std::max(Worst, Excess);
      // A call leaves all registers to the rest of its loop.
      if (Excess > 0 && !MI.isCall())
        for (const MachineLoop *Loop = C.Loops.getLoopFor(&MBB); Loop;
             Loop = Loop->getParentLoop())
          ShortLoops.insert(Loop);
    }
  }

  // Leave a function or a loop alone if it may well fit.
  if (!Worst)
    return;
  // Few vector registers need alignment, so their slack grows with the excess.
  int Slack = isScalar() ? MaxSlack : std::min(Worst, MaxSlack);
  findPeaks([&](const Point &P) {
    const MachineLoop *Loop = C.Loops.getLoopFor(P.MBB);
    return P.Excess > 0 || !Loop || ShortLoops.contains(Loop) ? Slack : 0;
  });
}

void GCNRegExcess::setLimit(int Limit) {
  Peaks.clear();
  Tree.clear();
  int Slack = countRegs() - Limit;
  findPeaks([&](const Point &) { return Slack; });
}

/// Find the places at which fewer registers than their slack are free.
void GCNRegExcess::findPeaks(function_ref<int(const Point &)> GetSlack) {
  SmallVector<int, 0> Excesses;
  const Point *First = nullptr;
  for (const Point &P : Points) {
    int Excess = P.Excess + GetSlack(P);
    if (Excess <= 0)
      continue;
    if (!First || First->MBB != P.MBB || &P - First >= InstrsPerPeak) {
      First = &P;
      Peaks.push_back(P.Idx);
      Excesses.push_back(Excess);
    } else if (Excess > Excesses.back()) {
      Peaks.back() = P.Idx;
      Excesses.back() = Excess;
    }
  }
  Tree.resize(2 * PowerOf2Ceil(Peaks.size()));
  for (auto [Peak, Excess] : zip_equal(Peaks, Excesses))
    addBelow(1, Peaks, Peak, Excess);
}

ArrayRef<SlotIndex> GCNRegExcess::getPeaksIn(SlotIndex Start,
                                             SlotIndex End) const {
  return {lower_bound(Peaks, Start), lower_bound(Peaks, End)};
}

static bool overlap(ArrayRef<SlotIndex> A, ArrayRef<SlotIndex> B) {
  return std::max(A.begin(), B.begin()) < std::min(A.end(), B.end());
}

/// Add \p Dwords to the peaks in \p Range that are \p Leaves of node \p N.
void GCNRegExcess::addBelow(unsigned N, ArrayRef<SlotIndex> Leaves,
                            ArrayRef<SlotIndex> Range, int Dwords) {
  if (!overlap(Leaves, Range))
    return;
  if (Range.begin() <= Leaves.begin() && Leaves.end() <= Range.end()) {
    Tree[N].Added += Dwords;
    Tree[N].Worst += Dwords;
    return;
  }
  size_t Half = Leaves.size() / 2;
  unsigned Left = 2 * N, Right = Left + 1;
  addBelow(Left, Leaves.take_front(Half), Range, Dwords);
  addBelow(Right, Leaves.drop_front(Half), Range, Dwords);
  Tree[N].Worst = Tree[N].Added + std::max(Tree[Left].Worst, Tree[Right].Worst);
}

void GCNRegExcess::add(const LiveInterval &LI, int Sign) {
  if (!counts(LI.reg()))
    return;
  forEachSegment(
      LI, MRI, [&](const LiveRange::Segment &Seg, LaneBitmask Lanes) {
        addBelow(
            1, Peaks, getPeaksIn(Seg.start, Seg.end),
            Sign * static_cast<int>(SIRegisterInfo::getNumCoveredRegs(Lanes)));
      });
}

/// \p Above is what the ancestors of node \p N add to the excess.
bool GCNRegExcess::anyShortageBelow(unsigned N, ArrayRef<SlotIndex> Leaves,
                                    ArrayRef<SlotIndex> Range, int Above,
                                    function_ref<bool(SlotIndex)> Pred) const {
  if (!overlap(Leaves, Range) || Above + Tree[N].Worst <= 0)
    return false;
  if (Leaves.size() == 1)
    return Pred(Leaves.front());
  size_t Half = Leaves.size() / 2;
  Above += Tree[N].Added;
  return anyShortageBelow(2 * N, Leaves.take_front(Half), Range, Above, Pred) ||
         anyShortageBelow(2 * N + 1, Leaves.drop_front(Half), Range, Above,
                          Pred);
}

bool GCNRegExcess::anyShortage(const LiveInterval &LI,
                               function_ref<bool(SlotIndex)> Pred) const {
  return any_of(LI, [&](const LiveRange::Segment &Seg) {
    return anyShortageBelow(1, Peaks, getPeaksIn(Seg.start, Seg.end), 0, Pred);
  });
}

bool GCNRegExcess::anyShortage(const LiveInterval &LI) const {
  return anyShortage(LI, [](SlotIndex) { return true; });
}

bool GCNRegExcess::anyShortage(SlotIndex Start, SlotIndex End) const {
  return anyShortageBelow(1, Peaks, getPeaksIn(Start, End), 0,
                          [](SlotIndex) { return true; });
}
