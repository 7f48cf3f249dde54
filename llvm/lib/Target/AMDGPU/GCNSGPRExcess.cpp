//===----------------------------------------------------------------------===//
//
// Part of the LLVM Project, under the Apache License v2.0 with LLVM Exceptions.
// See https://llvm.org/LICENSE.txt for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "GCNSGPRExcess.h"
#include "GCNSubtarget.h"
#include "MCTargetDesc/AMDGPUMCTargetDesc.h"
#include "llvm/CodeGen/LiveIntervals.h"
#include "llvm/CodeGen/MachineRegisterInfo.h"

using namespace llvm;

/// The number of instructions that share a peak.
static constexpr unsigned InstrsPerPeak = 16;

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

/// Return the number of SGPRs for values, less those that \p Mask clobbers.
static int countSGPRs(const MachineRegisterInfo &MRI,
                      const uint32_t *Mask = nullptr) {
  return static_cast<int>(count_if(AMDGPU::SGPR_32RegClass, [&](MCPhysReg Reg) {
    return !MRI.isReserved(Reg) &&
           !(Mask && MachineOperand::clobbersPhysReg(Mask, Reg));
  }));
}

GCNSGPRExcess::GCNSGPRExcess(const MachineFunction &MF,
                             const LiveIntervals &LIS)
    : MRI(MF.getRegInfo()) {
  // Where the number of live dwords changes, and by how much.
  SmallVector<std::pair<SlotIndex, int>, 0> Changes;
  int Total = 0;
  for (unsigned I : seq(MRI.getNumVirtRegs())) {
    Register Reg = Register::index2VirtReg(I);
    if (!LIS.hasInterval(Reg) ||
        !SIRegisterInfo::isSGPRClass(MRI.getRegClass(Reg)))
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
  // Tuples are aligned and ranges overlap unevenly, so a function that does not
  // fit spills well below the number of registers.
  Available = countSGPRs(MRI);
  int Slack = Available / 5;
  int Limit = Available - Slack;
  if (Total <= Available && LIS.getRegMaskSlots().empty())
    return;
  sort(Changes, less_first());

  int Live = 0;
  const auto *Change = Changes.begin();
  auto AdvanceTo = [&](SlotIndex Idx) {
    for (; Change != Changes.end() && Change->first <= Idx; ++Change)
      Live += Change->second;
  };
  for (const MachineBasicBlock &MBB : MF) {
    unsigned Covered = InstrsPerPeak;
    for (const MachineInstr &MI :
         instructionsWithoutDebug(MBB.begin(), MBB.end())) {
      SlotIndex Idx = LIS.getInstructionIndex(MI).getRegSlot();
      AdvanceTo(Idx);
      int Excess = Live - Limit;
      if (MI.isCall())
        for (const MachineOperand &MO : MI.operands())
          if (MO.isRegMask())
            Excess = Live - countSGPRs(MRI, MO.getRegMask()) + Slack;

      ++Covered;
      if (Excess <= 0)
        continue;
      if (Covered > InstrsPerPeak) {
        Peaks.push_back({Idx, &MBB, Excess});
        Covered = 1;
      } else if (Excess > Peaks.back().Excess) {
        Peaks.back() = {Idx, &MBB, Excess};
      }
    }
  }

  // Leave a function alone if it may well fit.
  if (none_of(Peaks, [&](const Peak &P) { return P.Excess > Slack; }))
    Peaks.clear();
}

void GCNSGPRExcess::forEachPeak(const LiveInterval &LI,
                                function_ref<void(Peak &, int)> Fn) {
  forEachRange(LI, MRI, [&](const LiveRange &LR, int Dwords) {
    for (const LiveRange::Segment &Seg : LR)
      for (Peak *P = partition_point(
               Peaks, [&](const Peak &P) { return P.Idx < Seg.start; });
           P != Peaks.end() && P->Idx < Seg.end; ++P)
        Fn(*P, Dwords);
  });
}

void GCNSGPRExcess::add(const LiveInterval &LI) {
  forEachPeak(LI, [](Peak &P, int Dwords) { P.Excess += Dwords; });
}

void GCNSGPRExcess::remove(const LiveInterval &LI) {
  forEachPeak(LI, [](Peak &P, int Dwords) { P.Excess -= Dwords; });
}
