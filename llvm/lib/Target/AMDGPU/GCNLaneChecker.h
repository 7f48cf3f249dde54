//===----------------------------------------------------------------------===//
//
// Part of the LLVM Project, under the Apache License v2.0 with LLVM Exceptions.
// See https://llvm.org/LICENSE.txt for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Proves that each register operand reads the value that it read in a record.
///
/// Each block of each function is first run on its own, which gives every read
/// and every location at its end a term over the variables at its start. A read
/// then makes a goal for each half: two terms that must be equal.
///
///   before             after                   terms
///   bb.0:                                      %0[1] is mem(4) at the end
///   %0 = LOAD_64 ...   $s7 = LOAD_32 ..., 4    $s7 is mem(4) at the end
///   bb.1:
///   USE %0.sub1        USE $s7                 goal: %0[1] = $s7
///
/// A goal is proven when its terms are the same or the first is undefined, and
/// refuted when they differ and no variable could change that. Equal operations
/// leave goals for their operands. A goal with a variable goes to the end of
/// each predecessor, and meeting it again in a loop proves it by induction.
///
/// Going backwards between blocks needs no values for joins, and tracks only
/// what is read. Whatever is not proven is an error.
///
/// That is done for the wave as a whole, and then for one thread, along the
/// edges of GCNLaneThreads. While the thread waits, its vector locations stay
/// as they are and the scalar ones change. So a value that is repeated or moved
/// without it, or from the scalars of a later round, leaves different terms.
///
/// A reader of other threads also makes goals for a bystander: a thread that is
/// not active there. What was written since it stopped is undefined for it.
///
//===----------------------------------------------------------------------===//

#ifndef LLVM_LIB_TARGET_AMDGPU_GCNLANECHECKER_H
#define LLVM_LIB_TARGET_AMDGPU_GCNLANECHECKER_H

#include "GCNLaneRules.h"

namespace llvm {

/// The passes before allocation, for which \p IsEarly is true, may reorder
/// memory accesses. The allocator may not. But it knows nothing of bystanders,
/// hidden edges and strict modes, so what it loses by those is only a warning.
GCNLaneReport checkLanes(GCNLaneRecord &Record, const MachineFunction &MF,
                         bool IsEarly);

} // namespace llvm

#endif // LLVM_LIB_TARGET_AMDGPU_GCNLANECHECKER_H
