//===----------------------------------------------------------------------===//
//
// Part of the LLVM Project, under the Apache License v2.0 with LLVM Exceptions.
// See https://llvm.org/LICENSE.txt for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// The types with which generic code and a target agree on a part of a value.
///
/// A lane is a unit of a register whose liveness is tracked on its own: one bit
/// of a LaneBitmask. A slice is an instruction that computes, spills or reloads
/// one subregister of a value. In
///
///   undef %0.sub4_sub5_sub6_sub7:rc_256 = LOAD_128 %base, 0
///   USE %0.sub6
///
/// the use needs sub2 of the result, and the smallest slice for that is a
/// 32-bit load at offset 8.
///
//===----------------------------------------------------------------------===//

#ifndef LLVM_CODEGEN_REMATUSE_H
#define LLVM_CODEGEN_REMATUSE_H

#include "llvm/CodeGen/TargetRegisterInfo.h"
#include "llvm/MC/LaneBitmask.h"

namespace llvm {

class MachineOperand;

/// The use for which a value is rematerialized.
struct RematUse {
  /// The lanes of the original's result that it needs.
  LaneBitmask Lanes = LaneBitmask::getAll();

  /// The operand that gets a new register with those lanes: the widest reader,
  /// or the destination of a copy that is replaced. If this is null, they keep
  /// their place in a register like the original's.
  const MachineOperand *MO = nullptr;
};

/// What generic code needs to know of a slice before it is emitted.
struct SliceDef {
  /// The subregister of the result, or of the slot, that it covers. 0 is all.
  unsigned SubReg = 0;

  /// The registers that it can name. Null is any.
  const TargetRegisterClass *RC = nullptr;

  /// In a unit of the target's choice, which is the same for all its slices.
  unsigned Cost = 1;

  bool IsEarlyClobber = false;

  /// Whether it reads only a part of a register that the original reads.
  bool NarrowsInputs = false;
};

} // namespace llvm

#endif // LLVM_CODEGEN_REMATUSE_H
