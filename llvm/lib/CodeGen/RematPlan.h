//===----------------------------------------------------------------------===//
//
// Part of the LLVM Project, under the Apache License v2.0 with LLVM Exceptions.
// See https://llvm.org/LICENSE.txt for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Works out which slices to emit for an instruction, and which registers they
/// work on, without changing anything. RematSlicer carries the plans out.
///
/// The wide register is the one that the instruction names now. Lane masks and
/// subregister indices are relative to it, except for RematPiece::Part.
///
//===----------------------------------------------------------------------===//

#ifndef LLVM_LIB_CODEGEN_REMATPLAN_H
#define LLVM_LIB_CODEGEN_REMATPLAN_H

#include "llvm/ADT/SmallVector.h"
#include "llvm/CodeGen/RematUse.h"

namespace llvm {

class LiveIntervals;
class MachineOperand;
class TargetInstrInfo;

/// Where some lanes of a register can come from: an instruction to repeat, or a
/// spill slot that has the layout of the register.
struct RematSource {
  /// With a slot, this is null or a reload from it.
  const MachineInstr *MI;
  /// The part of the register that the result of MI fills. 0 is all of it.
  unsigned SubReg;
  /// The lanes to take. Later defs may have replaced the others.
  LaneBitmask Lanes;
  std::optional<int> Slot = std::nullopt;
  /// The lanes that a slice may cover, needed or not.
  LaneBitmask Allowed = LaneBitmask::getAll();
};

/// One slice to emit.
struct RematPiece {
  RematSource Source;
  /// The part of the wide register that it covers. 0 is all of it.
  unsigned SubReg;
  /// The same, as the target names it: within the result or the slot.
  unsigned Part;
  SliceDef Def;
};

using RematPieces = SmallVector<RematPiece, 1>;

/// One register to write.
struct RematDest {
  /// The part of the wide register that it stands for. 0 is all of it.
  unsigned SubReg = 0;
  const TargetRegisterClass *RC = nullptr;
  /// Its defs, in the order in which to emit them.
  RematPieces Pieces;

  /// Whether this is just a clone of an instruction that writes all lanes.
  bool isWhole() const {
    return !SubReg && Pieces.size() == 1 && !Pieces.front().SubReg;
  }
};

class RematPlanner {
  const TargetInstrInfo &TII;
  const TargetRegisterInfo &TRI;
  const TargetRegisterClass *WideRC;
  ArrayRef<const MachineOperand *> Operands;

  LaneBitmask getLanes(unsigned SubReg) const {
    return TRI.getSubRegIndexLaneMask(SubReg) & WideRC->getLaneMask();
  }
  bool canNarrowSources(const MachineInstr &MI) const;
  bool suitsOperands(const RematPiece &Piece) const;
  std::optional<RematPiece> getPiece(const RematSource &Source,
                                     unsigned SubReg) const;
  void constrain(RematDest &Dest, unsigned SubReg,
                 const TargetRegisterClass *RC) const;
  void chooseClass(RematDest &Dest, ArrayRef<RematPiece> Saves) const;

public:
  /// If set, a slice may read fewer lanes of a register than the original.
  const LiveIntervals *LIS = nullptr;
  /// Whether it may take several slices to repeat one instruction.
  bool MaySplit = true;

  /// Plan for a wide register of class \p RC. The slices are for \p Operands,
  /// which can get new registers. With none, they work on the wide register.
  RematPlanner(const TargetInstrInfo &TII, const TargetRegisterClass *RC,
               ArrayRef<const MachineOperand *> Operands = {});

  /// Return the cheapest slices that cover all of \p Sources, in the order in
  /// which to emit them. Return none on failure.
  RematPieces cover(ArrayRef<RematSource> Sources) const;

  LaneBitmask getLanes(ArrayRef<RematPiece> Pieces) const;
  static unsigned getCost(ArrayRef<RematPiece> Pieces);

  /// Put \p Pieces into one register of the wide class, or of a subclass.
  std::optional<RematDest> placeTogether(ArrayRef<RematPiece> Pieces) const;

  /// Put \p Pieces into new registers that are as small as possible. Each
  /// operand and each of \p Saves lies within one. Return none on failure.
  SmallVector<RematDest, 2> placeApart(ArrayRef<RematPiece> Pieces,
                                       ArrayRef<RematPiece> Saves = {}) const;

  /// Plan to compute \p Sources into the lanes of one wide register.
  std::optional<RematDest> planInPlace(ArrayRef<RematSource> Sources) const;

  /// Plan to compute them into small registers, or else into a wide one.
  SmallVector<RematDest, 2> planApart(ArrayRef<RematSource> Sources) const;
};

/// Return the index that names \p Inner within \p Outer, both being indices of
/// one register. Return std::nullopt if \p Outer does not contain \p Inner.
std::optional<unsigned> getRelativeSubReg(const TargetRegisterInfo &TRI,
                                          unsigned Outer, unsigned Inner);

/// Return true if \p MO is the source of a copy that depends on the lanes of
/// source and destination lining up. A split copy is usually free because they
/// do, and the copies of a bundle may overwrite each other's sources if not.
bool needsSameLanes(const MachineOperand *MO);

} // namespace llvm

#endif // LLVM_LIB_CODEGEN_REMATPLAN_H
