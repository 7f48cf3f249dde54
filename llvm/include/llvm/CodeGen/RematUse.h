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
/// of a LaneBitmask. A slice is an instruction that computes, stores or loads
/// one subregister of a value, which is called its part. In
///
///   undef %0.sub4_sub5_sub6_sub7:rc_256 = LOAD_128 %base, 0
///   USE %0.sub6
///
/// the use needs the part sub2 of the result, and the smallest slice for that
/// is a 32-bit load at offset 8.
///
//===----------------------------------------------------------------------===//

#ifndef LLVM_CODEGEN_REMATUSE_H
#define LLVM_CODEGEN_REMATUSE_H

#include "llvm/CodeGen/TargetRegisterInfo.h"
#include "llvm/MC/LaneBitmask.h"

namespace llvm {

class MachineInstr;

/// What generic code needs to know of a slice before it is emitted.
struct SliceDef {
  /// The registers that can hold the part. Null is any.
  const TargetRegisterClass *RC = nullptr;

  /// In a unit of the target's choice, which is the same for all its slices.
  /// The cheapest set of slices that covers a use is emitted.
  unsigned Cost = 1;

  bool IsEarlyClobber = false;

  /// Whether it reads only a part of a register that the original reads.
  bool NarrowsSources = false;
};

/// The use for which a value is rematerialized.
struct RematUse {
  /// The reader and its operand. MI is null if there is no single reader.
  const MachineInstr *MI = nullptr;
  unsigned OpNo = 0;

  /// The lanes of the original's result that it needs. It may take several
  /// slices to cover them.
  LaneBitmask Lanes;
};

} // namespace llvm

#endif // LLVM_CODEGEN_REMATUSE_H
