//===----------------------------------------------------------------------===//
//
// Part of the LLVM Project, under the Apache License v2.0 with LLVM Exceptions.
// See https://llvm.org/LICENSE.txt for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// The lane verifier's model of EXEC: the ways in which one thread can go
/// through a function.
///
/// A block is cut into segments, each of which ends with a write of EXEC or
/// with the block. The wave runs through segments, and in each the thread is
/// active or waits. A node is a segment together with what is known about the
/// thread's bit in EXEC and in the saved masks:
///
///   0: %0 = COPY $exec                  active      active
///      $exec = S_AND_B64 %0, %1            |           |
///   1: ...                              active      waits, with %0 set
///      $exec = S_OR_B64 $exec, %0          |          /
///   2: ...                              active
///
/// Nodes are found backwards, by asking which bits make an instruction yield
/// those that are known. So a condition can have any value, but a thread comes
/// back only where its mask is restored.
///
//===----------------------------------------------------------------------===//

#ifndef LLVM_LIB_TARGET_AMDGPU_GCNLANETHREADS_H
#define LLVM_LIB_TARGET_AMDGPU_GCNLANETHREADS_H

#include "llvm/ADT/SmallVector.h"
#include <vector>

namespace llvm {

class MachineFunction;
class MachineInstr;

struct GCNLaneThreads {
  struct Edge {
    unsigned From;
    /// The thread stops or starts where no branch shows that, as in a waterfall
    /// loop or at the end of whole quad mode. The allocator cannot know of it.
    bool IsHidden;
  };

  struct Node {
    unsigned Segment;
    bool IsActive;
    SmallVector<Edge, 2> Preds;
  };

  struct Segment {
    int Block;
    /// Counts from the start of the block.
    unsigned Index;
    /// The nodes for the wave as a whole, and for a thread of which it is known
    /// only that it is active here, or that it is not.
    unsigned Wave, Active, Inactive;
  };

  /// Those of the reachable blocks. The first is the entry.
  std::vector<Segment> Segments;
  std::vector<Node> Nodes;
  /// Whether an edge is hidden, or a segment has a strict mode.
  bool HidesThreads = false;
  /// If not, the masks combine in too many ways, and only the nodes of the wave
  /// have all their edges.
  bool IsComplete = true;

  explicit GCNLaneThreads(const MachineFunction &MF);

  static bool writesExec(const MachineInstr &MI);

  /// Return true if \p MI ends a segment. A strict mode is soon left again, so
  /// it does not.
  static bool endsSegment(const MachineInstr &MI);
};

} // namespace llvm

#endif // LLVM_LIB_TARGET_AMDGPU_GCNLANETHREADS_H
