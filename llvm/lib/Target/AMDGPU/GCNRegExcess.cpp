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
    if (!C.LIS.hasInterval(Reg) || C.LIS.getInterval(Reg).empty() ||
        !counts(Reg))
      continue;
    auto Add = [&](const LiveRange &LR, LaneBitmask Lanes) {
      for (const LiveRange::Segment &Seg : LR)
        Changes.append({{Seg.start, Reg, Lanes}, {Seg.end, Reg, Lanes}});
    };
    const LiveInterval &LI = C.LIS.getInterval(Reg);
    if (!LI.hasSubRanges())
      Add(LI, MRI.getMaxLaneMaskForVReg(Reg));
    for (const LiveInterval::SubRange &SR : LI.subranges())
      Add(SR, SR.LaneMask);
  }
  sort(Changes, [](const Change &A, const Change &B) { return A.Idx < B.Idx; });

  const int Available = countRegs();
  int Worst = 0;
  unsigned MostLive = 0;
  SmallPtrSet<const MachineLoop *, 8> ShortLoops;
  GCNRegPressure RP;
  SmallVector<LaneBitmask, 0> LiveLanes(MRI.getNumVirtRegs());
  const Change *Next = Changes.begin();
  for (const MachineBasicBlock &MBB : C.MF) {
    for (const MachineInstr &MI :
         instructionsWithoutDebug(MBB.begin(), MBB.end())) {
      // Such a result needs its registers while the operands have theirs.
      bool IsEarly =
          any_of(MI.defs(), std::mem_fn(&MachineOperand::isEarlyClobber));
      SlotIndex Idx = C.LIS.getInstructionIndex(MI).getRegSlot(IsEarly);
      for (; Next != Changes.end() && Next->Idx <= Idx; ++Next) {
        LaneBitmask &Lanes = LiveLanes[Next->Reg.virtRegIndex()];
        LaneBitmask Old = Lanes;
        Lanes = (Old | Next->Lanes) & ~(Old & Next->Lanes);
        RP.inc(Next->Reg, Old, Lanes, MRI);
      }

      int Usable = Available;
      if (MI.isCall())
        for (const MachineOperand &MO : MI.operands())
          if (MO.isRegMask())
            Usable = countRegs(MO.getRegMask());
      unsigned Live =
          isScalar() ? RP.getSGPRNum() : RP.getArchVGPRNum() + RP.getAGPRNum();
      if ((MostLive = std::max(MostLive, Live)) == Live)
        MaxPressure = RP;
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
  Slack = isScalar() ? MaxSlack : std::min(Worst, MaxSlack);
  findPeaks([&](const Point &P) {
    const MachineLoop *Loop = C.Loops.getLoopFor(P.MBB);
    return P.Excess > 0 || !Loop || ShortLoops.contains(Loop) ? Slack : 0;
  });
}

void GCNRegExcess::setLimit(int Limit) {
  Peaks.clear();
  Excesses.clear();
  Slack = 0;
  findPeaks([Missing = countRegs() - Limit](const Point &) { return Missing; });
}

/// Find the places at which fewer registers than their slack are free.
void GCNRegExcess::findPeaks(function_ref<int(const Point &)> GetSlack) {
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
  Short = BitVector(Peaks.size(), true);
}

std::pair<unsigned, unsigned> GCNRegExcess::getPeaks(SlotIndex Start,
                                                     SlotIndex End) const {
  const SlotIndex *First = lower_bound(Peaks, Start);
  return {First - Peaks.begin(),
          std::lower_bound(First, Peaks.end(), End) - Peaks.begin()};
}

BitVector GCNRegExcess::getPeaks(const LiveRange &LR) const {
  BitVector Result(Peaks.size());
  for (const LiveRange::Segment &Seg : LR) {
    auto [First, End] = getPeaks(Seg.start, Seg.end);
    Result.set(First, End);
  }
  return Result;
}

bool GCNRegExcess::anyShortage(SlotIndex Start, SlotIndex End) const {
  auto [First, Last] = getPeaks(Start, End);
  return Short.find_first_in(First, Last) != -1;
}

bool GCNRegExcess::anyShortage(const LiveRange &LR) const {
  return any_of(LR, [&](const LiveRange::Segment &Seg) {
    return anyShortage(Seg.start, Seg.end);
  });
}

int GCNRegExcess::getWorst(const BitVector &Where) const {
  int Worst = 0;
  for (unsigned I : Where.set_bits())
    Worst = std::max(Worst, Excesses[I]);
  return Worst;
}

void GCNRegExcess::add(const BitVector &Where, int Dwords) {
  for (unsigned I : Where.set_bits())
    Short[I] = (Excesses[I] += Dwords) > 0;
}

void GCNRegExcess::remove(const LiveInterval &LI, const BitVector &Where) {
  auto Remove = [&](const LiveRange &LR, LaneBitmask Lanes) {
    add(getPeaks(LR) &= Where,
        -static_cast<int>(SIRegisterInfo::getNumCoveredRegs(Lanes)));
  };
  if (!LI.hasSubRanges())
    Remove(LI, MRI.getMaxLaneMaskForVReg(LI.reg()));
  for (const LiveInterval::SubRange &SR : LI.subranges())
    Remove(SR, SR.LaneMask);
}
