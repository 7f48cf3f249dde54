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
/// InlineSpiller calls planReloads once, and then rewrite for each instruction
/// that it does not remove.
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
  int Slot = 0;

  /// The lanes that something loads. No others need to be stored.
  LaneBitmask Loaded = LaneBitmask::getAll();

  /// What an instruction gets by rematerialization instead of from the slot.
  DenseMap<const MachineInstr *, SmallVector<RematSource, 4>> Recomputed;

  LaneBitmask getLiveLanes(Register Reg, SlotIndex Idx) const;
  Register getSiblingDest(const MachineInstr &MI, Register Reg) const;
  LaneBitmask getLanesToLoad(const MachineInstr &MI, Register Reg) const;
  LaneBitmask getAccessedLanes(const MachineInstr &MI, Register Reg) const;
  LaneBitmask getLanesToStore(const MachineInstr &MI, Register Reg) const;
  RematPieces planLoads(const MachineInstr &MI, Register Reg, LaneBitmask Lanes,
                        ArrayRef<RematSource> Remats = {}) const;
  RematPieces planStores(const MachineInstr &MI, Register Reg) const;
  void chooseRemats(const MachineInstr &MI, Register Reg,
                    ArrayRef<Register> Regs);
  void noteUnstored(const MachineInstr &MI, Register Reg,
                    ArrayRef<RematPiece> Stores);

public:
  /// The instructions that stand for one that named a spilled register.
  struct Result {
    unsigned NumLoads = 0;
    SmallVector<MachineInstr *, 4> Stores;
    /// Whether the instruction is left without a def that is live.
    bool IsDead = false;
  };

  /// Return true if the slot of \p Original is addressed by lane.
  static bool isAddressedByLane(Register Original, const LiveIntervals &LIS,
                                const MachineFunction &MF);

  /// If \p MI copies lanes of \p Reg to or from the same lanes of another
  /// virtual register, return that. It may be a bundle of split copies.
  static Register getCopyPartner(const MachineInstr &MI, Register Reg);

  /// Plan to store \p Lanes of a register of class \p RC, and no more than
  /// \p Allowed. Return none if that is impossible.
  static RematPieces planStores(const TargetInstrInfo &TII,
                                const TargetRegisterClass *RC,
                                LaneBitmask Lanes, LaneBitmask Allowed);

  /// Insert and index stores to \p Slot from \p Reg, which stands for the part
  /// \p SubReg of the wide register. Leave out those of other parts.
  static SmallVector<MachineInstr *, 4>
  emitStores(ArrayRef<RematPiece> Stores, Register Reg, unsigned SubReg,
             int Slot, MachineBasicBlock &MBB, MachineBasicBlock::iterator I,
             LiveIntervals &LIS);

  LaneSpiller(Register Original, LiveIntervals &LIS, VirtRegMap &VRM,
              LiveRangeEdit::Delegate *Delegate);

  /// Return true if what \p MI writes to \p Reg can go to the shared slot.
  bool canStore(const MachineInstr &MI, Register Reg) const;

  /// Return true if each subrange of \p Reg can be stored without the others.
  bool canStoreEachLane(Register Reg) const;

  /// Decide what the readers of \p Regs load from \p StackSlot.
  void planReloads(ArrayRef<Register> Regs, int StackSlot);

  /// Return the lanes that the reader \p MI of \p Reg is sure to find stored.
  LaneBitmask getStoredLanes(const MachineInstr &MI, Register Reg) const;

  /// \p Copy writes a spilled register from a sibling. Plan to store from that
  /// sibling instead, just after \p Idx. Return none if that would cost more.
  RematPieces planStoresOfSource(const MachineInstr &Copy, SlotIndex Idx) const;

  /// Emit those stores before \p I, and flag \p Copy as dead.
  SmallVector<MachineInstr *, 4> storeSource(ArrayRef<RematPiece> Stores,
                                             MachineInstr &Copy,
                                             MachineBasicBlock::iterator I);

  /// Make \p MI work on the slot in place of \p Reg. This may erase it. Do
  /// nothing if it needs the whole slot, as that access may be folded.
  std::optional<Result> rewrite(MachineInstr &MI, Register Reg);
};

} // namespace llvm

#endif // LLVM_LIB_CODEGEN_LANESPILLER_H
