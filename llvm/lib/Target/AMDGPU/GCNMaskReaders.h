//===----------------------------------------------------------------------===//
//
// Part of the LLVM Project, under the Apache License v2.0 with LLVM Exceptions.
// See https://llvm.org/LICENSE.txt for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// A mask has a bit for each thread. These tell whether its reader depends on
/// the bits of the threads that are not active.
///
//===----------------------------------------------------------------------===//

#ifndef LLVM_LIB_TARGET_AMDGPU_GCNMASKREADERS_H
#define LLVM_LIB_TARGET_AMDGPU_GCNMASKREADERS_H

namespace llvm {

class MachineInstr;
class MachineOperand;
class SIInstrInfo;

namespace AMDGPU {

/// Return true if each bit of the result of \p MI comes from that same bit of
/// its operands.
bool isBitwise(const MachineInstr &MI);

/// Return true if \p MO is scalar, and not a mask from which each thread takes
/// its own bit.
bool needsAllBits(const MachineOperand &MO, const SIInstrInfo &TII);

/// Return true if \p MI copies EXEC, as a branch does before it narrows that.
/// Such a copy also claims to write EXEC, to stay in its place.
bool savesExec(const MachineInstr &MI);

/// Return the instruction right above \p MI, if that saves EXEC.
MachineInstr *getExecSaveAbove(MachineInstr &MI);

/// Return true if the reader of \p MO keeps only the bits that are set in EXEC.
bool isMaskedByExec(MachineOperand &MO, const SIInstrInfo &TII);

} // namespace AMDGPU
} // namespace llvm

#endif // LLVM_LIB_TARGET_AMDGPU_GCNMASKREADERS_H
