//===----------------------------------------------------------------------===//
//
// Part of the LLVM Project, under the Apache License v2.0 with LLVM Exceptions.
// See https://llvm.org/LICENSE.txt for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "LaneSpiller.h"
#include "RematSources.h"
#include "llvm/CodeGen/LiveIntervals.h"
#include "llvm/CodeGen/MachineInstrBundle.h"
#include "llvm/CodeGen/TargetInstrInfo.h"
#include "llvm/CodeGen/VirtRegMap.h"
#include "llvm/Support/Debug.h"

using namespace llvm;

#define DEBUG_TYPE "regalloc"

LaneSpiller::LaneSpiller(Register Original, LiveIntervals &LIS, VirtRegMap &VRM,
                         LiveRangeEdit::Delegate *Delegate)
    : LIS(LIS), VRM(VRM), MRI(VRM.getRegInfo()),
      TII(*VRM.getMachineFunction().getSubtarget().getInstrInfo()),
      TRI(TII.getRegisterInfo()), TheDelegate(Delegate),
      Slicer(VRM.getMachineFunction(), LIS, &VRM, Delegate),
      OrigLI(LIS.getInterval(Original)),
      HasSlices(TII.enableRematSlices() && OrigLI.hasSubRanges() &&
                TII.getSpillSlice(MRI.getRegClass(Original), 0)) {}

Register LaneSpiller::getCopyPartner(const MachineInstr &MI,
                                     Register Reg) const {
  std::optional<DestSourcePair> Copy = TII.isCopyInstr(MI);
  if (!Copy ||
      (MI.isBundled() && !(HasSlices && LiveRangeEdit::getSplitCopyDest(MI))))
    return Register();
  const MachineOperand &Dst = *Copy->Destination, &Src = *Copy->Source;
  Register Other = Dst.getReg() == Reg ? Src.getReg() : Dst.getReg();
  if (Dst.getSubReg() != Src.getSubReg() || !Other.isVirtual() ||
      (Dst.getReg() != Reg && Src.getReg() != Reg) ||
      (HasSlices &&
       (MI.getNumOperands() != 2 ||
        MRI.getMaxLaneMaskForVReg(Other) != MRI.getMaxLaneMaskForVReg(Reg))))
    return Register();
  return Other;
}

/// Plan to access \p Lanes of the slot from \p Reg, and no more than \p
/// Allowed.
RematPieces LaneSpiller::planAccess(Register Reg, LaneBitmask Lanes,
                                    LaneBitmask Allowed) const {
  const TargetRegisterClass *RC = MRI.getRegClass(Reg);
  RematSource Source{nullptr, 0, Lanes, Slot, Allowed};
  if (Lanes.any() && HasSlices)
    return RematPlanner(TII, RC).cover(Source);
  if (Lanes.any() && (RC->getLaneMask() & ~Allowed).none())
    return {RematPiece{Source, 0, {}}};
  return {};
}

LaneBitmask LaneSpiller::getLiveLanes(Register Reg, SlotIndex Idx) const {
  return LIS.getInterval(Reg).getLiveLanesAt(Idx) &
         MRI.getMaxLaneMaskForVReg(Reg);
}

/// If \p MI copies \p Reg to a sibling that can be loaded directly, return it.
Register LaneSpiller::getSiblingDest(const MachineInstr &MI,
                                     Register Reg) const {
  Register Dst = LiveRangeEdit::getSplitCopyDest(MI);
  return Dst && Dst != Reg && VRM.getOriginal(Dst) == OrigLI.reg() ? Dst
                                                                   : Register();
}

//===----------------------------------------------------------------------===//
//                                  Reloads
//===----------------------------------------------------------------------===//

LaneBitmask LaneSpiller::getLanesToReload(const MachineInstr &MI,
                                          Register Reg) const {
  LaneBitmask Lanes;
  for (const MachineOperand &MO : const_mi_bundle_ops(MI)) {
    if (!MO.isReg() || MO.getReg() != Reg || !MO.readsReg())
      continue;
    // The header of a bundle claims to write the lanes that pass through it.
    if (MO.isUse() || MI.isBundled())
      Lanes |= TRI.getSubRegIndexLaneMask(MO.isUse() ? MO.getSubReg() : 0);
  }
  SlotIndex Idx = LIS.getInstructionIndex(MI);
  if (Register Dst = getCopyPartner(MI, Reg); Dst && Lanes.any())
    Lanes &= getLiveLanes(Dst, Idx.getDeadSlot());
  return Lanes & getLiveLanes(Reg, Idx);
}

/// Plan to get \p Lanes of \p Reg before \p MI from \p Others and the slot.
RematPieces LaneSpiller::planReload(const MachineInstr &MI, Register Reg,
                                    LaneBitmask Lanes,
                                    ArrayRef<RematSource> Others) const {
  SmallVector<RematSource, 4> Sources(Others);
  for (const RematSource &Source : Others)
    Lanes &= ~Source.Lanes;
  if (Lanes.any())
    Sources.push_back({nullptr, 0, Lanes, Slot});

  // A sibling may be spilled in turn, so no lane that is live in it may get a
  // wrong value.
  Register Dst = getSiblingDest(MI, Reg);
  if (Dst && Lanes.any()) {
    SlotIndex Idx = LIS.getInstructionIndex(MI);
    Sources.back().Allowed =
        (getLiveLanes(Reg, Idx) & Loaded) |
        ~(OrigLI.getLiveLanesAt(Idx) & getLiveLanes(Dst, Idx.getDeadSlot()));
  }
  return RematPlanner(TII, MRI.getRegClass(Dst ? Dst : Reg), &LIS)
      .cover(Sources);
}

/// Choose the lanes that are cheaper for \p MI to rematerialize than to reload.
/// If that were all of them, it would no longer read \p Reg.
void LaneSpiller::chooseRemats(const MachineInstr &MI, Register Reg,
                               ArrayRef<Register> Regs) {
  auto NamesSpilled = [&](const MachineOperand &MO) {
    return MO.isReg() && is_contained(Regs, MO.getReg());
  };
  if (any_of(const_mi_bundle_ops(MI), [&](const MachineOperand &MO) {
        return NamesSpilled(MO) && (MO.isDef() || MO.getReg() != Reg);
      }))
    return;

  LaneBitmask Lanes = getLanesToReload(MI, Reg);
  SmallVector<RematSource, 4> Others = findSomeRematSources(
      LIS.getInterval(Reg), Lanes, LIS.getInstructionIndex(MI), LIS, VRM);
  erase_if(Others, [&](const RematSource &Source) {
    return any_of(Source.MI->all_uses(), NamesSpilled);
  });
  if (Others.empty())
    return;

  // The siblings of another register look through its copy for any lane, also
  // for one that is dead in the destination. So none may get a wrong value.
  Register Dst = getSiblingDest(MI, Reg);
  if (!Dst && MI.isCopy())
    for (RematSource &Source : Others)
      Source.Allowed = Source.Lanes;

  // The defs must not bind the register to a smaller class than a load would.
  const TargetRegisterClass *RC = MRI.getRegClass(Dst ? Dst : Reg);
  RematPieces Mixed = planReload(MI, Reg, Lanes, Others);
  std::optional<RematDest> Dest = RematPlanner(TII, RC).placeTogether(Mixed);
  if (!Mixed.empty() && Dest && Dest->RC == RC &&
      RematPlanner::getCost(Mixed) <=
          RematPlanner::getCost(planReload(MI, Reg, Lanes)))
    Remats[&MI] = std::move(Others);
}

void LaneSpiller::planReloads(ArrayRef<Register> Regs, int StackSlot) {
  Slot = StackSlot;
  if (!HasSlices)
    return;
  LaneBitmask Lanes;
  for (Register Reg : Regs) {
    for (const MachineInstr &MI : MRI.use_nodbg_bundles(Reg)) {
      // A store to the slot will go, as if its lanes were there already.
      int FI;
      if (TII.isStoreToStackSlot(MI, FI) == Reg && FI == Slot) {
        Lanes |= TII.getStackAccessLanes(MI);
      } else if (!is_contained(Regs, getCopyPartner(MI, Reg))) {
        chooseRemats(MI, Reg, Regs);
        Lanes |= getAccessedLanes(MI, Reg);
      }
    }
  }
  Loaded = Lanes;

  // A variable that no split product has taken over is not in the slot either.
  if (TheDelegate && !is_contained(Regs, OrigLI.reg()))
    TheDelegate->LRE_DidLoseLanes(OrigLI.reg(), LaneBitmask::getAll());
}

/// Return the lanes of the slot that will be loaded for the reader \p MI.
LaneBitmask LaneSpiller::getAccessedLanes(const MachineInstr &MI,
                                          Register Reg) const {
  LaneBitmask Lanes = getLanesToReload(MI, Reg);
  RematPieces Pieces = planReload(MI, Reg, Lanes, Remats.lookup(&MI));
  if (Pieces.empty() && Lanes.any())
    return LaneBitmask::getAll();
  erase_if(Pieces, [](const RematPiece &Piece) { return !Piece.Source.Slot; });
  return RematPlanner(TII, MRI.getRegClass(Reg)).getLanes(Pieces);
}

LaneBitmask LaneSpiller::getSpilledLanes(const MachineInstr &MI,
                                         Register Reg) const {
  if (!HasSlices)
    return LaneBitmask::getAll();
  return getAccessedLanes(MI, Reg) & Loaded &
         getLiveLanes(Reg, LIS.getInstructionIndex(MI));
}

//===----------------------------------------------------------------------===//
//                                   Spills
//===----------------------------------------------------------------------===//

/// If \p MI copies a sibling that has been reloaded to \p Reg, return the lanes
/// that came from the slot. It still has them.
LaneBitmask LaneSpiller::getLanesFromSlot(const MachineInstr &MI,
                                          Register Reg) const {
  if (!HasSlices || LiveRangeEdit::getSplitCopyDest(MI) != Reg)
    return LaneBitmask::getNone();
  Register Src = MI.getOperand(1).getReg();
  const VNInfo *VNI =
      LIS.getInterval(Src).getVNInfoAt(LIS.getInstructionIndex(MI));
  const MachineInstr *Def =
      VNI ? LIS.getInstructionFromIndex(VNI->def) : nullptr;
  int FI;
  if (!Def || TII.isLoadFromStackSlot(*Def, FI) != Src ||
      FI != VRM.getStackSlot(OrigLI.reg()) || Def->readsVirtualRegister(Src) ||
      VRM.getOriginal(Src) != OrigLI.reg())
    return LaneBitmask::getNone();
  return TII.getStackAccessLanes(*Def);
}

LaneBitmask LaneSpiller::getLanesToSpill(const MachineInstr &MI,
                                         Register Reg) const {
  if (MI.isImplicitDef())
    return LaneBitmask::getNone();
  LaneBitmask Lanes;
  for (const MachineOperand &MO : const_mi_bundle_ops(MI))
    if (MO.isReg() && MO.getReg() == Reg && MO.isDef() && !MO.isDead())
      Lanes |= TRI.getSubRegIndexLaneMask(MO.getSubReg());
  return Lanes & Loaded & ~getLanesFromSlot(MI, Reg) &
         getLiveLanes(Reg, LIS.getInstructionIndex(MI).getDeadSlot());
}

/// Plan to store after \p MI what it writes to \p Reg.
RematPieces LaneSpiller::planSpills(const MachineInstr &MI,
                                    Register Reg) const {
  SlotIndex After = LIS.getInstructionIndex(MI).getDeadSlot();
  LaneBitmask Live = getLiveLanes(Reg, After);
  LaneBitmask Valid = AnalyzeVirtRegLanesInBundle(MI, Reg, MRI, TRI).second;
  // A copy, reload or remat is only right for the lanes that it was made for.
  int FI;
  if (TII.enableRematSlices() &&
      (MI.isCopy() || MI.isBundled() || TII.isLoadFromStackSlot(MI, FI) ||
       !OrigLI.Query(After).valueDefined()))
    Valid &= Live;
  Valid |= ~OrigLI.getLiveLanesAt(After);

  // If the target cannot store so little, lanes have to be loaded and put back.
  LaneBitmask Lanes = getLanesToSpill(MI, Reg);
  RematPieces Spills = planAccess(Reg, Lanes, Valid);
  if (Spills.empty())
    return planAccess(Reg, Lanes, Valid | (Live & Loaded));
  return Spills;
}

bool LaneSpiller::canSpill(const MachineInstr &MI, Register Reg) const {
  // Nothing is spilled for a reload from the slot. And without slices, a def
  // that reads the register gets all other lanes from one.
  int FI;
  if ((TII.isLoadFromStackSlot(MI, FI) == Reg &&
       FI == VRM.getStackSlot(OrigLI.reg())) ||
      (!HasSlices && MI.readsVirtualRegister(Reg)))
    return true;
  return getLanesToSpill(MI, Reg).none() || !planSpills(MI, Reg).empty();
}

bool LaneSpiller::canSpillEachLane(Register Reg) const {
  return !HasSlices ||
         none_of(LIS.getInterval(Reg).subranges(),
                 [&](const LiveInterval::SubRange &SR) {
                   return planAccess(Reg, SR.LaneMask, SR.LaneMask).empty();
                 });
}

RematPieces LaneSpiller::planSpillsOfSource(const MachineInstr &Copy,
                                            SlotIndex Idx) const {
  Register Reg = Copy.getOperand(0).getReg(), Src = Copy.getOperand(1).getReg();
  SlotIndex CopyIdx = LIS.getInstructionIndex(Copy);
  // After a PHI the spill also follows the block's prologue, so count only on
  // the lanes that reach the copy.
  LaneBitmask Live = getLiveLanes(Src, Idx.isBlock() ? CopyIdx : Idx);
  LaneBitmask Dead = ~OrigLI.getLiveLanesAt(Idx);
  if (!HasSlices)
    return planAccess(Src, Live, Live | Dead);
  if (!LiveRangeEdit::getSplitCopyDest(Copy) ||
      VRM.getOriginal(Src) != OrigLI.reg())
    return {};

  // To read a dead lane would revive it, with whatever a remat has left there.
  for (const LiveInterval::SubRange &SR : LIS.getInterval(Src).subranges())
    Dead &= ~SR.LaneMask;
  RematPieces Spills =
      planAccess(Src, getLanesToSpill(Copy, Reg) & getLiveLanes(Src, CopyIdx),
                 Live | Dead);
  if (RematPlanner::getCost(Spills) >
      RematPlanner::getCost(planSpills(Copy, Reg)))
    return {};
  return Spills;
}

SmallVector<MachineInstr *, 4>
LaneSpiller::emitSpills(ArrayRef<RematPiece> Spills, Register Reg,
                        unsigned SubReg, int Slot, MachineBasicBlock &MBB,
                        MachineBasicBlock::iterator I, LiveIntervals &LIS) {
  const TargetInstrInfo &TII = *MBB.getParent()->getSubtarget().getInstrInfo();
  SmallVector<MachineInstr *, 4> New;
  for (const RematPiece &Spill : Spills) {
    std::optional<unsigned> Relative =
        getRelativeSubReg(TII.getRegisterInfo(), SubReg, Spill.SubReg);
    if (!Relative)
      continue;
    TII.storeSliceToStackSlot(MBB, I, Reg, *Relative, Slot, Spill.SubReg);
    New.push_back(&*std::prev(I));
    LIS.InsertMachineInstrInMaps(*New.back());
    LLVM_DEBUG(dbgs() << "\tspill slice: " << *New.back());
  }
  return New;
}

/// A variable cannot be found in lanes that \p MI writes and \p Spills do not.
void LaneSpiller::noteUnspilled(const MachineInstr &MI, Register Reg,
                                ArrayRef<RematPiece> Spills) {
  LaneBitmask Unspilled =
      AnalyzeVirtRegLanesInBundle(MI, Reg, MRI, TRI).second &
      MRI.getMaxLaneMaskForVReg(Reg) &
      ~RematPlanner(TII, MRI.getRegClass(Reg)).getLanes(Spills);
  if (TheDelegate && Unspilled.any() && !MI.isImplicitDef())
    TheDelegate->LRE_DidLoseLanes(Reg, Unspilled);
}

SmallVector<MachineInstr *, 4>
LaneSpiller::spillSource(ArrayRef<RematPiece> Spills, MachineInstr &Copy,
                         MachineBasicBlock::iterator I) {
  noteUnspilled(Copy, Copy.getOperand(0).getReg(), Spills);
  for (MachineOperand &MO : mi_bundle_ops(Copy))
    if (MO.isDef())
      MO.setIsDead();
  return emitSpills(Spills, Copy.getOperand(1).getReg(), 0, Slot,
                    *Copy.getParent(), I, LIS);
}

//===----------------------------------------------------------------------===//
//                                 Rewriting
//===----------------------------------------------------------------------===//

static bool isWhole(ArrayRef<RematPiece> Pieces) {
  return Pieces.size() == 1 && !Pieces.front().SubReg &&
         Pieces.front().Source.Slot;
}

std::optional<LaneSpiller::Result> LaneSpiller::rewrite(MachineInstr &MI,
                                                        Register Reg) {
  if (!HasSlices)
    return std::nullopt;
  SmallVector<std::pair<MachineInstr *, unsigned>, 8> Ops;
  VirtRegInfo RI = AnalyzeVirtRegInBundle(MI, Reg, &Ops);
  SmallVector<MachineOperand *, 8> Operands;
  for (auto [Parent, OpNo] : Ops)
    Operands.push_back(&Parent->getOperand(OpNo));
  RematPlanner Planner(TII, MRI.getRegClass(Reg));
  SlotIndex Idx = LIS.getInstructionIndex(MI);

  assert(canSpill(MI, Reg) && "This register needs a slot of its own");
  RematPieces Spills = planSpills(MI, Reg);
  LaneBitmask Lanes = getLanesToReload(MI, Reg);
  LaneBitmask PutBack = Planner.getLanes(Spills) &
                        ~AnalyzeVirtRegLanesInBundle(MI, Reg, MRI, TRI).second &
                        getLiveLanes(Reg, Idx.getDeadSlot());
  RematPieces Reloads =
      planReload(MI, Reg, Lanes | PutBack, Remats.lookup(&MI));
  Remats.erase(&MI);

  bool IsCopy = LiveRangeEdit::getSplitCopyDest(MI).isValid();
  if ((RI.Reads ? isWhole(Reloads) : Reloads.empty()) &&
      (RI.Writes ? isWhole(Spills) : Spills.empty()) &&
      (!IsCopy || MI.isFullCopy()))
    return std::nullopt;

  Result R;
  R.NumReloads =
      count_if(Reloads, [](const RematPiece &P) { return P.Source.Slot; });
  if (Register Dst = getSiblingDest(MI, Reg)) {
    if (!Reloads.empty()) {
      Slicer.replace(
          MI, *RematPlanner(TII, MRI.getRegClass(Dst)).placeTogether(Reloads));
      return R;
    }
    // The sibling cannot take any load, so it keeps its copy from a temporary.
    Reloads = planAccess(Reg, Lanes, LaneBitmask::getAll());
  } else if (IsCopy && RI.Writes) {
    RematPieces Direct = planSpillsOfSource(MI, Idx);
    if (!Direct.empty() || Spills.empty()) {
      R.Spills = spillSource(Direct, MI, MI);
      R.IsDead = true;
      return R;
    }
  }
  noteUnspilled(MI, Reg, Spills);

  // Siblings rematerialize from the original defs, and look through copies.
  bool IsSource = RI.Writes && Reg != OrigLI.reg() &&
                  (TII.isReMaterializable(MI) ||
                   (MI.isCopy() && MI.getOperand(1).getReg().isVirtual()));
  SmallVector<RematDest, 2> Dests;
  if (!IsSource && !IsCopy && !MI.isBundled())
    Dests = Planner.placeApart(Reloads, Operands, Spills);
  if (Dests.empty())
    Dests.push_back(*Planner.placeTogether(Reloads));

  for (MachineOperand *MO : Operands) {
    if (MO->isDef() || MO->isInternalRead())
      continue;
    if ((TRI.getSubRegIndexLaneMask(MO->getSubReg()) & Lanes).none())
      MO->setIsUndef();
    MO->setIsKill(!MO->isUndef() && !MO->isTied());
  }
  SmallVector<Register, 2> NewRegs = Slicer.serve(Dests, Operands, MI);
  auto After = std::next(MachineBasicBlock::iterator(MI));
  assert((Spills.empty() || !MI.isTerminator()) && "Spill after a terminator");
  for (auto [Dest, NewReg] : zip_equal(Dests, NewRegs))
    append_range(R.Spills, emitSpills(Spills, NewReg, Dest.SubReg, Slot,
                                      *MI.getParent(), After, LIS));

  // These may span each other's loads and stores, but cannot be any shorter.
  for (Register NewReg : NewRegs)
    LIS.getInterval(NewReg).markNotSpillable();
  R.IsDead = RI.Writes && Spills.empty() && MI.allDefsAreDead();
  return R;
}
