//===----------------------------------------------------------------------===//
//
// Part of the LLVM Project, under the Apache License v2.0 with LLVM Exceptions.
// See https://llvm.org/LICENSE.txt for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "RematPlan.h"
#include "llvm/CodeGen/MachineFunction.h"
#include "llvm/CodeGen/TargetInstrInfo.h"

using namespace llvm;

namespace {

class Planner {
  const TargetInstrInfo &TII;
  const TargetRegisterInfo &TRI;
  const RematUsePoint &Use;

  LaneBitmask getLanes(unsigned SubReg) const {
    return TRI.getSubRegIndexLaneMask(SubReg);
  }

  void constrain(RematDest &Dest, unsigned SubReg,
                 const TargetRegisterClass *RC) const;
  const TargetRegisterClass *getDefClass(const RematPiece &Piece) const;
  void constrainToPieces(RematDest &Dest) const;
  void chooseClass(RematDest &Dest) const;

public:
  Planner(const MachineFunction &MF, const RematUsePoint &Use)
      : TII(*MF.getSubtarget().getInstrInfo()), TRI(TII.getRegisterInfo()),
        Use(Use) {}

  SmallVector<RematPiece, 1> choosePieces(ArrayRef<RematSource> Sources) const;
  std::optional<RematDest> placeTogether(ArrayRef<RematPiece> Pieces) const;
  SmallVector<RematDest, 2> placeApart(ArrayRef<RematPiece> Pieces) const;
};

} // end anonymous namespace

/// Ask the target for slices, and order them. Return none on failure.
SmallVector<RematPiece, 1>
Planner::choosePieces(ArrayRef<RematSource> Sources) const {
  SmallVector<RematPiece, 1> Pieces;
  for (const RematSource &Source : Sources) {
    RematUsePoint Query = Use;
    Query.DefSubReg = Source.SubReg;
    Query.Lanes = Source.Lanes;
    while (Query.Lanes.any()) {
      RematPiece Piece{Source.MI, Query, TII.getRematSlice(*Source.MI, Query)};
      Piece.Use.Lanes &= getLanes(Piece.getSubReg());
      assert((Query.MaySplit || Piece.Use.Lanes == Query.Lanes) &&
             "The slice must cover the lanes");
      Pieces.push_back(Piece);
      Query.Lanes &= ~Piece.Use.Lanes;
      Query.MaySplit = false;
      Query.IsRest = true;
    }
  }

  // A piece may also write lanes that a later def had replaced, so wide ones go
  // first. Give up in the odd case that a lane is still overwritten.
  stable_sort(Pieces, [&](const RematPiece &A, const RematPiece &B) {
    LaneBitmask LanesA = getLanes(A.getSubReg());
    LaneBitmask LanesB = getLanes(B.getSubReg());
    return std::pair(LanesB.getNumLanes(), LanesA) <
           std::pair(LanesA.getNumLanes(), LanesB);
  });
  LaneBitmask Done;
  for (const RematPiece &Piece : Pieces) {
    if ((getLanes(Piece.getSubReg()) & Done).any())
      return {};
    Done |= Piece.Use.Lanes;
  }
  return Pieces;
}

/// Require the part \p SubReg of the wide register to be in \p RC. This leaves
/// Dest.RC null if that is impossible.
void Planner::constrain(RematDest &Dest, unsigned SubReg,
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

const TargetRegisterClass *Planner::getDefClass(const RematPiece &Piece) const {
  return Piece.Slice ? Piece.Slice.DefRC
                     : Piece.Orig->getRegClassConstraint(0, &TII, &TRI);
}

void Planner::constrainToPieces(RematDest &Dest) const {
  for (const RematPiece &Piece : Dest.Pieces)
    constrain(Dest, Piece.getSubReg(), getDefClass(Piece));
  Dest.RC = TRI.getAllocatableClass(Dest.RC);
}

std::optional<RematDest>
Planner::placeTogether(ArrayRef<RematPiece> Pieces) const {
  RematDest Dest{0, Use.RC, to_vector<1>(Pieces)};
  constrainToPieces(Dest);
  if (Pieces.empty() || !Dest.RC)
    return std::nullopt;
  return Dest;
}

void Planner::chooseClass(RematDest &Dest) const {
  // A slice need not be a valid subregister of the wide class, as it may be
  // misaligned there. It is then the widest piece, and has a class of its own.
  if (!Dest.SubReg)
    Dest.RC = Use.RC;
  else if (TRI.isSubRegValidForRegClass(Use.RC, Dest.SubReg))
    Dest.RC = TRI.getSubRegisterClass(Use.RC, Dest.SubReg);
  else if (Dest.Pieces.front().getSubReg() == Dest.SubReg)
    Dest.RC = getDefClass(Dest.Pieces.front());

  // Each reader must end up with a register that it could have had before. The
  // static constraint is not enough: implicit operands and inline assembly rely
  // on the class alone.
  for (const MachineOperand *Read : Use.Reads) {
    unsigned SubReg = Read->getSubReg();
    if (!SubReg || (getLanes(SubReg) & getLanes(Dest.SubReg)).none())
      continue;
    constrain(Dest, SubReg, TRI.getSubRegisterClass(Use.RC, SubReg));
    constrain(Dest, SubReg,
              Read->getParent()->getRegClassConstraint(Read->getOperandNo(),
                                                       &TII, &TRI));
  }
  constrainToPieces(Dest);
}

/// Give a register to each piece or operand that no other one contains.
SmallVector<RematDest, 2>
Planner::placeApart(ArrayRef<RematPiece> Pieces) const {
  SmallVector<unsigned, 8> Parts;
  for (const RematPiece &Piece : Pieces)
    Parts.push_back(Piece.getSubReg());
  for (const MachineOperand *Read : Use.Reads)
    Parts.push_back(Read->getSubReg());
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
      if ((getLanes(Piece.getSubReg()) & getLanes(SubReg)).any())
        Dest.Pieces.push_back(Piece);
    if (!Dest.Pieces.empty())
      chooseClass(Dest);
    if (!Dest.RC)
      return {};
  }
  return Dests;
}

std::optional<RematDest> llvm::planRematInPlace(ArrayRef<RematSource> Sources,
                                                RematUsePoint Use) {
  if (Sources.empty())
    return std::nullopt;
  Use.Reads = {};
  Planner P(*Sources.front().MI->getMF(), Use);
  return P.placeTogether(P.choosePieces(Sources));
}

SmallVector<RematDest, 2> llvm::planRematForReads(ArrayRef<RematSource> Sources,
                                                  const RematUsePoint &Use) {
  if (Sources.empty())
    return {};
  Planner P(*Sources.front().MI->getMF(), Use);
  SmallVector<RematDest, 2> Dests = P.placeApart(P.choosePieces(Sources));
  if (Dests.empty())
    if (std::optional<RematDest> Wide = planRematInPlace(Sources, Use))
      Dests.push_back(std::move(*Wide));
  return Dests;
}

bool llvm::needsSameLanes(const MachineOperand *MO) {
  const MachineInstr &MI = *MO->getParent();
  return MI.isCopy() && (MI.isBundled() || MI.getFlag(MachineInstr::LRSplit));
}
