//===----------------------------------------------------------------------===//
//
// Part of the LLVM Project, under the Apache License v2.0 with LLVM Exceptions.
// See https://llvm.org/LICENSE.txt for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "GCNRegExcess.h"
#include "GCNSubtarget.h"
#include "MCTargetDesc/AMDGPUMCTargetDesc.h"
#include "llvm/CodeGen/LiveIntervals.h"
#include "llvm/CodeGen/MachineRegisterInfo.h"

using namespace llvm;

static void forEachRange(const LiveInterval &LI, const MachineRegisterInfo &MRI,
                         function_ref<void(const LiveRange &, int Dwords)> Fn) {
  auto Dwords = [](LaneBitmask Lanes) {
    return static_cast<int>(SIRegisterInfo::getNumCoveredRegs(Lanes));
  };
  if (!LI.hasSubRanges())
    Fn(LI, Dwords(MRI.getMaxLaneMaskForVReg(LI.reg())));
  for (const LiveInterval::SubRange &SR : LI.subranges())
    Fn(SR, Dwords(SR.LaneMask));
}

/// Return the number of registers for values, less those that \p Mask clobbers.
int GCNRegExcess::countRegs(const uint32_t *Mask) const {
  const TargetRegisterClass &RC =
      Bank == Scalar ? AMDGPU::SGPR_32RegClass : AMDGPU::AV_32RegClass;
  return static_cast<int>(count_if(RC, [&](MCPhysReg Reg) {
    return !MRI.isReserved(Reg) &&
           !(Mask && MachineOperand::clobbersPhysReg(Mask, Reg));
  }));
}

bool GCNRegExcess::counts(Register Reg) const {
  return SIRegisterInfo::isSGPRClass(MRI.getRegClass(Reg)) == (Bank == Scalar);
}

GCNRegExcess::GCNRegExcess(const MachineFunction &MF, const LiveIntervals &LIS,
                           BankKind Bank)
    : MRI(MF.getRegInfo()), Bank(Bank) {
  // Where the number of live dwords changes, and by how much.
  SmallVector<std::pair<SlotIndex, int>, 0> Changes;
  int Total = 0;
  for (unsigned I : seq(MRI.getNumVirtRegs())) {
    Register Reg = Register::index2VirtReg(I);
    if (!LIS.hasInterval(Reg) || LIS.getInterval(Reg).empty() || !counts(Reg))
      continue;
    forEachRange(LIS.getInterval(Reg), MRI,
                 [&](const LiveRange &LR, int Dwords) {
                   Total += Dwords;
                   for (const LiveRange::Segment &Seg : LR) {
                     Changes.emplace_back(Seg.start, Dwords);
                     Changes.emplace_back(Seg.end, -Dwords);
                   }
                 });
  }
  // SGPR tuples are aligned and ranges overlap unevenly, so a function that
  // does not fit spills well below the number of registers.
  Available = countRegs();
  Slack = Bank == Scalar ? Available / 5 : 0;
  int Limit = Available - Slack;
  if (Total <= Available && LIS.getRegMaskSlots().empty())
    return;
  sort(Changes, less_first());

  SmallVector<int, 0> Excesses;
  int Live = 0;
  const auto *Change = Changes.begin();
  auto AdvanceTo = [&](SlotIndex Idx) {
    for (; Change != Changes.end() && Change->first <= Idx; ++Change)
      Live += Change->second;
  };
  for (const MachineBasicBlock &MBB : MF) {
    int Covered = InstrsPerPeak;
    for (const MachineInstr &MI :
         instructionsWithoutDebug(MBB.begin(), MBB.end())) {
      SlotIndex Idx = LIS.getInstructionIndex(MI).getRegSlot();
      AdvanceTo(Idx);
      int Excess = Live - Limit;
      if (MI.isCall())
        for (const MachineOperand &MO : MI.operands())
          if (MO.isRegMask())
            Excess = Live - countRegs(MO.getRegMask()) + Slack;

      ++Covered;
      if (Excess <= 0)
        continue;
      if (Covered > InstrsPerPeak) {
        Peaks.push_back({Idx, &MBB});
        Excesses.push_back(Excess);
        Covered = 1;
      } else if (Excess > Excesses.back()) {
        Peaks.back() = {Idx, &MBB};
        Excesses.back() = Excess;
      }
    }
  }

  // Leave a function alone if it may well fit.
  if (none_of(Excesses, [&](int Excess) { return Excess > Slack; })) {
    Peaks.clear();
    return;
  }
  Tree.resize(2 * PowerOf2Ceil(Peaks.size()));
  for (auto [P, Excess] : zip_equal(Peaks, Excesses))
    addBelow(1, Peaks, P, Excess);
}

ArrayRef<GCNRegExcess::Peak> GCNRegExcess::getPeaksIn(SlotIndex Start,
                                                      SlotIndex End) const {
  auto FirstFrom = [&](SlotIndex Idx) {
    return partition_point(Peaks, [&](const Peak &P) { return P.Idx < Idx; });
  };
  return {FirstFrom(Start), FirstFrom(End)};
}

static bool overlap(ArrayRef<GCNRegExcess::Peak> A,
                    ArrayRef<GCNRegExcess::Peak> B) {
  return std::max(A.begin(), B.begin()) < std::min(A.end(), B.end());
}

/// Add \p Dwords to the peaks in \p Range that are \p Leaves of node \p N.
void GCNRegExcess::addBelow(unsigned N, ArrayRef<Peak> Leaves,
                            ArrayRef<Peak> Range, int Dwords) {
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
  forEachRange(LI, MRI, [&](const LiveRange &LR, int Dwords) {
    for (const LiveRange::Segment &Seg : LR)
      addBelow(1, Peaks, getPeaksIn(Seg.start, Seg.end), Sign * Dwords);
  });
}

/// \p Above is what the ancestors of node \p N add to the excess.
bool GCNRegExcess::anyShortageBelow(
    unsigned N, ArrayRef<Peak> Leaves, ArrayRef<Peak> Range, int Above,
    function_ref<bool(const Peak &)> Pred) const {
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
                               function_ref<bool(const Peak &)> Pred) const {
  return any_of(LI, [&](const LiveRange::Segment &Seg) {
    return anyShortageBelow(1, Peaks, getPeaksIn(Seg.start, Seg.end), 0, Pred);
  });
}

bool GCNRegExcess::anyShortage(SlotIndex Start, SlotIndex End) const {
  return anyShortageBelow(1, Peaks, getPeaksIn(Start, End), 0,
                          [](const Peak &) { return true; });
}
