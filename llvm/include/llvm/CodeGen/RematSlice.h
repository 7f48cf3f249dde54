//===----------------------------------------------------------------------===//
//
// Part of the LLVM Project, under the Apache License v2.0 with LLVM Exceptions.
// See https://llvm.org/LICENSE.txt for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// The earlier form of the question and the answer in RematUse.h, for targets
/// and callers that were written against TargetInstrInfo::getRematSlice.
///
/// Lane masks and subregister indices are all relative to the register that
/// the use reads. In
///
///   undef %0.sub4_sub5_sub6_sub7:rc_256 = LOAD_128 %base, 0
///   USE %0.sub6
///
/// DefSubReg is sub4_sub5_sub6_sub7, and the smallest slice is sub6: a 32-bit
/// load at offset 8.
///
//===----------------------------------------------------------------------===//

#ifndef LLVM_CODEGEN_REMATSLICE_H
#define LLVM_CODEGEN_REMATSLICE_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/CodeGen/MachineBasicBlock.h"
#include "llvm/CodeGen/TargetRegisterInfo.h"
#include "llvm/MC/LaneBitmask.h"

namespace llvm {

class LiveIntervals;
class MachineOperand;
class TargetInstrInfo;

/// What a use needs from a rematerializable instruction. Owns nothing.
struct RematUsePoint {
  /// The class of the register that is read.
  const TargetRegisterClass *RC = nullptr;

  /// The part of that register which the instruction's result fills, or 0 if
  /// it fills all of it.
  unsigned DefSubReg = 0;

  /// The lanes that must hold their value. Never empty, and within DefSubReg.
  LaneBitmask Lanes;

  /// The reading operands, if the caller can give them a new register that is
  /// as small as the slice. A slice should then contain those that it overlaps,
  /// at a position where they are valid subregisters. If this is empty the
  /// slice is written in place, and must be a valid subregister of RC.
  ArrayRef<const MachineOperand *> Reads;

  /// If set, the new instruction may read fewer lanes of a source register than
  /// the original does, provided that its interval has subranges. Otherwise it
  /// must read the same registers and lanes.
  const LiveIntervals *LIS = nullptr;

  /// If set, the slice may cover only some of Lanes. The caller then asks once
  /// more for the rest, and the target must have a slice for that.
  bool MaySplit = false;

  /// Set on that second query.
  bool IsRest = false;
};

/// The part of an instruction's result that a target offers to compute alone.
struct RematSlice {
  /// The part that is computed, or 0 for the whole result.
  unsigned SubReg = 0;

  /// The registers that the new instruction can write.
  const TargetRegisterClass *DefRC = nullptr;

  /// Whether its def is an early clobber.
  bool IsEarlyClobber = false;

  explicit operator bool() const { return SubReg; }
};

/// Implement getRematSlice for a target that overrides getSliceDef.
LLVM_ABI RematSlice findRematSlice(const TargetInstrInfo &TII,
                                   const MachineInstr &Orig,
                                   const RematUsePoint &Use);

/// Implement the matching form of reMaterialize for such a target.
LLVM_ABI void
emitFoundRematSlice(const TargetInstrInfo &TII, MachineBasicBlock &MBB,
                    MachineBasicBlock::iterator I, Register DestReg,
                    unsigned SubIdx, const MachineInstr &Orig,
                    const RematUsePoint &Use, const RematSlice &Slice);

} // namespace llvm

#endif // LLVM_CODEGEN_REMATSLICE_H
