//===----------------------------------------------------------------------===//
//
// Part of the LLVM Project, under the Apache License v2.0 with LLVM Exceptions.
// See https://llvm.org/LICENSE.txt for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// An expression is a set of pure instructions, its steps, that compute a value
/// again at a later point. What they read and do not compute are its roots.
///
///   %1 = V_LSHLREV_B32 2, %0
///   %2 = V_ADD_U32 64, %1           ...
///   ...                             %3 = V_LSHLREV_B32 2, %0
///                             =>    %4 = V_ADD_U32 64, %3
///   USE %2                          USE %4
///
/// Here there are two steps, and the root is %0.
///
/// A compare or a carry is a mask that is zero for the threads that are not
/// active, and those may be others where it is repeated. So it is a step only
/// if the bits of those threads cannot reach a result.
///
//===----------------------------------------------------------------------===//

#ifndef LLVM_LIB_TARGET_AMDGPU_GCNEXPRESSION_H
#define LLVM_LIB_TARGET_AMDGPU_GCNEXPRESSION_H

#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/SmallPtrSet.h"
#include "llvm/CodeGen/MachineBasicBlock.h"
#include "llvm/CodeGen/SlotIndexes.h"

namespace llvm {

class LiveIntervals;
class LiveRange;
class MachineDominatorTree;
class MachineLoopInfo;
class SIInstrInfo;
class SIRegisterInfo;

class GCNExpression {
public:
  /// Says whether a root that is not live is better kept alive than recomputed.
  using RootPredicate = function_ref<bool(const MachineOperand &)>;

private:
  LiveIntervals *LIS;
  const MachineDominatorTree *DT;
  const MachineLoopInfo *Loops;
  /// Only valid within addRead.
  RootPredicate IsWorthKeeping;
  MachineBasicBlock *MBB;
  MachineBasicBlock::iterator Pos;
  MachineRegisterInfo *MRI;
  const SIInstrInfo *TII;
  /// What is live here is live above Pos.
  SlotIndex Idx;

  /// Each comes after those that it reads.
  SmallSetVector<const MachineInstr *, 4> Steps;
  /// The operands of steps that read other steps.
  SmallVector<const MachineOperand *, 4> Links;
  /// The roots that are not live here yet.
  SmallVector<const MachineOperand *, 2> Extended;
  SmallVector<MachineOperand *, 2> Reads;
  /// The steps whose masks are right only for the active threads.
  SmallPtrSet<const MachineInstr *, 2> Partial;

  bool dominates(SlotIndex A, SlotIndex B) const;
  bool isLive(const MachineOperand &MO) const;
  bool canExtend(const MachineOperand &MO) const;
  bool conflicts(const MachineInstr &MI) const;
  bool addSCCDef(const MachineInstr &MI, unsigned Depth);
  bool addStep(const MachineInstr &MI, bool NeedsAllBits, unsigned Depth);
  bool addDefsOf(const MachineOperand &MO, bool NeedsAllBits, unsigned Depth);
  bool addOperand(const MachineOperand &MO, bool NeedsAllBits, unsigned Depth);
  unsigned getCommonSubReg(Register Reg) const;

public:
  /// Return true if \p MI gives each active thread a result that depends only
  /// on that thread's view of its explicit operands, and on SCC.
  static bool isStep(const MachineInstr &MI);

  static LiveRange &getSCCRange(const MachineFunction &MF, LiveIntervals &LIS);

  /// Erase \p MI, which reads SCC and writes nothing. Add the def of SCC to
  /// \p Dead if that leaves it without a reader.
  static void eraseSCCReader(MachineInstr &MI, LiveIntervals &LIS,
                             SmallVectorImpl<MachineInstr *> &Dead);

  /// Make an empty expression that is to be inserted before \p Pos.
  GCNExpression(MachineBasicBlock &MBB, MachineBasicBlock::iterator Pos,
                LiveIntervals &LIS, const MachineDominatorTree &DT,
                const MachineLoopInfo &Loops);

  /// Add the steps for the value that \p Read reads, at or below the insertion
  /// point. If this fails, the expression must be discarded.
  bool addRead(MachineOperand &Read, RootPredicate Predicate);

  ArrayRef<const MachineInstr *> getSteps() const {
    return Steps.getArrayRef();
  }
  ArrayRef<const MachineOperand *> getExtendedRoots() const { return Extended; }

  /// Return true if the result may be right only for the threads active here.
  bool dependsOnExec() const { return !Partial.empty(); }

  /// Insert and index the steps, and give their results to the reads. Return
  /// the new registers. Of the live ranges, only that of SCC is updated.
  SmallVector<Register, 4> emit();
};

} // namespace llvm

#endif // LLVM_LIB_TARGET_AMDGPU_GCNEXPRESSION_H
