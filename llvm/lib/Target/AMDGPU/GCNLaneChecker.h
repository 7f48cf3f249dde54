//===----------------------------------------------------------------------===//
//
// Part of the LLVM Project, under the Apache License v2.0 with LLVM Exceptions.
// See https://llvm.org/LICENSE.txt for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Proves that each register operand reads after allocation what it did before.
///
/// The state is a set of goals. A goal is a pair of terms, one over the
/// variables of each function, that must be equal at the current point. A read
/// makes one goal for each half that it reads. Goals travel backwards through
/// both functions in step, and an instruction replaces the variables that it
/// writes with their values:
///
///   before             after                   goal above this line
///   %0 = LOAD_64 ...                           mem(4) = mem(4), proven
///                      $s7 = LOAD_32 ..., 4    %0[1] = mem(4)
///   USE %0.sub1        USE $s7                 %0[1] = $s7
///
/// A goal is proven when its terms are the same or the first is undefined, and
/// refuted when they differ and no variable could change that. Equal operations
/// leave goals for their operands. At a join a goal goes to all predecessors.
/// The lattice is thus the set of goals at the end of each block, which only
/// grows; meeting a goal again in a loop proves it by induction.
///
/// Going backwards needs no values for joins, and tracks only what is read.
///
//===----------------------------------------------------------------------===//

#ifndef LLVM_LIB_TARGET_AMDGPU_GCNLANECHECKER_H
#define LLVM_LIB_TARGET_AMDGPU_GCNLANECHECKER_H

#include <string>
#include <vector>

namespace llvm {

class GCNLaneRecord;
class MachineFunction;

struct GCNLaneReport {
  /// Register operands, and those of them with a lane that was neither proven
  /// nor refuted.
  unsigned NumReads = 0;
  unsigned NumUnchecked = 0;
  std::vector<std::string> Errors;
};

GCNLaneReport checkLanes(GCNLaneRecord &Record, const MachineFunction &MF);

} // namespace llvm

#endif // LLVM_LIB_TARGET_AMDGPU_GCNLANECHECKER_H
