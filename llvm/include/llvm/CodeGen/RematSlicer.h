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
/// The target chooses and emits the slices, and RematPlanner their classes.
/// Every other change is made here: registers, readers and live intervals.
///
/// Each method leaves the intervals of the registers that it writes valid. A
/// register that loses a reader is for the caller to shrink.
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

struct RematDest;

class RematSlicer {
  MachineRegisterInfo &MRI;
  const TargetInstrInfo &TII;
  const TargetRegisterInfo &TRI;
  LiveIntervals &LIS;
  VirtRegMap *VRM;
  LiveRangeEdit::Delegate *TheDelegate;

  void emit(const RematDest &Dest, Register Reg, MachineInstr &Before);
  void refineInputs(const MachineInstr &MI);
  bool tryRewrite(MachineOperand &MO, Register Reg, unsigned SubReg) const;
  void eraseReplaced(MachineInstr &MI);

public:
  /// \p VRM is null before register allocation.
  LLVM_ABI RematSlicer(MachineFunction &MF, LiveIntervals &LIS,
                       VirtRegMap *VRM = nullptr,
                       LiveRangeEdit::Delegate *Delegate = nullptr);

  /// Emit \p Dests into new registers just before \p MI, and make \p Operands
  /// name those. Return them. Their intervals are computed on demand.
  LLVM_ABI SmallVector<Register, 2> serve(ArrayRef<RematDest> Dests,
                                          ArrayRef<MachineOperand *> Operands,
                                          MachineInstr &MI);

  /// Replace \p MI, a def or a copy, with the defs of \p Dest. They write the
  /// same register.
  LLVM_ABI void replace(MachineInstr &MI, const RematDest &Dest);

  /// If the unassigned \p Reg has one def, and is wider than what is read,
  /// replace both: with \p MaySplit, by several where that is cheaper. Return
  /// the new registers.
  LLVM_ABI SmallVector<Register, 2> narrow(Register Reg, bool MaySplit = true);
};

} // namespace llvm

#endif // LLVM_CODEGEN_REMATSLICER_H
