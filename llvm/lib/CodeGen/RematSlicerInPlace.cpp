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

#include "RematSources.h"
#include "llvm/CodeGen/LiveIntervals.h"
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
std::optional<RematSource>
RematSlicer::getReplaceable(const MachineInstr &MI) const {
  int FI;
  bool IsReload = VRM && !MI.isBundled() && TII.isLoadFromStackSlot(MI, FI) &&
                  MI.getMF()->getFrameInfo().isSpillSlotObjectIndex(FI);
  if (!IsReload && !isRematSource(MI))
    return std::nullopt;

  const MachineOperand &Def = MI.getOperand(0);
  if (!Def.getReg().isVirtual())
    return std::nullopt;
  RematSource Source{&MI, Def.getSubReg(),
                     TRI.getSubRegIndexLaneMask(Def.getSubReg()) &
                         MRI.getMaxLaneMaskForVReg(Def.getReg())};
  if (IsReload) {
    // A register that is narrower than the slot has its lanes elsewhere.
    if (TII.getStackAccessLanes(MI) != Source.Lanes)
      return std::nullopt;
    Source.Slot = FI;
  }
  return Source;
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
    std::optional<RematSource> Source = getReplaceable(MI);
    if (!Source || MI.getOperand(0).getReg() != Reg)
      break;
    if ((Source->Lanes & Written).any() || (Source->Lanes & Read).none() ||
        MI.getOperand(0).readsReg() == Sources.empty())
      return {};
    Written |= Source->Lanes;
    Source->Lanes &= Read;
    Sources.push_back(*Source);
  }
  if (Sources.size() != range_size(MRI.def_operands(Reg)))
    return {};

  RematPlanner Planner(TII, MRI.getRegClass(Reg), Reads);
  // Reading less of a register with several defs can leave its lanes
  // independent, and a scheduler would then pull its interval apart.
  if (VRM || all_of(Sources, readsOnlySingleDefs))
    Planner.LIS = &LIS;
  Planner.MaySplit = Split == IfCheaper && Sources.size() == 1;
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
        Sources.push_back({Whole.MI, Whole.SubReg, Lanes, Whole.Slot});
    }
  }
  return Planner.planApart(Sources);
}

/// Move the defs and readers of the part \p Dest of \p Reg to a new register.
/// With \p KeepDefs, the old defs stay for another part.
Register RematSlicer::narrowTo(Register Reg, const RematDest &Dest,
                               bool KeepDefs) {
  Register NewReg = createRegister(Reg, Dest);
  SlotIndex FirstIdx = LIS.getSlotIndexes()->getLastIndex();
  for (const RematPiece &Piece : Dest.Pieces)
    FirstIdx = std::min(FirstIdx, LIS.getInstructionIndex(*Piece.Source.MI));

  LaneBitmask Written;
  for (const RematPiece &Piece : Dest.Pieces) {
    SlotIndex Idx = LIS.getInstructionIndex(*Piece.Source.MI);
    MachineInstr &Old = *LIS.getInstructionFromIndex(Idx);
    MachineInstr &New = emit(
        Piece, NewReg, *getRelativeSubReg(TRI, Dest.SubReg, Piece.SubReg), Old);
    if (Idx != FirstIdx)
      New.getOperand(0).setIsUndef(false);
    if (KeepDefs)
      LIS.InsertMachineInstrInMaps(New);
    else
      replace(Old, New);
    Written |= TRI.getSubRegIndexLaneMask(Piece.SubReg);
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
      !getReplaceable(*MRI.def_instr_begin(Reg)))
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
  if (!VRM && IsOneDef && !Dests.front().Pieces.front().Part)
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
