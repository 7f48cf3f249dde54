//===----------------------------------------------------------------------===//
//
// Part of the LLVM Project, under the Apache License v2.0 with LLVM Exceptions.
// See https://llvm.org/LICENSE.txt for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// What each instruction of a function reads and writes, in symbolic terms.
///
/// This is the lane verifier's own model of the instructions. To be a check on
/// rematerialization it must not share code or tables with it.
///
//===----------------------------------------------------------------------===//

#ifndef LLVM_LIB_TARGET_AMDGPU_GCNLANERECORD_H
#define LLVM_LIB_TARGET_AMDGPU_GCNLANERECORD_H

#include "GCNLaneTerm.h"
#include "GCNLaneThreads.h"
#include "llvm/ADT/SmallVector.h"
#include <vector>

namespace llvm {

class LiveIntervals;
class MachineFunction;
class MachineInstr;

struct GCNLaneEffect {
  struct Read {
    unsigned OpNo;
    SmallVector<GCNLaneTermRef, 2> Halves;
  };
  using Assignment = std::pair<GCNLaneTermRef, GCNLaneTermRef>;

  /// Null in the recorded function, whose instructions do not last.
  const MachineInstr *MI = nullptr;
  /// The same for an instruction in both functions. 0 for one that only moves
  /// values around, or that has been inserted, edited or moved between
  /// segments.
  unsigned Tag = 0;
  /// Counts from the start of the block. See GCNLaneThreads.h.
  unsigned Segment = 0;
  unsigned Opcode = 0;
  unsigned NumOperands = 0;
  /// A hash of all that the instruction has, except the names of its registers.
  uint64_t Signature = 0;
  /// It does more than to compute its results, so it must run exactly once.
  bool HasSideEffects = false;
  bool MayLoad = false;
  /// It leaves the vector locations of the inactive threads as they are.
  bool IsPerThread = false;
  /// Except that it stands in a strict mode, which is hidden from the
  /// allocator.
  bool IsStrict = false;
  /// It computes nothing for an inactive thread, not even a bit of a mask.
  bool NeedsThread = false;
  bool ReadsOtherThreads = false;
  const uint32_t *RegMask = nullptr;
  /// Only for an instruction with a tag.
  SmallVector<Read, 0> Reads;
  /// Variables and their new values, all in terms of the state before.
  SmallVector<Assignment, 2> Writes;
  /// The Result terms that can be computed again, and how.
  SmallVector<Assignment, 0> Formulas;

  /// The Id of this instruction's Result terms.
  uint64_t getResultId() const { return Make_64(Opcode, Tag); }
};

/// A function as it was before the passes that are checked.
class GCNLaneRecord {
public:
  struct Block {
    SmallVector<int, 2> Successors;
    unsigned NumSegments = 1;
    std::vector<GCNLaneEffect> Effects;
    /// Makes the lanes undefined that are not live on the way out.
    GCNLaneEffect Exit;
  };

  GCNLaneTermPool Terms;
  /// By block number.
  std::vector<Block> Blocks;
  GCNLaneThreads Threads;

  /// Instructions are recognized later by their debug instruction numbers.
  /// A lane that is not live in \p LIS, which may be null, is undefined.
  GCNLaneRecord(const MachineFunction &MF, const LiveIntervals *LIS);

  /// Describe \p MF, which the passes have made of it, in the same terms.
  std::vector<Block> describeResult(const MachineFunction &MF);

  /// Give a number to each instruction that lacks one, and take it away again.
  static void addTags(MachineFunction &MF);
  static void removeTags(MachineFunction &MF);
};

} // namespace llvm

#endif // LLVM_LIB_TARGET_AMDGPU_GCNLANERECORD_H
