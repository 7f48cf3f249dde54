//===----------------------------------------------------------------------===//
//
// Part of the LLVM Project, under the Apache License v2.0 with LLVM Exceptions.
// See https://llvm.org/LICENSE.txt for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Instructions that compute a part of the result of another one. Both the
/// query and the emission of a slice use these, so they cannot disagree.
///
//===----------------------------------------------------------------------===//

#ifndef LLVM_LIB_TARGET_AMDGPU_SIREMATDEF_H
#define LLVM_LIB_TARGET_AMDGPU_SIREMATDEF_H

#include "llvm/ADT/SmallVector.h"
#include "llvm/CodeGen/MachineOperand.h"
#include "llvm/CodeGen/TargetRegisterInfo.h"
#include <optional>

namespace llvm {

class SIInstrInfo;

namespace AMDGPU {

/// The cost of a slice is this for each instruction, and 1 for each dword. So a
/// second scalar load, which shares its wait with the first, must save as many
/// SGPRs as their widest alignment, which is 4.
constexpr unsigned IssueCost = 3;

/// Return for how many vector instructions it counts to spill or reload
/// \p Dwords of a register of class \p RC.
unsigned getSpillCost(const SIInstrInfo &TII, const TargetRegisterClass *RC,
                      unsigned Dwords, bool IsReload);

struct RematDef {
  unsigned Opcode;
  /// The explicit operands that follow the def.
  SmallVector<MachineOperand, 4> Inputs;
  /// What it computes of the original's result.
  unsigned SubReg = 0;
};

/// Return a load of \p Width dwords of the result of the scalar load \p MI,
/// starting at dword \p First, if this subtarget has one that is equivalent.
std::optional<RematDef> narrowScalarLoad(const SIInstrInfo &TII,
                                         const MachineInstr &MI, unsigned First,
                                         unsigned Width);

/// Return an instruction that computes \p Half, sub0 or sub1, of the 64-bit
/// result of \p MI, if there is one.
std::optional<RematDef> narrowToHalf(const SIInstrInfo &TII,
                                     const MachineInstr &MI, unsigned Half);

} // namespace AMDGPU
} // namespace llvm

#endif // LLVM_LIB_TARGET_AMDGPU_SIREMATDEF_H
