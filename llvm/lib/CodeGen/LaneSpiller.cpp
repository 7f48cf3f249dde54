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

bool LaneSpiller::isAddressedByLane(Register Original, const LiveIntervals &LIS,
                                    const MachineFunction &MF) {
  const TargetInstrInfo &TII = *MF.getSubtarget().getInstrInfo();
  return TII.enableRematSlices() && LIS.getInterval(Original).hasSubRanges() &&
         TII.getSpillSlice(MF.getRegInfo().getRegClass(Original), 0);
}

LaneSpiller::LaneSpiller(Register Original, LiveIntervals &LIS, VirtRegMap &VRM,
                         LiveRangeEdit::Delegate *Delegate)
    : LIS(LIS), VRM(VRM), MRI(VRM.getRegInfo()),
      TII(*VRM.getMachineFunction().getSubtarget().getInstrInfo()),
      TRI(TII.getRegisterInfo()), TheDelegate(Delegate),
      Slicer(VRM.getMachineFunction(), LIS, &VRM, Delegate),
      OrigLI(LIS.getInterval(Original)) {}

Register LaneSpiller::getCopyPartner(const MachineInstr &MI, Register Reg) {
  if (!MI.isCopy() || MI.getNumOperands() != 2 ||
      (MI.isBundled() && !LiveRangeEdit::getSplitCopyDest(MI)))
    return Register();
  const MachineOperand &Dst = MI.getOperand(0), &Src = MI.getOperand(1);
  Register Other = Dst.getReg() == Reg ? Src.getReg() : Dst.getReg();
  const MachineRegisterInfo &MRI = MI.getMF()->getRegInfo();
  if (Dst.getSubReg() != Src.getSubReg() || !Other.isVirtual() ||
      MRI.getMaxLaneMaskForVReg(Other) != MRI.getMaxLaneMaskForVReg(Reg))
    return Register();
  return Other;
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
//                                   Loads
//===----------------------------------------------------------------------===//

LaneBitmask LaneSpiller::getLanesToLoad(const MachineInstr &MI,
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

/// Plan to get \p Lanes of \p Reg before \p MI from \p Remats and the slot.
RematPieces LaneSpiller::planLoads(const MachineInstr &MI, Register Reg,
                                   LaneBitmask Lanes,
                                   ArrayRef<RematSource> Remats) const {
  SmallVector<RematSource, 4> Sources(Remats);
  for (const RematSource &Source : Remats)
    Lanes &= ~Source.Lanes;
  if (Lanes.any())
    Sources.push_back({nullptr, 0, Lanes, Slot});

  // A sibling may be spilled in turn, so it gets no lane with a wrong value.
  Register Dst = getSiblingDest(MI, Reg);
  if (Dst && Lanes.any()) {
    SlotIndex Idx = LIS.getInstructionIndex(MI);
    Sources.back().Allowed =
        (getLiveLanes(Reg, Idx) & Loaded) | ~OrigLI.getLiveLanesAt(Idx);
  }
  RematPlanner Planner(TII, MRI.getRegClass(Dst ? Dst : Reg));
  Planner.LIS = &LIS;
  return Planner.cover(Sources);
}

/// Choose the lanes that are cheaper for \p MI to recompute than to load. If
/// that were all of them, it would no longer read \p Reg.
void LaneSpiller::chooseRemats(const MachineInstr &MI, Register Reg,
                               ArrayRef<Register> Regs) {
  auto NamesSpilled = [&](const MachineOperand &MO) {
    return MO.isReg() && is_contained(Regs, MO.getReg());
  };
  if (any_of(const_mi_bundle_ops(MI), [&](const MachineOperand &MO) {
        return NamesSpilled(MO) && (MO.isDef() || MO.getReg() != Reg);
      }))
    return;

  LaneBitmask Lanes = getLanesToLoad(MI, Reg);
  SmallVector<RematSource, 4> Remats = findSomeRematSources(
      LIS.getInterval(Reg), Lanes, LIS.getInstructionIndex(MI), LIS, VRM);
  erase_if(Remats, [&](const RematSource &Source) {
    return any_of(Source.MI->all_uses(), NamesSpilled);
  });
  if (Remats.empty())
    return;

  // The siblings of another register look through its copy for any lane, also
  // for one that is dead in the destination. So none may get a wrong value.
  Register Dst = getSiblingDest(MI, Reg);
  if (!Dst && MI.isCopy())
    for (RematSource &Source : Remats)
      Source.Allowed = Source.Lanes;

  // The defs must not bind the register to a smaller class than a load would.
  const TargetRegisterClass *RC = MRI.getRegClass(Dst ? Dst : Reg);
  RematPieces Mixed = planLoads(MI, Reg, Lanes, Remats);
  std::optional<RematDest> Dest = RematPlanner(TII, RC).placeTogether(Mixed);
  if (!Mixed.empty() && Dest && Dest->RC == RC &&
      RematPlanner::getCost(Mixed) <=
          RematPlanner::getCost(planLoads(MI, Reg, Lanes)))
    Recomputed[&MI] = std::move(Remats);
}

void LaneSpiller::planReloads(ArrayRef<Register> Regs, int StackSlot) {
  Slot = StackSlot;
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
    TheDelegate->LRE_DidNarrowVirtReg(OrigLI.reg(), LaneBitmask::getNone(),
                                      OrigLI.reg(), 0);
}

/// Return the lanes of the slot that will be loaded for the reader \p MI.
LaneBitmask LaneSpiller::getAccessedLanes(const MachineInstr &MI,
                                          Register Reg) const {
  LaneBitmask Lanes = getLanesToLoad(MI, Reg);
  RematPieces Pieces = planLoads(MI, Reg, Lanes, Recomputed.lookup(&MI));
  if (Pieces.empty() && Lanes.any())
    return LaneBitmask::getAll();
  erase_if(Pieces, [](const RematPiece &Piece) { return !Piece.Source.Slot; });
  return RematPlanner(TII, MRI.getRegClass(Reg)).getLanes(Pieces);
}

LaneBitmask LaneSpiller::getStoredLanes(const MachineInstr &MI,
                                        Register Reg) const {
  return getAccessedLanes(MI, Reg) & Loaded &
         getLiveLanes(Reg, LIS.getInstructionIndex(MI));
}

//===----------------------------------------------------------------------===//
//                                   Stores
//===----------------------------------------------------------------------===//

LaneBitmask LaneSpiller::getLanesToStore(const MachineInstr &MI,
                                         Register Reg) const {
  if (MI.isImplicitDef())
    return LaneBitmask::getNone();
  LaneBitmask Lanes;
  for (const MachineOperand &MO : const_mi_bundle_ops(MI))
    if (MO.isReg() && MO.getReg() == Reg && MO.isDef() && !MO.isDead())
      Lanes |= TRI.getSubRegIndexLaneMask(MO.getSubReg());
  return Lanes & Loaded &
         getLiveLanes(Reg, LIS.getInstructionIndex(MI).getDeadSlot());
}

RematPieces LaneSpiller::planStores(const TargetInstrInfo &TII,
                                    const TargetRegisterClass *RC,
                                    LaneBitmask Lanes, LaneBitmask Allowed) {
  if (Lanes.none())
    return {};
  return RematPlanner(TII, RC).cover(
      RematSource{nullptr, 0, Lanes, /*Slot=*/0, Allowed});
}

/// Plan to store after \p MI what it writes to \p Reg.
RematPieces LaneSpiller::planStores(const MachineInstr &MI,
                                    Register Reg) const {
  SlotIndex After = LIS.getInstructionIndex(MI).getDeadSlot();
  LaneBitmask Live = getLiveLanes(Reg, After);
  LaneBitmask Valid = AnalyzeVirtRegLanesInBundle(MI, Reg, MRI, TRI).second;
  // A copy, reload or remat is only right for the lanes that it was made for.
  int FI;
  if (MI.isCopy() || MI.isBundled() || TII.isLoadFromStackSlot(MI, FI) ||
      !OrigLI.Query(After).valueDefined())
    Valid &= Live;
  Valid |= ~OrigLI.getLiveLanesAt(After);

  // If the target cannot store so little, lanes have to be loaded and put back.
  const TargetRegisterClass *RC = MRI.getRegClass(Reg);
  LaneBitmask Lanes = getLanesToStore(MI, Reg);
  RematPieces Stores = planStores(TII, RC, Lanes, Valid);
  if (Stores.empty())
    return planStores(TII, RC, Lanes, Valid | (Live & Loaded));
  return Stores;
}

bool LaneSpiller::canStore(const MachineInstr &MI, Register Reg) const {
  return getLanesToStore(MI, Reg).none() || !planStores(MI, Reg).empty();
}

bool LaneSpiller::canStoreEachLane(Register Reg) const {
  return none_of(
      LIS.getInterval(Reg).subranges(), [&](const LiveInterval::SubRange &SR) {
        return planStores(TII, MRI.getRegClass(Reg), SR.LaneMask, SR.LaneMask)
            .empty();
      });
}

RematPieces LaneSpiller::planStoresOfSource(const MachineInstr &Copy,
                                            SlotIndex Idx) const {
  Register Reg = Copy.getOperand(0).getReg(), Src = Copy.getOperand(1).getReg();
  SlotIndex CopyIdx = LIS.getInstructionIndex(Copy);
  if (!LiveRangeEdit::getSplitCopyDest(Copy) ||
      VRM.getOriginal(Src) != OrigLI.reg())
    return {};

  // To read a dead lane would revive it, with whatever a remat has left there.
  LaneBitmask Unwritten = ~OrigLI.getLiveLanesAt(Idx);
  for (const LiveInterval::SubRange &SR : LIS.getInterval(Src).subranges())
    Unwritten &= ~SR.LaneMask;
  RematPieces Stores =
      planStores(TII, MRI.getRegClass(Src),
                 getLanesToStore(Copy, Reg) & getLiveLanes(Src, CopyIdx),
                 getLiveLanes(Src, Idx) | Unwritten);
  if (RematPlanner::getCost(Stores) >
      RematPlanner::getCost(planStores(Copy, Reg)))
    return {};
  return Stores;
}

SmallVector<MachineInstr *, 4>
LaneSpiller::emitStores(ArrayRef<RematPiece> Stores, Register Reg,
                        unsigned SubReg, int Slot, MachineBasicBlock &MBB,
                        MachineBasicBlock::iterator I, LiveIntervals &LIS) {
  const TargetInstrInfo &TII = *MBB.getParent()->getSubtarget().getInstrInfo();
  SmallVector<MachineInstr *, 4> New;
  for (const RematPiece &Store : Stores) {
    std::optional<unsigned> Relative =
        getRelativeSubReg(TII.getRegisterInfo(), SubReg, Store.SubReg);
    if (!Relative)
      continue;
    TII.storeSliceToStackSlot(MBB, I, Reg, *Relative, Slot, Store.Part);
    New.push_back(&*std::prev(I));
    LIS.InsertMachineInstrInMaps(*New.back());
    LLVM_DEBUG(dbgs() << "\tspill slice: " << *New.back());
  }
  return New;
}

/// A variable cannot be found in lanes that \p MI writes and \p Stores do not.
void LaneSpiller::noteUnstored(const MachineInstr &MI, Register Reg,
                               ArrayRef<RematPiece> Stores) {
  LaneBitmask Unstored =
      AnalyzeVirtRegLanesInBundle(MI, Reg, MRI, TRI).second &
      MRI.getMaxLaneMaskForVReg(Reg) &
      ~RematPlanner(TII, MRI.getRegClass(Reg)).getLanes(Stores);
  if (TheDelegate && Unstored.any() && !MI.isImplicitDef())
    TheDelegate->LRE_DidNarrowVirtReg(Reg, ~Unstored, Reg, 0);
}

SmallVector<MachineInstr *, 4>
LaneSpiller::storeSource(ArrayRef<RematPiece> Stores, MachineInstr &Copy,
                         MachineBasicBlock::iterator I) {
  noteUnstored(Copy, Copy.getOperand(0).getReg(), Stores);
  for (MachineOperand &MO : mi_bundle_ops(Copy))
    if (MO.isDef())
      MO.setIsDead();
  return emitStores(Stores, Copy.getOperand(1).getReg(), 0, Slot,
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
  SmallVector<std::pair<MachineInstr *, unsigned>, 8> Ops;
  VirtRegInfo RI = AnalyzeVirtRegInBundle(MI, Reg, &Ops);
  SmallVector<MachineOperand *, 8> Operands;
  for (auto [Parent, OpNo] : Ops)
    Operands.push_back(&Parent->getOperand(OpNo));
  RematPlanner Planner(TII, MRI.getRegClass(Reg), Operands);
  SlotIndex Idx = LIS.getInstructionIndex(MI);

  assert(canStore(MI, Reg) && "This register needs a slot of its own");
  RematPieces Stores = planStores(MI, Reg);
  LaneBitmask Lanes = getLanesToLoad(MI, Reg);
  LaneBitmask PutBack = Planner.getLanes(Stores) &
                        ~AnalyzeVirtRegLanesInBundle(MI, Reg, MRI, TRI).second &
                        getLiveLanes(Reg, Idx.getDeadSlot());
  RematPieces Loads =
      planLoads(MI, Reg, Lanes | PutBack, Recomputed.lookup(&MI));
  Recomputed.erase(&MI);

  bool IsCopy = LiveRangeEdit::getSplitCopyDest(MI).isValid();
  if ((RI.Reads ? isWhole(Loads) : Loads.empty()) &&
      (RI.Writes ? isWhole(Stores) : Stores.empty()) &&
      (!IsCopy || MI.isFullCopy()))
    return std::nullopt;

  Result R;
  R.NumLoads =
      count_if(Loads, [](const RematPiece &P) { return P.Source.Slot; });
  if (Register Dst = getSiblingDest(MI, Reg)) {
    if (!Loads.empty()) {
      Slicer.redefine(
          MI, *RematPlanner(TII, MRI.getRegClass(Dst)).placeTogether(Loads));
      return R;
    }
    // The sibling cannot take any load, so it keeps its copy from a temporary.
    Loads = planStores(TII, MRI.getRegClass(Reg), Lanes, LaneBitmask::getAll());
    for (RematPiece &Load : Loads)
      Load.Source.Slot = Slot;
  } else if (IsCopy && RI.Writes) {
    RematPieces Direct = planStoresOfSource(MI, Idx);
    if (!Direct.empty() || Stores.empty()) {
      R.Stores = storeSource(Direct, MI, MI);
      R.IsDead = true;
      return R;
    }
  }
  noteUnstored(MI, Reg, Stores);

  // Siblings rematerialize from the original defs, and look through copies.
  bool IsSource = RI.Writes && Reg != OrigLI.reg() &&
                  (TII.isReMaterializable(MI) ||
                   (MI.isCopy() && MI.getOperand(1).getReg().isVirtual()));
  SmallVector<RematDest, 2> Dests;
  if (!IsSource && !IsCopy && !MI.isBundled())
    Dests = Planner.placeApart(Loads, Stores);
  if (Dests.empty())
    Dests.push_back(*Planner.placeTogether(Loads));

  for (MachineOperand *MO : Operands) {
    if (MO->isDef() || MO->isInternalRead())
      continue;
    if ((TRI.getSubRegIndexLaneMask(MO->getSubReg()) & Lanes).none())
      MO->setIsUndef();
    MO->setIsKill(!MO->isUndef() && !MO->isTied());
  }
  SmallVector<Register, 2> NewRegs =
      Slicer.emitForOperands(Dests, Operands, MI);
  auto After = std::next(MachineBasicBlock::iterator(MI));
  assert((Stores.empty() || !MI.isTerminator()) && "Spill after a terminator");
  for (auto [Dest, NewReg] : zip_equal(Dests, NewRegs))
    append_range(R.Stores, emitStores(Stores, NewReg, Dest.SubReg, Slot,
                                      *MI.getParent(), After, LIS));

  // These may span each other's loads and stores, but cannot be any shorter.
  for (Register NewReg : NewRegs)
    LIS.getInterval(NewReg).markNotSpillable();
  R.IsDead = RI.Writes && Stores.empty() && MI.allDefsAreDead();
  return R;
}
