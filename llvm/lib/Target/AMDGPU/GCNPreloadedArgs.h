//===----------------------------------------------------------------------===//
//
// Part of the LLVM Project, under the Apache License v2.0 with LLVM Exceptions.
// See https://llvm.org/LICENSE.txt for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// The hardware can preload the first dwords of a kernel's arguments into
/// SGPRs. They stay in the argument segment, so they can be loaded again.
///
//===----------------------------------------------------------------------===//

#ifndef LLVM_LIB_TARGET_AMDGPU_GCNPRELOADEDARGS_H
#define LLVM_LIB_TARGET_AMDGPU_GCNPRELOADEDARGS_H

namespace llvm {

class LiveIntervals;
class MachineFunction;
class MachineInstr;

/// Return true if \p MI copies a preloaded argument to a virtual register.
bool copiesPreloadedArg(const MachineInstr &MI);

/// Return a load of what that \p Copy reads, into the same register. It is not
/// inserted, and the live interval of its address may end in the entry block.
MachineInstr *buildPreloadedArgLoad(MachineFunction &MF,
                                    const MachineInstr &Copy,
                                    LiveIntervals &LIS);

} // namespace llvm

#endif // LLVM_LIB_TARGET_AMDGPU_GCNPRELOADEDARGS_H
