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

  /// Null in the function before allocation, whose instructions do not last.
  const MachineInstr *MI = nullptr;
  /// The same for an instruction before and after allocation. 0 for one that
  /// the allocator inserted, or that only moves values around.
  unsigned Tag = 0;
  unsigned Opcode = 0;
  unsigned NumOperands = 0;
  bool RestoresExec = false;
  const uint32_t *RegMask = nullptr;
  /// Only for an instruction with a tag.
  SmallVector<Read, 0> Reads;
  /// Variables and their new values, all in terms of the state before.
  SmallVector<std::pair<GCNLaneTermRef, GCNLaneTermRef>, 2> Writes;

  /// The Id of this instruction's Result terms.
  uint64_t getResultId() const { return Make_64(Opcode, Tag); }
};

/// A function as it was before register allocation.
class GCNLaneRecord {
public:
  struct Block {
    SmallVector<int, 2> Successors;
    std::vector<GCNLaneEffect> Effects;
  };

  GCNLaneTermPool Terms;
  /// By block number.
  std::vector<Block> Blocks;

  /// Instructions are recognized later by their debug instruction numbers.
  /// A lane that is not live in \p LIS, which may be null, is undefined.
  GCNLaneRecord(const MachineFunction &MF, const LiveIntervals *LIS);

  /// Describe the allocated function \p MF in the same terms.
  std::vector<Block> describeAllocated(const MachineFunction &MF);

  /// Give a number to each instruction that lacks one, and take it away again.
  static void addTags(MachineFunction &MF);
  static void removeTags(MachineFunction &MF);
};

} // namespace llvm

#endif // LLVM_LIB_TARGET_AMDGPU_GCNLANERECORD_H
