//===----------------------------------------------------------------------===//
//
// Part of the LLVM Project, under the Apache License v2.0 with LLVM Exceptions.
// See https://llvm.org/LICENSE.txt for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// What the lane verifier demands of a function apart from the values that its
/// operands read, and the report of what it finds.
///
//===----------------------------------------------------------------------===//

#ifndef LLVM_LIB_TARGET_AMDGPU_GCNLANERULES_H
#define LLVM_LIB_TARGET_AMDGPU_GCNLANERULES_H

#include "GCNLaneRecord.h"
#include <string>
#include <vector>

namespace llvm {

class MachineBasicBlock;
class Twine;

struct GCNLaneReport {
  unsigned NumReads = 0;
  std::vector<std::string> Errors;
  /// What the allocator has lost in threads that it cannot know of.
  std::vector<std::string> Warnings;
  /// Whether what is added from now on is a warning.
  bool Warns = false;

  /// One fault is usually seen by many reads.
  bool isFull() const { return Errors.size() + Warnings.size() >= 10; }

  void add(const MachineBasicBlock &MBB, const Twine &Subject,
           const Twine &Problem);
  void add(const MachineInstr &MI, const Twine &Problem);
};

/// Return false if the blocks of \p MF, which \p After describes, cannot be
/// compared with \p Before at all. Instructions that touch memory must keep
/// their order, unless \p MayReorder.
bool checkLaneRules(const MachineFunction &MF,
                    ArrayRef<GCNLaneRecord::Block> Before,
                    ArrayRef<GCNLaneRecord::Block> After, bool MayReorder,
                    GCNLaneReport &Report);

} // namespace llvm

#endif // LLVM_LIB_TARGET_AMDGPU_GCNLANERULES_H
