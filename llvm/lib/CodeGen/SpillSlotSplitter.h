//===----------------------------------------------------------------------===//
//
// Part of the LLVM Project, under the Apache License v2.0 with LLVM Exceptions.
// See https://llvm.org/LICENSE.txt for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Saves and restores only those parts of a spilled register that are read.
///
///   SAVE %0, %stack.0               SAVE %0.sub1, %stack.1
///   %1 = RESTORE %stack.0     =>    undef %1.sub1 = RESTORE %stack.1
///   USE %1.sub1                     USE %1.sub1
///
/// Each part gets a slot of its own, so every access still covers a whole slot.
/// Later passes rely on that when they color slots, keep them in registers, or
/// look for their last load.
///
/// While allocation is under way, a slice of a reload may read a part of a slot
/// at the offset that its memory operand gives. None is left afterwards.
///
//===----------------------------------------------------------------------===//

#ifndef LLVM_LIB_CODEGEN_SPILLSLOTSPLITTER_H
#define LLVM_LIB_CODEGEN_SPILLSLOTSPLITTER_H

#include "llvm/ADT/SmallVector.h"

namespace llvm {

class LiveIntervals;
class LiveRegMatrix;
class LiveStacks;
class MachineInstr;
class VirtRegMap;

/// Split the spill slots for which the target offers slices of a reload. All
/// registers must have been assigned. The saves that have been replaced become
/// dead KILLs in \p Dead, for the caller to eliminate.
void splitSpillSlots(LiveIntervals &LIS, LiveStacks &LSS, VirtRegMap &VRM,
                     LiveRegMatrix &Matrix,
                     SmallVectorImpl<MachineInstr *> &Dead);

} // namespace llvm

#endif // LLVM_LIB_CODEGEN_SPILLSLOTSPLITTER_H
