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
                           ArrayRef<const MachineOperand *> Operands)
    : TII(TII), TRI(TII.getRegisterInfo()), WideRC(RC), Operands(Operands) {}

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
bool RematPlanner::canNarrowSources(const MachineInstr &MI) const {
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

/// Return true if the operands that need lanes of \p Piece can get them.
bool RematPlanner::suitsOperands(const RematPiece &Piece) const {
  // A slot has no class of its own, so it should not restrict the register.
  bool FitsInPlace = Piece.Source.Slot
                         ? TRI.getMatchingSuperRegClass(WideRC, Piece.Def.RC,
                                                        Piece.SubReg) == WideRC
                         : TRI.isSubRegValidForRegClass(WideRC, Piece.SubReg);
  if (Operands.empty())
    return FitsInPlace;

  LaneBitmask Lanes = getLanes(Piece.SubReg);
  return all_of(Operands, [&](const MachineOperand *MO) {
    LaneBitmask Named = getLanes(MO->getSubReg());
    LaneBitmask Needed = Named & Piece.Source.Lanes;
    if ((Needed & Lanes).none() || Named == Lanes)
      return true;
    // The operand's other lanes are undefined, or come from other slices.
    if ((Named & ~Lanes).any())
      return FitsInPlace && (Piece.Source.Slot || (Needed & ~Lanes).none());
    unsigned Inner =
        TRI.reverseComposeSubRegIndices(Piece.SubReg, MO->getSubReg());
    return Inner && TRI.getSubClassWithSubReg(Piece.Def.RC, Inner);
  });
}

/// Return the slice of \p Source for \p SubReg, if there is one that is of use.
std::optional<RematPiece> RematPlanner::getPiece(const RematSource &Source,
                                                 unsigned SubReg) const {
  std::optional<unsigned> Part =
      Source.Slot ? SubReg : getRelativeSubReg(TRI, Source.SubReg, SubReg);
  if (!Part || (getLanes(SubReg) & ~Source.Allowed).any())
    return std::nullopt;
  std::optional<SliceDef> Def = Source.Slot
                                    ? TII.getSpillSlice(WideRC, *Part)
                                    : TII.getSliceDef(*Source.MI, *Part);
  if (!Def || (Def->NarrowsSources && !canNarrowSources(*Source.MI)))
    return std::nullopt;
  RematPiece Piece{Source, SubReg, *Part, *Def};
  if (*Part && !suitsOperands(Piece))
    return std::nullopt;
  return Piece;
}

/// Return the cheapest of \p Pieces that cover \p Needed and do not overlap, or
/// with \p OnlyOne the cheapest single one.
static RematPieces chooseCheapest(SmallVectorImpl<RematPiece> &Pieces,
                                  LaneBitmask Needed, bool OnlyOne,
                                  const TargetRegisterInfo &TRI) {
  auto GetLanes = [&](const RematPiece &Piece) {
    return TRI.getSubRegIndexLaneMask(Piece.SubReg);
  };
  auto GetLanesBelow = [&](const RematPiece &Piece) {
    return LaneBitmask(maskTrailingOnes<LaneBitmask::Type>(
        countr_zero(GetLanes(Piece).getAsInteger())));
  };
  stable_sort(Pieces, [&](const RematPiece &A, const RematPiece &B) {
    return GetLanesBelow(A) < GetLanesBelow(B);
  });

  // A chain is a piece, and the best way to cover the needed lanes below it.
  struct Chain {
    const RematPiece *Last = nullptr;
    const Chain *Rest = nullptr;
    LaneBitmask Lanes;
    unsigned Cost = 0, Length = 0, NumMisaligned = 0;
  };
  SmallVector<Chain, 16> Chains(1);
  Chains.reserve(Pieces.size() + 1);
  auto FindBest = [&](LaneBitmask Within) {
    const Chain *Best = nullptr;
    for (const Chain &C : Chains)
      if ((C.Lanes & ~Within).none() && (Needed & Within & ~C.Lanes).none() &&
          (!Best ||
           std::tie(C.Cost, C.Length, C.NumMisaligned) <
               std::tie(Best->Cost, Best->Length, Best->NumMisaligned)))
        Best = &C;
    return Best;
  };
  for (const RematPiece &Piece : Pieces) {
    const Chain *Rest = FindBest(GetLanesBelow(Piece));
    if (!Rest || (OnlyOne && Rest->Last))
      continue;
    bool IsMisaligned =
        Piece.Part && TRI.getSubRegIdxOffset(Piece.Part) %
                          PowerOf2Ceil(TRI.getSubRegIdxSize(Piece.Part));
    Chains.push_back({&Piece, Rest, Rest->Lanes | GetLanes(Piece),
                      Rest->Cost + Piece.Def.Cost, Rest->Length + 1,
                      Rest->NumMisaligned + IsMisaligned});
  }

  RematPieces Result;
  for (const Chain *C = FindBest(LaneBitmask::getAll()); C && C->Last;
       C = C->Rest)
    Result.push_back(*C->Last);
  return Result;
}

RematPieces RematPlanner::cover(ArrayRef<RematSource> Sources) const {
  RematPieces Result;
  for (const RematSource &Source : Sources) {
    SmallVector<RematPiece, 16> Pieces;
    if (std::optional<RematPiece> Whole = getPiece(Source, Source.SubReg))
      Pieces.push_back(*Whole);

    LaneBitmask All = getLanes(Source.SubReg), Needed = Source.Lanes & All;
    if (Needed != All) {
      for (unsigned SubReg : seq(1U, TRI.getNumSubRegIndices())) {
        LaneBitmask Lanes = TRI.getSubRegIndexLaneMask(SubReg);
        if ((Lanes & Needed).any() && (Lanes & ~All).none() && Lanes != All)
          if (std::optional<RematPiece> Piece = getPiece(Source, SubReg))
            Pieces.push_back(*Piece);
      }
    }
    RematPieces Best = chooseCheapest(Pieces, Needed, !MaySplit, TRI);

    // Several defs have to be in registers at once, and with their sources.
    // That is harder to allocate than one def, unless they are much smaller.
    if (Best.size() > 1 && !Source.Slot) {
      RematPieces One = chooseCheapest(Pieces, Needed, /*OnlyOne=*/true, TRI);
      if (!One.empty() &&
          2 * getLanes(Best).getNumLanes() > getLanes(One).getNumLanes())
        Best = One;
    }
    if (Best.empty())
      return {};
    append_range(Result, Best);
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

void RematPlanner::chooseClass(RematDest &Dest,
                               ArrayRef<RematPiece> Saves) const {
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
  for (const MachineOperand *MO : Operands) {
    unsigned SubReg = MO->getSubReg();
    if (!SubReg || (getLanes(SubReg) & getLanes(Dest.SubReg)).none())
      continue;
    constrain(Dest, SubReg, TRI.getSubRegisterClass(WideRC, SubReg));
    constrain(
        Dest, SubReg,
        MO->getParent()->getRegClassConstraint(MO->getOperandNo(), &TII, &TRI));
  }
  for (const RematPiece &Piece : concat<const RematPiece>(Dest.Pieces, Saves))
    if ((getLanes(Piece.SubReg) & getLanes(Dest.SubReg)).any())
      constrain(Dest, Piece.SubReg, Piece.Def.RC);
  Dest.RC = TRI.getAllocatableClass(Dest.RC);
}

SmallVector<RematDest, 2>
RematPlanner::placeApart(ArrayRef<RematPiece> Pieces,
                         ArrayRef<RematPiece> Saves) const {
  // Give a register to each piece or operand that no other one contains.
  SmallVector<unsigned, 8> Parts;
  for (const RematPiece &Piece : concat<const RematPiece>(Pieces, Saves))
    Parts.push_back(Piece.SubReg);
  for (const MachineOperand *MO : Operands)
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
    chooseClass(Dest, Saves);
    if (!Dest.RC)
      return {};
  }
  return Dests;
}

std::optional<RematDest>
RematPlanner::planInPlace(ArrayRef<RematSource> Sources) const {
  RematPlanner InPlace = *this;
  InPlace.Operands = {};
  RematPieces Pieces = InPlace.cover(Sources);
  if (Pieces.empty())
    return std::nullopt;
  return placeTogether(Pieces);
}

SmallVector<RematDest, 2>
RematPlanner::planApart(ArrayRef<RematSource> Sources) const {
  if (Sources.empty())
    return {};
  SmallVector<RematDest, 2> Dests = placeApart(cover(Sources));
  if (!Dests.empty() &&
      none_of(Dests, [](const RematDest &D) { return D.Pieces.empty(); }))
    return Dests;
  if (std::optional<RematDest> Wide = planInPlace(Sources))
    return {*Wide};
  return {};
}

bool llvm::needsSameLanes(const MachineOperand *MO) {
  const MachineInstr &MI = *MO->getParent();
  return MI.isCopy() && (MI.isBundled() || MI.getFlag(MachineInstr::LRSplit));
}
