//===----------------------------------------------------------------------===//
//
// Part of the LLVM Project, under the Apache License v2.0 with LLVM Exceptions.
// See https://llvm.org/LICENSE.txt for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "RematPlan.h"
#include "llvm/CodeGen/LiveIntervals.h"
#include "llvm/CodeGen/MachineFunction.h"
#include "llvm/CodeGen/TargetInstrInfo.h"

using namespace llvm;

bool llvm::isRematSource(const MachineInstr &MI) {
  return !MI.isBundled() &&
         MI.getMF()->getSubtarget().getInstrInfo()->isReMaterializable(MI) &&
         hasSingleElement(MI.all_defs()) &&
         // A clone would name its new register there too, even if undef.
         none_of(MI.all_uses(), [&](const MachineOperand &MO) {
           return MO.getReg() == MI.getOperand(0).getReg();
         });
}

bool llvm::mayReadLaterRound(const MachineInstr &MI,
                             const MachineBasicBlock &MBB) {
  const MachineRegisterInfo &MRI = MI.getMF()->getRegInfo();
  auto IsShared = [&](const MachineOperand &MO) {
    return MO.getReg().isVirtual() &&
           !MRI.getTargetRegisterInfo()->isDivergentRegClass(
               MRI.getRegClass(MO.getReg()));
  };
  return MI.getParent() != &MBB && !IsShared(MI.getOperand(0)) &&
         any_of(MI.all_uses(), IsShared);
}

LaneBitmask llvm::getLanesRead(ArrayRef<MachineOperand *> Reads) {
  LaneBitmask Lanes;
  for (const MachineOperand *MO : Reads) {
    const MachineRegisterInfo &MRI = MO->getParent()->getMF()->getRegInfo();
    // A bundle header names the whole register for any part that it contains.
    if (!MO->isUndef() && (MO->getSubReg() || !MO->getParent()->isBundle()))
      Lanes |=
          MRI.getTargetRegisterInfo()->getSubRegIndexLaneMask(MO->getSubReg()) &
          MRI.getMaxLaneMaskForVReg(MO->getReg());
  }
  return Lanes;
}

std::optional<unsigned> llvm::getRelativeSubReg(const TargetRegisterInfo &TRI,
                                                unsigned Outer,
                                                unsigned Inner) {
  if (Outer == Inner)
    return 0;
  if ((TRI.getSubRegIndexLaneMask(Inner) & ~TRI.getSubRegIndexLaneMask(Outer))
          .any())
    return std::nullopt;
  if (unsigned Relative = TRI.reverseComposeSubRegIndices(Outer, Inner))
    return Relative;
  return std::nullopt;
}

RematPlanner::RematPlanner(const TargetInstrInfo &TII,
                           const TargetRegisterClass *RC,
                           const LiveIntervals *LIS, bool MaySplit)
    : TII(TII), TRI(TII.getRegisterInfo()), WideRC(RC), LIS(LIS),
      MaySplit(MaySplit) {}

LaneBitmask RematPlanner::getLanes(ArrayRef<RematPiece> Pieces) const {
  LaneBitmask Lanes;
  for (const RematPiece &Piece : Pieces)
    Lanes |= getLanes(Piece.SubReg);
  return Lanes;
}

unsigned RematPlanner::getCost(ArrayRef<RematPiece> Pieces) {
  unsigned Cost = 0;
  for (const RematPiece &Piece : Pieces)
    Cost += Piece.Def.Cost;
  return Cost;
}

/// A subregister read needs subranges, and lanes that are defined.
bool RematPlanner::canNarrowInputs(const MachineInstr &MI) const {
  return LIS && all_of(MI.all_uses(), [&](const MachineOperand &MO) {
           if (!MO.getReg().isVirtual())
             return true;
           const LiveInterval &LI = LIS->getInterval(MO.getReg());
           LaneBitmask Read =
               TRI.getSubRegIndexLaneMask(MO.getSubReg()) &
               MI.getMF()->getRegInfo().getMaxLaneMaskForVReg(MO.getReg());
           return LI.hasSubRanges() &&
                  (Read & ~LI.getLiveLanesAt(LIS->getInstructionIndex(MI)))
                      .none();
         });
}

RematPiece RematPlanner::getPiece(const RematSource &Source,
                                  const MachineOperand *MO) const {
  LaneBitmask Lanes = Source.Lanes & getLanes(Source.SubReg);
  RematUse Use{TRI.reverseComposeSubRegIndexLaneMask(Source.SubReg, Lanes), MO};
  SliceDef Def = TII.getSliceDef(*Source.MI, Use);
  unsigned SubReg = TRI.composeSubRegIndices(Source.SubReg, Def.SubReg);
  if ((Def.SubReg && !SubReg) ||
      (Def.NarrowsInputs && !canNarrowInputs(*Source.MI)))
    return {Source, Source.SubReg, TII.getSliceDef(*Source.MI, {})};
  return {Source, SubReg, Def, Use};
}

/// Ask for one slice, and for one for each run of lanes.
RematPieces RematPlanner::coverDef(const RematSource &Source,
                                   Operands Ops) const {
  auto Ask = [&](LaneBitmask Lanes) {
    const MachineOperand *Widest = nullptr;
    for (const MachineOperand *MO : Ops)
      if (LaneBitmask Named = getLanes(MO->getSubReg());
          (Named & Lanes).any() &&
          (!Widest ||
           Named.getNumLanes() > getLanes(Widest->getSubReg()).getNumLanes()))
        Widest = MO;
    return getPiece({Source.MI, Source.SubReg, Lanes}, Widest);
  };
  RematPiece One = Ask(Source.Lanes);
  if (!MaySplit)
    return {One};

  RematPieces Pieces;
  for (LaneBitmask::Type Rest = Source.Lanes.getAsInteger(); Rest;) {
    // Adding the lowest bit carries through the lowest run.
    LaneBitmask Run(Rest & ~(Rest + (Rest & -Rest)));
    Rest &= ~Run.getAsInteger();
    RematPiece Piece = Ask(Run);
    while (!Pieces.empty()) {
      RematPiece Both = Ask(Pieces.back().Source.Lanes | Piece.Source.Lanes);
      if (Both.Def.Cost > Pieces.back().Def.Cost + Piece.Def.Cost)
        break;
      Pieces.pop_back();
      Piece = Both;
    }
    Pieces.push_back(Piece);
  }

  // Several defs have to be in registers at once, and with their inputs. That
  // is harder to allocate than one def, unless they are much smaller.
  if (getCost(Pieces) < One.Def.Cost &&
      2 * getLanes(Pieces).getNumLanes() <= getLanes(One).getNumLanes())
    return Pieces;
  return {One};
}

/// Return the cheapest accesses that cover \p Source and do not overlap.
RematPieces RematPlanner::coverSlot(const RematSource &Source) const {
  LaneBitmask All = getLanes(Source.SubReg), Needed = Source.Lanes & All;
  SmallVector<RematPiece, 16> Pieces;
  auto Offer = [&](unsigned SubReg) {
    if ((getLanes(SubReg) & ~Source.Allowed).any())
      return;
    // A slot has no class of its own, so it should not restrict the register.
    std::optional<SliceDef> Def = TII.getSpillSlice(WideRC, SubReg);
    if (Def && (!SubReg || TRI.getMatchingSuperRegClass(WideRC, Def->RC,
                                                        SubReg) == WideRC))
      Pieces.push_back({Source, SubReg, *Def});
  };
  Offer(Source.SubReg);
  if (Needed != All)
    for (unsigned SubReg : seq(1U, TRI.getNumSubRegIndices()))
      if (LaneBitmask Lanes = TRI.getSubRegIndexLaneMask(SubReg);
          (Lanes & Needed).any() && (Lanes & ~All).none() && Lanes != All)
        Offer(SubReg);

  auto GetLanesBelow = [&](const RematPiece &Piece) {
    return LaneBitmask(maskTrailingOnes<LaneBitmask::Type>(
        countr_zero(getLanes(Piece).getAsInteger())));
  };
  stable_sort(Pieces, [&](const RematPiece &A, const RematPiece &B) {
    return GetLanesBelow(A) < GetLanesBelow(B);
  });

  // Each chain ends with another piece, after the best way to cover the needed
  // lanes below that.
  SmallVector<RematPieces, 16> Chains(1);
  auto FindBest = [&](LaneBitmask Within) {
    const RematPieces *Best = nullptr;
    for (const RematPieces &C : Chains)
      if (LaneBitmask Lanes = getLanes(C);
          (Lanes & ~Within).none() && (Needed & Within & ~Lanes).none() &&
          (!Best || std::pair(getCost(C), C.size()) <
                        std::pair(getCost(*Best), Best->size())))
        Best = &C;
    return Best;
  };
  for (const RematPiece &Piece : Pieces) {
    if (const RematPieces *Rest = FindBest(GetLanesBelow(Piece))) {
      Chains.push_back(*Rest);
      Chains.back().push_back(Piece);
    }
  }
  const RematPieces *Best = FindBest(LaneBitmask::getAll());
  return Best ? *Best : RematPieces();
}

RematPieces RematPlanner::cover(ArrayRef<RematSource> Sources,
                                Operands Ops) const {
  RematPieces Result;
  for (const RematSource &Source : Sources) {
    RematPieces Pieces =
        Source.Slot ? coverSlot(Source) : coverDef(Source, Ops);
    if (Pieces.empty() || (getLanes(Pieces) & ~Source.Allowed).any())
      return {};
    append_range(Result, Pieces);
  }

  // A piece may also write lanes that a later def had replaced, so wide ones go
  // first. Give up in the odd case that a lane is still overwritten.
  stable_sort(Result, [&](const RematPiece &A, const RematPiece &B) {
    LaneBitmask LanesA = getLanes(A.SubReg), LanesB = getLanes(B.SubReg);
    return std::pair(LanesB.getNumLanes(), LanesA) <
           std::pair(LanesA.getNumLanes(), LanesB);
  });
  LaneBitmask Done;
  for (const RematPiece &Piece : Result) {
    if ((getLanes(Piece.SubReg) & Done).any())
      return {};
    Done |= Piece.Source.Lanes & getLanes(Piece.SubReg);
  }
  return Result;
}

/// Require the part \p SubReg of the wide register to be in \p RC. This leaves
/// Dest.RC null if that is impossible.
void RematPlanner::constrain(RematDest &Dest, unsigned SubReg,
                             const TargetRegisterClass *RC) const {
  std::optional<unsigned> Relative =
      getRelativeSubReg(TRI, Dest.SubReg, SubReg);
  if (!Dest.RC || !Relative)
    Dest.RC = nullptr;
  else if (!RC)
    Dest.RC = TRI.getSubClassWithSubReg(Dest.RC, *Relative);
  else if (*Relative)
    Dest.RC = TRI.getMatchingSuperRegClass(Dest.RC, RC, *Relative);
  else
    Dest.RC = TRI.getCommonSubClass(Dest.RC, RC);
}

std::optional<RematDest>
RematPlanner::placeTogether(ArrayRef<RematPiece> Pieces) const {
  RematDest Dest{0, WideRC, to_vector<1>(Pieces)};
  for (const RematPiece &Piece : Pieces)
    constrain(Dest, Piece.SubReg, Piece.Def.RC);
  Dest.RC = TRI.getAllocatableClass(Dest.RC);
  if (!Dest.RC)
    return std::nullopt;
  return Dest;
}

void RematPlanner::chooseClass(RematDest &Dest, Operands Ops,
                               ArrayRef<RematPiece> Spills) const {
  // A slice need not be a valid subregister of the wide class, as it may be
  // misaligned there. It is then the widest piece, and has a class of its own.
  if (!Dest.SubReg)
    Dest.RC = WideRC;
  else if (TRI.isSubRegValidForRegClass(WideRC, Dest.SubReg))
    Dest.RC = TRI.getSubRegisterClass(WideRC, Dest.SubReg);
  else if (!Dest.Pieces.empty() && Dest.Pieces.front().SubReg == Dest.SubReg)
    Dest.RC = Dest.Pieces.front().Def.RC;

  // Each operand must end up with a register that it could have had before. The
  // static constraint is not enough: implicit operands and inline assembly rely
  // on the class alone.
  for (const MachineOperand *MO : Ops) {
    unsigned SubReg = MO->getSubReg();
    if (!SubReg || (getLanes(SubReg) & getLanes(Dest.SubReg)).none())
      continue;
    constrain(Dest, SubReg, TRI.getSubRegisterClass(WideRC, SubReg));
    constrain(
        Dest, SubReg,
        MO->getParent()->getRegClassConstraint(MO->getOperandNo(), &TII, &TRI));
  }
  for (const RematPiece &Piece : concat<const RematPiece>(Dest.Pieces, Spills))
    if ((getLanes(Piece.SubReg) & getLanes(Dest.SubReg)).any())
      constrain(Dest, Piece.SubReg, Piece.Def.RC);
  Dest.RC = TRI.getAllocatableClass(Dest.RC);
}

SmallVector<RematDest, 2>
RematPlanner::placeApart(ArrayRef<RematPiece> Pieces, Operands Ops,
                         ArrayRef<RematPiece> Spills) const {
  // Give a register to each piece or operand that no other one contains.
  SmallVector<unsigned, 8> Parts;
  for (const RematPiece &Piece : concat<const RematPiece>(Pieces, Spills))
    Parts.push_back(Piece.SubReg);
  for (const MachineOperand *MO : Ops)
    Parts.push_back(MO->getSubReg());
  stable_sort(Parts, [&](unsigned A, unsigned B) {
    return getLanes(A).getNumLanes() > getLanes(B).getNumLanes();
  });

  SmallVector<RematDest, 2> Dests;
  LaneBitmask Placed;
  for (unsigned SubReg : Parts) {
    if ((getLanes(SubReg) & Placed).any())
      continue;
    Placed |= getLanes(SubReg);

    // A part that only overlaps this one makes chooseClass fail.
    RematDest &Dest = Dests.emplace_back();
    Dest.SubReg = SubReg;
    for (const RematPiece &Piece : Pieces)
      if ((getLanes(Piece.SubReg) & getLanes(SubReg)).any())
        Dest.Pieces.push_back(Piece);
    chooseClass(Dest, Ops, Spills);
    if (!Dest.RC)
      return {};
  }
  return Dests;
}

std::optional<RematDest>
RematPlanner::planInPlace(ArrayRef<RematSource> Sources) const {
  RematPieces Pieces = cover(Sources);
  if (Pieces.empty())
    return std::nullopt;
  return placeTogether(Pieces);
}

SmallVector<RematDest, 2> RematPlanner::planApart(ArrayRef<RematSource> Sources,
                                                  Operands Ops) const {
  // A slice for the widest operand may not suit another. One that keeps its
  // place in the wide register suits them all.
  for (Operands For : {Ops, Operands()}) {
    SmallVector<RematDest, 2> Dests = placeApart(cover(Sources, For), Ops);
    if (!Dests.empty() &&
        none_of(Dests, [](const RematDest &D) { return D.Pieces.empty(); }))
      return Dests;
  }
  if (std::optional<RematDest> Wide = planInPlace(Sources))
    return {*Wide};
  return {};
}

std::optional<RematDest> llvm::planForCopy(const MachineInstr &Def,
                                           const MachineInstr &Copy,
                                           const LiveIntervals &LIS) {
  if (Copy.getNumOperands() != 2 || !isRematSource(Def) ||
      mayReadLaterRound(Def, *Copy.getParent()))
    return std::nullopt;
  const MachineRegisterInfo &MRI = Copy.getMF()->getRegInfo();
  const TargetInstrInfo &TII = *Copy.getMF()->getSubtarget().getInstrInfo();
  const MachineOperand &Dst = Copy.getOperand(0), &Src = Copy.getOperand(1);
  RematSource Source{
      &Def, Def.getOperand(0).getSubReg(),
      TII.getRegisterInfo().getSubRegIndexLaneMask(Src.getSubReg())};
  RematPiece Piece = RematPlanner(TII, MRI.getRegClass(Src.getReg()), &LIS)
                         .getPiece(Source, &Dst);

  // The destination keeps its live range, which starts at the register slot.
  if (!Piece.Def.SubReg || Piece.SubReg != Src.getSubReg() ||
      Piece.Def.IsEarlyClobber)
    return std::nullopt;
  Piece.SubReg = Dst.getSubReg();
  if (Dst.getReg().isVirtual())
    return RematPlanner(TII, MRI.getRegClass(Dst.getReg()))
        .placeTogether(Piece);
  if (Piece.Def.RC->contains(Dst.getReg()))
    return RematDest{0, Piece.Def.RC, {Piece}};
  return std::nullopt;
}

bool llvm::needsSameLanes(const MachineOperand *MO) {
  const MachineInstr &MI = *MO->getParent();
  return MI.isCopy() && (MI.isBundled() || MI.getFlag(MachineInstr::LRSplit));
}
