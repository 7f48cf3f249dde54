//===----------------------------------------------------------------------===//
//
// Part of the LLVM Project, under the Apache License v2.0 with LLVM Exceptions.
// See https://llvm.org/LICENSE.txt for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Decides whether an instruction, a step, may be repeated at a site for the
/// sake of a reader. The step dominates the site, and the site the reader. What
/// these rules do not allow is not repeated.
///
/// 1. A step is a function of its operands. A scalar load is one if its memory
///    is invariant and stays allocated, which isReMaterializable tells. A
///    convergent instruction is none: by ConvergentOperations.rst, it depends
///    on the threads that execute it together.
/// 2. Each input that is not repeated too has the same value at the site.
/// 3. A copy disturbs nothing. It writes no SCC that is in use, and it stands
///    below the prologue of its block, which restores EXEC.
/// 4. The reader can take another register. A tied operand cannot, nor one in a
///    bundle, nor one beside an undef operand of the same register, as the base
///    of V_MOVRELS is.
/// 5. In the ISA, a vector instruction writes only the active threads. So each
///    thread that is active at the reader is so at the site, and was at the
///    last execution of the step. A thread that left a cycle in an earlier
///    round would otherwise see the scalars and masks of the last one.
/// 6. A reader of other threads, such as V_READLANE, DPP, MFMA or a sample with
///    derivatives, ignores EXEC for its sources. So each thread of the step is
///    active at the site too. A reader counts as one unless its kind is known.
/// 7. A compare or a carry is a mask that is zero for the inactive threads, and
///    those may be others at the site. So their bits must not reach a result.
/// 8. SIWholeQuadMode runs later, and gives more threads to whatever a strict
///    operation depends on. In a function with one, no step depends on EXEC.
///
//===----------------------------------------------------------------------===//

#ifndef LLVM_LIB_TARGET_AMDGPU_GCNRECOMPUTERULES_H
#define LLVM_LIB_TARGET_AMDGPU_GCNRECOMPUTERULES_H

#include "GCNActiveThreads.h"
#include "GCNRecomputeContext.h"

namespace llvm {

/// A site is given by an index. What is live there is live above it.
class GCNRecomputeRules {
  const GCNRecomputeContext &C;
  const GCNActiveThreads Threads;
  bool HasStrictMode = false;

public:
  explicit GCNRecomputeRules(const GCNRecomputeContext &C);

  /// Return true if \p MI yields the address of a symbol.
  static bool isPCRelative(const MachineInstr &MI);

  /// Rule 1.
  static bool isStep(const MachineInstr &MI);

  /// Rule 2: what the operand \p Input of a step reads is still live.
  bool isLive(const MachineOperand &Input, SlotIndex Site) const;

  /// Rule 2: nothing replaces what \p Input reads, wherever it is kept alive.
  bool canExtend(const MachineOperand &Input) const;

  /// Rule 3, for any step.
  bool canInsertAt(const MachineBasicBlock &MBB,
                   MachineBasicBlock::const_iterator Pos) const;

  /// Rules 1, 3, 5 and 8, as far as they concern the step.
  bool canRepeat(const MachineInstr &MI, SlotIndex Site) const;

  /// Rule 4.
  static bool canRename(const MachineOperand &Read);

  /// Return true if \p MI gives a result to the active threads only.
  bool dependsOnExec(const MachineInstr &MI) const;

  /// Rules 5 and 6, for a \p Read whose expression depends on EXEC.
  bool hasThreadsOf(const MachineOperand &Read, SlotIndex Site) const;

  /// Rules 5 and 6, for moving \p MI down to \p Reader.
  bool canSink(const MachineInstr &MI, const MachineInstr &Reader) const;

  /// Rule 7: return true if \p MO is scalar, and not a mask from which each
  /// thread takes its own bit.
  bool needsAllBits(const MachineOperand &MO) const;

  /// Rule 7: each bit of the result of \p MI comes from that same bit of its
  /// operands.
  static bool isBitwise(const MachineInstr &MI);

  /// Rule 7: the reader of \p MO keeps only the bits that are set in EXEC.
  bool isMaskedByExec(MachineOperand &MO) const;

  /// Return the instruction right above \p MI if that copies EXEC, as a branch
  /// does before it narrows that.
  static MachineInstr *getExecSaveAbove(MachineInstr &MI);
};

} // namespace llvm

#endif // LLVM_LIB_TARGET_AMDGPU_GCNRECOMPUTERULES_H
