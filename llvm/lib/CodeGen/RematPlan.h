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
/// subregister indices are relative to it, except those that the target gets
/// and gives, in RematPiece::Use and RematPiece::Def.
///
//===----------------------------------------------------------------------===//

#ifndef LLVM_LIB_CODEGEN_REMATPLAN_H
#define LLVM_LIB_CODEGEN_REMATPLAN_H

#include "llvm/ADT/SmallVector.h"
#include "llvm/CodeGen/RematUse.h"

namespace llvm {

class LiveIntervals;
class MachineBasicBlock;
class MachineInstr;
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
  SliceDef Def;
  /// What the target was asked.
  RematUse Use = {};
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
  const LiveIntervals *LIS;
  bool MaySplit;

  using Operands = ArrayRef<const MachineOperand *>;

  LaneBitmask getLanes(unsigned SubReg) const {
    return TRI.getSubRegIndexLaneMask(SubReg) & WideRC->getLaneMask();
  }
  bool canNarrowInputs(const MachineInstr &MI) const;
  RematPieces coverDef(const RematSource &Source, Operands Ops) const;
  RematPieces coverSlot(const RematSource &Source) const;
  void constrain(RematDest &Dest, unsigned SubReg,
                 const TargetRegisterClass *RC) const;
  void chooseClass(RematDest &Dest, Operands Ops,
                   ArrayRef<RematPiece> Spills) const;

public:
  /// Plan for a wide register of class \p RC. Given \p LIS, a slice may read
  /// fewer lanes of an input than the original. With \p MaySplit, it may take
  /// several slices to repeat one instruction.
  RematPlanner(const TargetInstrInfo &TII, const TargetRegisterClass *RC,
               const LiveIntervals *LIS = nullptr, bool MaySplit = true);

  /// Ask the target for the one slice that gives \p MO all of \p Source.
  RematPiece getPiece(const RematSource &Source,
                      const MachineOperand *MO) const;

  /// Return the cheapest slices that cover all of \p Sources, in the order in
  /// which to emit them, or none. They are for \p Ops, which can get new
  /// registers. Without those, they work on the wide register.
  RematPieces cover(ArrayRef<RematSource> Sources, Operands Ops = {}) const;

  LaneBitmask getLanes(ArrayRef<RematPiece> Pieces) const;
  static unsigned getCost(ArrayRef<RematPiece> Pieces);

  /// Put \p Pieces into one register of the wide class, or of a subclass.
  std::optional<RematDest> placeTogether(ArrayRef<RematPiece> Pieces) const;

  /// Put \p Pieces into new registers that are as small as possible. Each of
  /// \p Ops and of \p Spills lies within one. Return none on failure.
  SmallVector<RematDest, 2> placeApart(ArrayRef<RematPiece> Pieces,
                                       Operands Ops,
                                       ArrayRef<RematPiece> Spills = {}) const;

  /// Plan to compute \p Sources into the lanes of one wide register.
  std::optional<RematDest> planInPlace(ArrayRef<RematSource> Sources) const;

  /// Plan to compute them for \p Ops, into small registers or else a wide one.
  SmallVector<RematDest, 2> planApart(ArrayRef<RematSource> Sources,
                                      Operands Ops) const;
};

/// Return true if \p MI can be repeated or replaced as the def of operand 0.
bool isRematSource(const MachineInstr &MI);

/// Threads may leave a cycle in different rounds. Each keeps the result of its
/// own last round, but an input that all of them share moves on. Return true if
/// that may keep \p MI from being repeated in \p MBB.
bool mayReadLaterRound(const MachineInstr &MI, const MachineBasicBlock &MBB);

/// Return the lanes of their register that \p Reads read.
LaneBitmask getLanesRead(ArrayRef<MachineOperand *> Reads);

/// If \p Copy reads exactly a slice of the result of \p Def, plan to write that
/// to its destination. The inputs of \p Def must be available there.
std::optional<RematDest> planForCopy(const MachineInstr &Def,
                                     const MachineInstr &Copy,
                                     const LiveIntervals &LIS);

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
