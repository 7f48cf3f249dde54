//===----------------------------------------------------------------------===//
//
// Part of the LLVM Project, under the Apache License v2.0 with LLVM Exceptions.
// See https://llvm.org/LICENSE.txt for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// The methods of RematSlicer that replace a def where it stands, instead of
/// repeating it at a use.
///
//===----------------------------------------------------------------------===//

#include "RematPlan.h"
#include "llvm/CodeGen/LiveIntervals.h"
#include "llvm/CodeGen/LiveRegMatrix.h"
#include "llvm/CodeGen/MachineFrameInfo.h"
#include "llvm/CodeGen/RematSlicer.h"
#include "llvm/CodeGen/TargetInstrInfo.h"
#include "llvm/CodeGen/VirtRegMap.h"

using namespace llvm;

/// Put \p New in the slot of \p Old. It reads the same registers, in order.
void RematSlicer::replace(MachineInstr &Old, MachineInstr &New) {
  SmallVector<Register, 2> ReadLess;
  for (auto [Was, Is] : zip(Old.all_uses(), New.all_uses()))
    if (Was.getSubReg() != Is.getSubReg())
      ReadLess.push_back(Is.getReg());
  LIS.ReplaceMachineInstrInMaps(Old, New);
  Old.eraseFromParent();

  for (Register Reg : ReadLess) {
    if (TheDelegate)
      TheDelegate->LRE_WillShrinkVirtReg(Reg);
    for (LiveInterval::SubRange &SR : LIS.getInterval(Reg).subranges())
      LIS.shrinkToUses(SR, Reg);
  }
}

/// A reload cannot be repeated elsewhere, but it can be replaced where it is.
bool RematSlicer::canReplace(const MachineInstr &MI) const {
  int FI;
  if (VRM && !MI.isBundled() && TII.isLoadFromStackSlot(MI, FI))
    return MI.getMF()->getFrameInfo().isSpillSlotObjectIndex(FI);
  return isRematSource(MI);
}

static bool readsOnlySingleDefs(const RematSource &Source) {
  const MachineRegisterInfo &MRI = Source.MI->getMF()->getRegInfo();
  return all_of(Source.MI->all_uses(), [&](const MachineOperand &MO) {
    return !MO.getReg().isVirtual() || MRI.hasOneDef(MO.getReg());
  });
}

/// Plan to replace each def of \p Reg where it stands.
SmallVector<RematDest, 2>
RematSlicer::planNarrowing(Register Reg, ArrayRef<MachineOperand *> Reads,
                           SplitKind Split) const {
  if (any_of(Reads, [&](const MachineOperand *MO) {
        return needsSameLanes(MO) ||
               MO->getParent()->definesRegister(Reg, /*TRI=*/nullptr);
      }))
    return {};

  // The defs must form one run that writes no lane twice. Then it is the same
  // for all readers which def a lane comes from.
  auto First = find_if(MRI.def_operands(Reg),
                       [](const MachineOperand &MO) { return !MO.readsReg(); });
  if (First == MRI.def_end())
    return {};
  SmallVector<RematSource, 2> Sources;
  LaneBitmask Read = getLanesRead(Reads), Written;
  const MachineInstr &FirstMI = *First->getParent();
  for (const MachineInstr &MI : instructionsWithoutDebug(
           FirstMI.getIterator(), FirstMI.getParent()->instr_end())) {
    if (!canReplace(MI) || MI.getOperand(0).getReg() != Reg)
      break;
    const MachineOperand &Def = MI.getOperand(0);
    LaneBitmask Lanes = TRI.getSubRegIndexLaneMask(Def.getSubReg());
    if ((Lanes & Written).any() || (Lanes & Read).none() ||
        Def.readsReg() == Sources.empty())
      return {};
    Written |= Lanes;
    Sources.push_back({&MI, Def.getSubReg(), Lanes & Read});
  }
  if (Sources.size() != range_size(MRI.def_operands(Reg)))
    return {};

  RematUsePoint Use;
  Use.RC = MRI.getRegClass(Reg);
  Use.Reads = Reads;
  // Reading less of a register with several defs can leave its lanes
  // independent, and a scheduler would then pull its interval apart.
  if (VRM || all_of(Sources, readsOnlySingleDefs))
    Use.LIS = &LIS;
  Use.MaySplit = Split == IfCheaper && Sources.size() == 1;
  if (Split == ForEachRead && Sources.size() == 1) {
    RematSource Whole = Sources.pop_back_val();
    for (MachineOperand *MO : Reads) {
      // Reads that overlap get one source.
      LaneBitmask Lanes = getLanesRead(MO) & Whole.Lanes;
      erase_if(Sources, [&](const RematSource &Other) {
        if ((Other.Lanes & Lanes).any())
          Lanes |= Other.Lanes;
        return (Other.Lanes & Lanes).any();
      });
      if (Lanes.any())
        Sources.push_back({Whole.MI, Whole.SubReg, Lanes});
    }
  }
  return planRematForReads(Sources, Use);
}

/// Move the defs and readers of the part \p Dest of \p Reg to a new register.
/// With \p KeepDefs, the old defs stay for another part.
Register RematSlicer::narrowTo(Register Reg, const RematDest &Dest,
                               bool KeepDefs) {
  Register NewReg = createRegister(Reg, Dest);
  SlotIndex FirstIdx = LIS.getSlotIndexes()->getLastIndex();
  for (const RematPiece &Piece : Dest.Pieces)
    FirstIdx = std::min(FirstIdx, LIS.getInstructionIndex(*Piece.Orig));

  LaneBitmask Written;
  for (const RematPiece &Piece : Dest.Pieces) {
    SlotIndex Idx = LIS.getInstructionIndex(*Piece.Orig);
    MachineInstr &Old = *LIS.getInstructionFromIndex(Idx);
    MachineInstr &New =
        emit(Piece, NewReg,
             *getRelativeSubReg(TRI, Dest.SubReg, Piece.getSubReg()), Old);
    if (Idx != FirstIdx)
      New.getOperand(0).setIsUndef(false);
    if (KeepDefs)
      LIS.InsertMachineInstrInMaps(New);
    else
      replace(Old, New);
    Written |= TRI.getSubRegIndexLaneMask(Piece.getSubReg());
  }

  // A debug use must not name a lane that is no longer computed.
  for (MachineOperand &MO : make_early_inc_range(MRI.use_operands(Reg))) {
    LaneBitmask Lanes = TRI.getSubRegIndexLaneMask(MO.getSubReg());
    if (!MO.isDebug() || (Lanes & ~Written).none())
      tryRewrite(MO, NewReg, Dest.SubReg);
  }
  if (TheDelegate)
    TheDelegate->LRE_DidNarrowVirtReg(Reg, Written, NewReg, Dest.SubReg);

  LiveInterval &NewLI = LIS.createAndComputeVirtRegInterval(NewReg);
  if (!LIS.getInterval(Reg).isSpillable())
    NewLI.markNotSpillable();
  return NewReg;
}

SmallVector<Register, 2> RematSlicer::narrowRegister(Register Reg,
                                                     SplitKind Split) {
  LiveInterval &LI = LIS.getInterval(Reg);
  if (!LI.hasSubRanges() || MRI.def_empty(Reg) ||
      !canReplace(*MRI.def_instr_begin(Reg)))
    return {};

  SmallVector<MachineOperand *, 8> Reads(
      make_pointer_range(MRI.use_nodbg_operands(Reg)));
  SmallVector<RematDest, 2> Dests = planNarrowing(Reg, Reads, Split);
  if (Dests.empty() || !Dests.front().SubReg)
    return {};

  // Before allocation, a smaller class for the same def frees no lane. It only
  // lowers the weight by which the scheduler estimates pressure, and the
  // scheduler then spends registers that are not there.
  bool IsOneDef = MRI.hasOneDef(Reg);
  if (!VRM && IsOneDef && !Dests.front().Pieces.front().Slice)
    return {};
  if (IsOneDef && any_of(Dests, [](const RematDest &Dest) {
        return Dest.Pieces.size() > 1;
      }))
    return {};

  SmallVector<Register, 2> NewRegs;
  for (const RematDest &Dest : Dests)
    NewRegs.push_back(narrowTo(Reg, Dest, IsOneDef && &Dest != &Dests.back()));
  for (MachineOperand &MO : make_early_inc_range(MRI.use_operands(Reg))) {
    assert(MO.isDebug() && "Each reader must have got a new register");
    MO.setReg(Register());
    MO.setSubReg(0);
  }
  LI.clear();
  LI.clearSubRanges();
  return NewRegs;
}

bool RematSlicer::narrowAllRegisters(SplitKind Split) {
  bool Changed = false;
  for (unsigned I = 0, E = MRI.getNumVirtRegs(); I != E; ++I) {
    Register Reg = Register::index2VirtReg(I);
    if (LIS.hasInterval(Reg) && MRI.hasOneDef(Reg) &&
        !narrowRegister(Reg, Split).empty()) {
      LIS.removeInterval(Reg);
      Changed = true;
    }
  }
  return Changed;
}

bool RematSlicer::splitReload(MachineInstr &MI) {
  int FI;
  Register Reg = TII.isLoadFromStackSlot(MI, FI);
  if (!Reg.isVirtual() || !canReplace(MI) || MI.getOperand(0).getSubReg())
    return false;

  LiveInterval &LI = LIS.getInterval(Reg);
  RematUsePoint Use;
  Use.RC = MRI.getRegClass(Reg);
  RematDest Dest{0, Use.RC, {}};
  LaneBitmask Written;
  LaneBitmask Live =
      Use.RC->getLaneMask() &
      LI.getLiveLanesAt(LIS.getInstructionIndex(MI).getDeadSlot());
  while ((Live & ~Written).any()) {
    Use.Lanes = LaneBitmask::getLane((Live & ~Written).getHighestLane());
    RematSlice Slice = TII.getRematSlice(MI, Use);
    if (!Slice)
      return false;
    Dest.Pieces.push_back({&MI, Use, Slice});
    Written |= TRI.getSubRegIndexLaneMask(Slice.SubReg);
    Use.IsRest = true;
  }
  if (Written.none() || Written == Use.RC->getLaneMask())
    return false;

  if (TheDelegate) {
    TheDelegate->LRE_WillShrinkVirtReg(Reg);
    TheDelegate->LRE_DidNarrowVirtReg(Reg, Written, Reg, 0);
  }
  emitBefore(Dest, Reg, MI);
  LIS.RemoveMachineInstrFromMaps(MI);
  MI.eraseFromParent();
  LIS.recomputeVirtRegInterval(LI);
  return true;
}

/// Stop computing the dead \p Lanes that \p MI writes. Other lanes may pass
/// through it, so it stays as a def that emits no code.
void RematSlicer::retire(MachineInstr &MI, LaneBitmask Lanes) {
  if (MI.isImplicitDef())
    return;
  LiveRangeEdit::reduceToLiveness(MI);
  Register Reg = MI.getOperand(0).getReg();
  if (TheDelegate)
    TheDelegate->LRE_DidNarrowVirtReg(Reg, ~Lanes, Reg, 0);
}

void RematSlicer::trimValue(LiveInterval &LI, const VNInfo &VNI,
                            LiveRegMatrix &Matrix) {
  MachineInstr &MI = *LIS.getInstructionFromIndex(VNI.def);
  if (!isRematSource(MI))
    return;

  const MachineOperand &Def = MI.getOperand(0);
  RematUsePoint Use;
  Use.RC = MRI.getRegClass(LI.reg());
  Use.DefSubReg = Def.getSubReg();
  LaneBitmask OldLanes =
      TRI.getSubRegIndexLaneMask(Use.DefSubReg) & Use.RC->getLaneMask();
  Use.Lanes = OldLanes & LI.getLiveLanesAt(VNI.def.getDeadSlot());
  if (Use.Lanes == OldLanes)
    return;
  if (Use.Lanes.none())
    return retire(MI, OldLanes);

  // It is too late to keep the result away from the sources.
  RematSlice Slice = TII.getRematSlice(MI, Use);
  if (!Slice || (Slice.IsEarlyClobber && !Def.isEarlyClobber()) ||
      TRI.getMatchingSuperRegClass(Use.RC, Slice.DefRC, Slice.SubReg) != Use.RC)
    return;

  MachineInstr &New = emit({&MI, Use, Slice}, LI.reg(), Slice.SubReg, MI);
  New.getOperand(0).setIsUndef(!Def.readsReg());
  New.getOperand(0).setIsEarlyClobber(Def.isEarlyClobber());
  replace(MI, New);

  LaneBitmask Dropped = OldLanes & ~TRI.getSubRegIndexLaneMask(Slice.SubReg);
  MCRegister PhysReg = VRM->getPhys(LI.reg());
  Matrix.unassign(LI);
  for (LiveInterval::SubRange &SR : LI.subranges())
    if ((SR.LaneMask & ~Dropped).none())
      if (VNInfo *Dead = SR.getVNInfoAt(VNI.def))
        SR.removeValNo(Dead);
  LI.removeEmptySubRanges();
  Matrix.assign(LI, PhysReg);
  if (TheDelegate)
    TheDelegate->LRE_DidNarrowVirtReg(LI.reg(), ~Dropped, LI.reg(), 0);
}

void RematSlicer::trimDeadLanes(LiveInterval &LI, LiveRegMatrix &Matrix) {
  for (const VNInfo *VNI : LI.vnis())
    if (!VNI->isUnused() && !VNI->isPHIDef())
      trimValue(LI, *VNI, Matrix);
}
