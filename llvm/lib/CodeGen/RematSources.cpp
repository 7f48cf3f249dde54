//===----------------------------------------------------------------------===//
//
// Part of the LLVM Project, under the Apache License v2.0 with LLVM Exceptions.
// See https://llvm.org/LICENSE.txt for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "RematSources.h"
#include "llvm/CodeGen/CalcSpillWeights.h"
#include "llvm/CodeGen/LiveIntervals.h"
#include "llvm/CodeGen/MachineInstrBundle.h"
#include "llvm/CodeGen/MachineRegisterInfo.h"
#include "llvm/CodeGen/TargetInstrInfo.h"
#include "llvm/CodeGen/VirtRegMap.h"

using namespace llvm;

/// The number of copies to look through. This only bounds compile time.
static constexpr unsigned MaxCopyDepth = 4;

namespace {

class SourceFinder {
  const LiveIntervals &LIS;
  const VirtRegMap &VRM;
  const MachineRegisterInfo &MRI;
  const TargetRegisterInfo &TRI;
  const TargetInstrInfo &TII;
  SlotIndex UseIdx;

  bool findInInterval(const LiveInterval &LI, LaneBitmask Lanes, SlotIndex Idx,
                      unsigned Depth);
  bool findInValue(const LiveInterval &LI, const VNInfo *VNI, LaneBitmask Lanes,
                   unsigned Depth);
  bool findThroughCopy(const MachineInstr &Copy, LaneBitmask Lanes,
                       unsigned Depth);
  bool isAvailable(const MachineInstr &MI) const;

  /// The first obstacle is the one in the original program.
  bool fail(RematObstacle::KindTy Kind, const MachineInstr &Def) {
    if (!Obstacle.Def)
      Obstacle = {Kind, &Def};
    return false;
  }

public:
  SmallVector<RematSource, 4> Sources;
  RematObstacle Obstacle;

  SourceFinder(SlotIndex UseIdx, const LiveIntervals &LIS,
               const VirtRegMap &VRM)
      : LIS(LIS), VRM(VRM), MRI(VRM.getRegInfo()), TRI(VRM.getTargetRegInfo()),
        TII(*VRM.getMachineFunction().getSubtarget().getInstrInfo()),
        UseIdx(UseIdx) {}

  /// Append the sources of \p Lanes of \p Reg as read at \p Idx. On failure,
  /// the caller must discard what has been appended.
  bool find(Register Reg, LaneBitmask Lanes, SlotIndex Idx, unsigned Depth);
};

} // end anonymous namespace

bool SourceFinder::find(Register Reg, LaneBitmask Lanes, SlotIndex Idx,
                        unsigned Depth) {
  // The interval of the original register leads straight to the defs, past all
  // split copies and their joins. Those defs may have been erased, though.
  Register Original = VRM.getOriginal(Reg);
  size_t OldSize = Sources.size();
  if (Original != Reg && LIS.hasInterval(Original) &&
      findInInterval(LIS.getInterval(Original), Lanes, Idx, Depth))
    return true;
  Sources.truncate(OldSize);
  return LIS.hasInterval(Reg) &&
         findInInterval(LIS.getInterval(Reg), Lanes, Idx, Depth);
}

bool SourceFinder::findInInterval(const LiveInterval &LI, LaneBitmask Lanes,
                                  SlotIndex Idx, unsigned Depth) {
  if (!LI.hasSubRanges())
    return findInValue(LI, LI.getVNInfoAt(Idx), Lanes, Depth);

  for (const LiveInterval::SubRange &SR : LI.subranges()) {
    LaneBitmask Common = SR.LaneMask & Lanes;
    if (Common.any() && !findInValue(LI, SR.getVNInfoAt(Idx), Common, Depth))
      return false;
    Lanes &= ~Common;
  }
  return Lanes.none();
}

bool SourceFinder::findInValue(const LiveInterval &LI, const VNInfo *VNI,
                               LaneBitmask Lanes, unsigned Depth) {
  if (!VNI || VNI->isPHIDef())
    return false;
  const MachineInstr *Head = LIS.getInstructionFromIndex(VNI->def);
  if (!Head)
    return false;

  // The def may name any sibling by now, or the dummy of a dead remat.
  Register Original = VRM.getOriginal(LI.reg());
  for (const MachineOperand &Def : const_mi_bundle_ops(*Head)) {
    if (!Def.isReg() || !Def.isDef() || !Def.getReg().isVirtual() ||
        VRM.getOriginal(Def.getReg()) != Original)
      continue;
    LaneBitmask Common = Lanes & TRI.getSubRegIndexLaneMask(Def.getSubReg());
    if (Common.none())
      continue;
    Lanes &= ~Common;

    // SplitKit's are the only bundles that are known to write no lane twice.
    const MachineInstr &MI = *Def.getParent();
    if (MI.isCopy() && Def.getOperandNo() == 0 &&
        (!MI.isBundled() || MI.getFlag(MachineInstr::LRSplit))) {
      if (!findThroughCopy(MI, Common, Depth))
        return false;
    } else if (!isRematSource(MI)) {
      return fail(RematObstacle::NotRematerializable, MI);
    } else if (!isAvailable(MI)) {
      return fail(RematObstacle::OperandUnavailable, MI);
    } else {
      Sources.push_back({&MI, Def.getSubReg(), Common});
    }
  }
  return Lanes.none();
}

bool SourceFinder::findThroughCopy(const MachineInstr &Copy, LaneBitmask Lanes,
                                   unsigned Depth) {
  const MachineOperand &Dst = Copy.getOperand(0);
  const MachineOperand &Src = Copy.getOperand(1);
  if (Depth == MaxCopyDepth || !Src.getReg().isVirtual() || Src.isUndef())
    return fail(RematObstacle::NotRematerializable, Copy);

  unsigned DstIdx = Dst.getSubReg(), SrcIdx = Src.getSubReg();
  auto MoveLanes = [&](LaneBitmask Mask, unsigned From, unsigned To) {
    return TRI.composeSubRegIndexLaneMask(
        To, TRI.reverseComposeSubRegIndexLaneMask(From, Mask));
  };
  size_t First = Sources.size();
  if (!find(Src.getReg(), MoveLanes(Lanes, DstIdx, SrcIdx),
            LIS.getInstructionIndex(Copy), Depth + 1))
    return false;

  if (DstIdx == SrcIdx && MRI.getMaxLaneMaskForVReg(Dst.getReg()) ==
                              MRI.getMaxLaneMaskForVReg(Src.getReg()))
    return true;

  // The lanes change places, so a result only has a place in the destination
  // if all of it is copied.
  for (RematSource &Source : drop_begin(Sources, First)) {
    std::optional<unsigned> Copied =
        getRelativeSubReg(TRI, SrcIdx, Source.SubReg);
    if (!Copied)
      return fail(RematObstacle::NotRematerializable, Copy);
    Source.SubReg = TRI.composeSubRegIndices(DstIdx, *Copied);
    Source.Lanes = MoveLanes(Source.Lanes, SrcIdx, DstIdx);
  }
  return true;
}

bool SourceFinder::isAvailable(const MachineInstr &MI) const {
  return !mayReadLaterRound(MI, *LIS.getMBBFromIndex(UseIdx)) &&
         VirtRegAuxInfo::allUsesAvailableAt(&MI, UseIdx, LIS, MRI, TII,
                                            /*IgnoreDefs=*/true);
}

/// One def usually spans several subranges.
static SmallVector<RematSource, 4> merge(ArrayRef<RematSource> Sources) {
  SmallVector<RematSource, 4> Merged;
  for (const RematSource &Source : Sources) {
    auto *Same = find_if(Merged, [&](const RematSource &Other) {
      return Other.MI == Source.MI && Other.SubReg == Source.SubReg;
    });
    if (Same == Merged.end())
      Merged.push_back(Source);
    else
      Same->Lanes |= Source.Lanes;
  }
  return Merged;
}

SmallVector<RematSource, 4>
llvm::findRematSources(Register Reg, LaneBitmask Lanes, SlotIndex UseIdx,
                       const LiveIntervals &LIS, const VirtRegMap &VRM,
                       RematObstacle *Obstacle) {
  SourceFinder Finder(UseIdx, LIS, VRM);
  if (Finder.find(Reg, Lanes, UseIdx.getBaseIndex(), 0))
    return merge(Finder.Sources);
  if (Obstacle)
    *Obstacle = Finder.Obstacle;
  return {};
}

SmallVector<RematSource, 4> llvm::findSomeRematSources(const LiveInterval &LI,
                                                       LaneBitmask Lanes,
                                                       SlotIndex UseIdx,
                                                       const LiveIntervals &LIS,
                                                       const VirtRegMap &VRM) {
  SmallVector<RematSource, 4> Sources;
  for (const LiveInterval::SubRange &SR : LI.subranges())
    if (LaneBitmask Common = SR.LaneMask & Lanes; Common.any())
      append_range(Sources,
                   findRematSources(LI.reg(), Common, UseIdx, LIS, VRM));
  return merge(Sources);
}
