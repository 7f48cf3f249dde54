//===----------------------------------------------------------------------===//
//
// Part of the LLVM Project, under the Apache License v2.0 with LLVM Exceptions.
// See https://llvm.org/LICENSE.txt for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Computes only those lanes of a rematerializable value that are read:
///
///   %0:rc_256 = LOAD_256 %base, 0
///   ...                                   %1:rc_32 = LOAD_32 %base, 20
///   USE %0.sub5                     =>    USE %1
///
/// The target chooses and emits the slices. Every other change is made here:
/// registers, classes, readers and live intervals. Each method first makes a
/// complete plan, and leaves the function alone if there is none.
///
/// A register that is narrower than the one it replaces is its own original in
/// the VirtRegMap. It shares neither a stack slot nor a lane numbering with the
/// products of splitting the wide register.
///
//===----------------------------------------------------------------------===//

#ifndef LLVM_CODEGEN_REMATSLICER_H
#define LLVM_CODEGEN_REMATSLICER_H

#include "llvm/CodeGen/LiveRangeEdit.h"

namespace llvm {

class LiveRegMatrix;
struct RematDest;
struct RematPiece;
struct RematSource;

class RematSlicer {
public:
  /// When a single def is replaced with several.
  enum SplitKind { Never, IfCheaper, ForEachRead };

  /// Before an instruction, or at the end of a block.
  struct InsertPoint {
    MachineBasicBlock &MBB;
    MachineBasicBlock::iterator I;

    InsertPoint(MachineBasicBlock &MBB, MachineBasicBlock::iterator I)
        : MBB(MBB), I(I) {}
    InsertPoint(MachineInstr &MI) : MBB(*MI.getParent()), I(MI) {}
  };

private:
  MachineRegisterInfo &MRI;
  const TargetInstrInfo &TII;
  const TargetRegisterInfo &TRI;
  LiveIntervals &LIS;
  VirtRegMap *VRM;
  LiveRangeEdit::Delegate *TheDelegate;

  MachineInstr &emit(const RematPiece &Piece, Register Reg, unsigned SubReg,
                     InsertPoint Before, const MachineOperand *Read = nullptr);
  void emitBefore(const RematDest &Dest, Register Reg, InsertPoint Before,
                  ArrayRef<MachineOperand *> Operands = {});
  void replace(MachineInstr &Old, MachineInstr &New);
  Register createRegister(Register Wide, const RematDest &Dest);
  bool tryRewrite(MachineOperand &MO, Register Reg, unsigned SubReg) const;
  LaneBitmask getLanesRead(ArrayRef<MachineOperand *> Reads) const;
  std::optional<RematSource> getReplaceable(const MachineInstr &MI) const;
  SmallVector<RematDest, 2> planNarrowing(Register Reg,
                                          ArrayRef<MachineOperand *> Reads,
                                          SplitKind Split) const;
  Register narrowTo(Register Reg, const RematDest &Dest, bool KeepDefs);
  bool trimCopy(MachineInstr &Copy, LaneBitmask Lanes);
  void forgetLanes(LiveInterval &LI, SlotIndex Def, LaneBitmask Lanes);

public:
  /// \p VRM is null before register allocation. The target must have enabled
  /// slices.
  LLVM_ABI RematSlicer(MachineFunction &MF, LiveIntervals &LIS,
                       VirtRegMap *VRM = nullptr,
                       LiveRangeEdit::Delegate *Delegate = nullptr);

  /// Emit \p Dests into new registers, and make \p Operands name those. Return
  /// them. They have no live intervals yet.
  LLVM_ABI SmallVector<Register, 2>
  emitForOperands(ArrayRef<RematDest> Dests,
                  ArrayRef<MachineOperand *> Operands, InsertPoint Before);

  /// Replace \p MI, a def or a split copy, with the defs of \p Dest. They write
  /// the same register, whose live interval is updated. No source is shrunk.
  LLVM_ABI void redefine(MachineInstr &MI, const RematDest &Dest);

  /// Return true if some def of \p LI writes a lane that is dead.
  LLVM_ABI static bool hasDeadLanes(const LiveInterval &LI);

  /// Make \p MI, a def of \p LI, stop writing lanes that are dead, if it is a
  /// split copy, a reload or rematerializable. Return true if that changed or
  /// erased it. The source of a copy is not shrunk. With \p IsFinal, \p LI can
  /// keep its physical register.
  LLVM_ABI bool trimDef(LiveInterval &LI, MachineInstr &MI,
                        bool IsFinal = false);

  /// Recompute what \p Reads read of the result of \p Def, and make them read
  /// the new registers, which are returned. It is up to the caller that this is
  /// the same value, and to update all live intervals.
  LLVM_ABI SmallVector<Register, 2>
  rematerializeForReads(const MachineInstr &Def,
                        ArrayRef<MachineOperand *> Reads, InsertPoint Before);

  /// Recompute what the bundle \p MI reads of \p LI in new registers, and make
  /// it read those. \p LI is not shrunk. Return false if that is impossible, or
  /// no better than repeating one whole instruction.
  LLVM_ABI bool rematerializeForUse(const LiveInterval &LI, MachineInstr &MI);

  /// Likewise if \p MI is a split copy from \p LI, or a bundle of them, but
  /// write the lanes that are live afterwards straight to its destination.
  /// That must not be one of \p RegsBeingSpilled. This erases \p MI.
  LLVM_ABI bool rematerializeIntoCopy(const LiveInterval &LI, MachineInstr &MI,
                                      ArrayRef<Register> RegsBeingSpilled);

  /// If \p Copy reads exactly a slice of the result of \p Def, replace it with
  /// that slice and return the new instruction. The caller has checked that
  /// \p Def can be repeated there; it erases \p Copy and shrinks its source.
  LLVM_ABI MachineInstr *rematerializeSubRegCopy(const MachineInstr &Def,
                                                 MachineInstr &Copy);

  /// If the unassigned \p Reg is rematerializable or reloaded, and its defs or
  /// its class are wider than what is read, replace both the defs and the
  /// register. Return the new registers; the interval of \p Reg is then left
  /// empty.
  LLVM_ABI SmallVector<Register, 2> narrowRegister(Register Reg,
                                                   SplitKind Split = Never);

  /// Before allocation, do that for each register with a single def that
  /// computes more than is read.
  LLVM_ABI bool narrowAllRegisters(SplitKind Split = Never);

  /// Make the defs of the assigned \p LI stop computing lanes that are dead,
  /// such that it keeps its physical register. Its siblings can no longer
  /// rematerialize from them.
  LLVM_ABI void trimDeadLanes(LiveInterval &LI, LiveRegMatrix &Matrix);
};

} // namespace llvm

#endif // LLVM_CODEGEN_REMATSLICER_H
