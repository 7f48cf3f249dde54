//===----------------------------------------------------------------------===//
//
// Part of the LLVM Project, under the Apache License v2.0 with LLVM Exceptions.
// See https://llvm.org/LICENSE.txt for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Translates between getRematSlice and getSliceDef, in both directions.
///
//===----------------------------------------------------------------------===//

#include "RematSliceCompat.h"
#include "RematPlan.h"
#include "llvm/CodeGen/MachineRegisterInfo.h"
#include "llvm/CodeGen/RematSlice.h"
#include "llvm/CodeGen/TargetInstrInfo.h"

using namespace llvm;

RematSlice TargetInstrInfo::getRematSlice(const MachineInstr &Orig,
                                          const RematUsePoint &Use) const {
  return RematSlice();
}

void TargetInstrInfo::reMaterialize(MachineBasicBlock &MBB,
                                    MachineBasicBlock::iterator I,
                                    Register DestReg, unsigned SubIdx,
                                    const MachineInstr &Orig,
                                    const RematUsePoint &Use,
                                    const RematSlice &Slice) const {
  assert(!Slice && "A target that offers a slice must emit it");
  reMaterialize(MBB, I, DestReg, SubIdx, Orig, /*Part=*/0, RematUse());
}

/// Return the use of exactly \p Part of the result of \p Orig, and its slice.
static std::pair<RematUsePoint, RematSlice>
askForPart(const TargetInstrInfo &TII, const MachineInstr &Orig,
           unsigned Part) {
  const TargetRegisterInfo &TRI = TII.getRegisterInfo();
  const MachineOperand &Def = Orig.getOperand(0);
  unsigned SubReg = TRI.composeSubRegIndices(Def.getSubReg(), Part);
  RematUsePoint Use;
  Use.RC = Orig.getMF()->getRegInfo().getRegClass(Def.getReg());
  Use.DefSubReg = Def.getSubReg();
  Use.Lanes = TRI.getSubRegIndexLaneMask(SubReg);
  RematSlice Slice = TII.getRematSlice(Orig, Use);
  return {Use, Slice.SubReg == SubReg ? Slice : RematSlice()};
}

std::optional<SliceDef>
llvm::getSliceDefFromRematSlice(const TargetInstrInfo &TII,
                                const MachineInstr &Orig, unsigned Part) {
  auto [Use, Slice] = askForPart(TII, Orig, Part);
  if (!Slice)
    return std::nullopt;
  return SliceDef{Slice.DefRC,
                  WholeRematSliceCost / 2 + Use.Lanes.getNumLanes(),
                  Slice.IsEarlyClobber};
}

void llvm::emitRematSlice(const TargetInstrInfo &TII, MachineBasicBlock &MBB,
                          MachineBasicBlock::iterator I, Register DestReg,
                          unsigned SubIdx, const MachineInstr &Orig,
                          unsigned Part) {
  auto [Use, Slice] = askForPart(TII, Orig, Part);
  TII.reMaterialize(MBB, I, DestReg, SubIdx, Orig, Use, Slice);
}

RematSlice llvm::findRematSlice(const TargetInstrInfo &TII,
                                const MachineInstr &Orig,
                                const RematUsePoint &Use) {
  RematPlanner Planner(TII, Use.RC, Use.Reads);
  Planner.LIS = Use.LIS;
  Planner.MaySplit = Use.MaySplit;
  RematSource Source{&Orig, Use.DefSubReg, Use.Lanes};
  RematPieces Pieces = Planner.cover(Source);

  // The caller asks at most twice.
  if (Pieces.size() > 2) {
    Planner.MaySplit = false;
    Pieces = Planner.cover(Source);
  }
  if (Pieces.empty() || !Pieces.front().Part)
    return RematSlice();
  const RematPiece &Piece =
      *min_element(Pieces, [&](const RematPiece &A, const RematPiece &B) {
        return Planner.getLanes(A) < Planner.getLanes(B);
      });
  return {Piece.SubReg, Piece.Def.RC, Piece.Def.IsEarlyClobber};
}

void llvm::emitFoundRematSlice(const TargetInstrInfo &TII,
                               MachineBasicBlock &MBB,
                               MachineBasicBlock::iterator I, Register DestReg,
                               unsigned SubIdx, const MachineInstr &Orig,
                               const RematUsePoint &Use,
                               const RematSlice &Slice) {
  const TargetRegisterInfo &TRI = TII.getRegisterInfo();
  RematUse NewUse;
  NewUse.Lanes =
      TRI.reverseComposeSubRegIndexLaneMask(Use.DefSubReg, Use.Lanes);
  TII.reMaterialize(
      MBB, I, DestReg, SubIdx, Orig,
      Slice ? *getRelativeSubReg(TRI, Use.DefSubReg, Slice.SubReg) : 0, NewUse);
}
