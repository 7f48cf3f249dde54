//===----------------------------------------------------------------------===//
//
// Part of the LLVM Project, under the Apache License v2.0 with LLVM Exceptions.
// See https://llvm.org/LICENSE.txt for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Spills a register to a slot that is addressed by lane. A def stores the live
/// lanes that it writes, and a use loads the lanes that it reads:
///
///   %0.sub1 = DEF                   %1 = DEF
///                                   STORE %1, %stack.0, 4
///   ...                       =>    ...
///                                   %2 = LOAD %stack.0, 4
///   USE %0.sub1                     USE %2
///
/// All products of splitting one original register share the slot. So a store
/// writes a lane only with the value that the original has in it, or where that
/// lane is dead in the original. Within that rule, an access covers lanes that
/// it does not need if that saves instructions.
///
/// If the register has no subranges, or the target cannot access a part of a
/// slot, each access is of all lanes, and the rule is the same.
///
/// For each register that it spills, InlineSpiller
///  1. asks canSpill for each def, and gives it a slot of its own if one fails;
///  2. calls planReloads;
///  3. calls rewrite for each instruction that it does not remove. For a copy
///     from a sibling, it may call planSpillsOfSource and spillSource instead.
///
//===----------------------------------------------------------------------===//

#ifndef LLVM_LIB_CODEGEN_LANESPILLER_H
#define LLVM_LIB_CODEGEN_LANESPILLER_H

#include "RematPlan.h"
#include "llvm/CodeGen/RematSlicer.h"

namespace llvm {

class LaneSpiller {
  LiveIntervals &LIS;
  VirtRegMap &VRM;
  MachineRegisterInfo &MRI;
  const TargetInstrInfo &TII;
  const TargetRegisterInfo &TRI;
  LiveRangeEdit::Delegate *TheDelegate;
  RematSlicer Slicer;
  const LiveInterval &OrigLI;
  /// Whether an access may be of less than the whole slot.
  bool HasSlices;
  int Slot = 0;

  /// The lanes that something reloads. No others need to be spilled.
  LaneBitmask Loaded = LaneBitmask::getAll();

  /// What an instruction gets by rematerialization instead of from the slot.
  DenseMap<const MachineInstr *, SmallVector<RematSource, 4>> Remats;

  LaneBitmask getLiveLanes(Register Reg, SlotIndex Idx) const;
  Register getSiblingDest(const MachineInstr &MI, Register Reg) const;
  LaneBitmask getLanesToReload(const MachineInstr &MI, Register Reg) const;
  LaneBitmask getAccessedLanes(const MachineInstr &MI, Register Reg) const;
  LaneBitmask getLanesFromSlot(const MachineInstr &MI, Register Reg) const;
  LaneBitmask getLanesToSpill(const MachineInstr &MI, Register Reg) const;
  RematPieces planReload(const MachineInstr &MI, Register Reg,
                         LaneBitmask Lanes,
                         ArrayRef<RematSource> Others = {}) const;
  RematPieces planAccess(Register Reg, LaneBitmask Lanes,
                         LaneBitmask Allowed) const;
  RematPieces planSpills(const MachineInstr &MI, Register Reg) const;
  void chooseRemats(const MachineInstr &MI, Register Reg,
                    ArrayRef<Register> Regs);
  void noteUnspilled(const MachineInstr &MI, Register Reg,
                     ArrayRef<RematPiece> Spills);

public:
  /// The instructions that stand for one that named a spilled register.
  struct Result {
    unsigned NumReloads = 0;
    SmallVector<MachineInstr *, 4> Spills;
    /// Whether the instruction is left without a def that is live.
    bool IsDead = false;
  };

  /// Insert and index \p Spills to \p Slot from \p Reg, which stands for the
  /// part \p SubReg of the wide register. Leave out those of other parts.
  static SmallVector<MachineInstr *, 4>
  emitSpills(ArrayRef<RematPiece> Spills, Register Reg, unsigned SubReg,
             int Slot, MachineBasicBlock &MBB, MachineBasicBlock::iterator I,
             LiveIntervals &LIS);

  LaneSpiller(Register Original, LiveIntervals &LIS, VirtRegMap &VRM,
              LiveRangeEdit::Delegate *Delegate);

  /// If \p MI copies lanes of \p Reg to or from the same lanes of another
  /// register, return that. Given slices, it may be a bundle of split copies.
  Register getCopyPartner(const MachineInstr &MI, Register Reg) const;

  /// Return true if what \p MI writes to \p Reg can go to the shared slot.
  bool canSpill(const MachineInstr &MI, Register Reg) const;

  /// Return true if that stays so, whichever subranges of \p Reg are left.
  bool canSpillEachLane(Register Reg) const;

  /// Decide what the readers of \p Regs reload from \p StackSlot.
  void planReloads(ArrayRef<Register> Regs, int StackSlot);

  /// Return the lanes that the reader \p MI of \p Reg is sure to find spilled.
  LaneBitmask getSpilledLanes(const MachineInstr &MI, Register Reg) const;

  /// \p Copy writes a spilled register from a sibling. Plan to spill that
  /// sibling instead, just after \p Idx. Return none if that would cost more.
  RematPieces planSpillsOfSource(const MachineInstr &Copy, SlotIndex Idx) const;

  /// Emit those spills before \p I, and flag \p Copy as dead.
  SmallVector<MachineInstr *, 4> spillSource(ArrayRef<RematPiece> Spills,
                                             MachineInstr &Copy,
                                             MachineBasicBlock::iterator I);

  /// Make \p MI work on the slot in place of \p Reg. This may erase it. Do
  /// nothing if it needs the whole slot, as that access may be folded.
  std::optional<Result> rewrite(MachineInstr &MI, Register Reg);
};

} // namespace llvm

#endif // LLVM_LIB_CODEGEN_LANESPILLER_H
