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
/// again at a later point. What they read and do not compute are its inputs.
///
///   %1 = S_LOAD_DWORDX2 %0, 0
///   %2 = S_LOAD_DWORDX8 %1, 0       ...
///   ...                             %3 = S_LOAD_DWORDX2 %0, 0
///                             =>    %4 = S_LOAD_DWORD %3, 20
///   USE %2.sub5                     USE %4
///
/// Here there are two steps, and the input is %0. GCNRecomputeRules.h says what
/// may be a step, and where.
///
//===----------------------------------------------------------------------===//

#ifndef LLVM_LIB_TARGET_AMDGPU_GCNEXPRESSION_H
#define LLVM_LIB_TARGET_AMDGPU_GCNEXPRESSION_H

#include "GCNRecomputeRules.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/SmallPtrSet.h"
#include "llvm/CodeGen/MachineBasicBlock.h"
#include "llvm/CodeGen/SlotIndexes.h"

namespace llvm {

class GCNExpression {
public:
  /// The choices that are up to the caller.
  struct Policy {
    /// May this instruction be a step?
    function_ref<bool(const MachineInstr &)> Allows;
    /// Is this input better kept in its register than recomputed?
    function_ref<bool(const MachineOperand &, bool IsLive)> IsWorthKeeping;
  };

  using RegisterSet = SmallSetVector<Register, 8>;

private:
  /// How much of a value has to be right.
  struct Demand {
    /// The bits of a mask for the threads that are not active.
    bool AllBits = true;
    /// The second dword of a pair.
    bool HighHalf = true;
  };

  const GCNRecomputeContext *C;
  const GCNRecomputeRules *Rules;
  MachineBasicBlock *MBB;
  MachineBasicBlock::iterator Pos;
  /// What is live here is live above Pos.
  SlotIndex Idx;
  /// Only valid within addRead.
  Policy Choices;
  int TriesLeft = 0;

  SmallSetVector<const MachineInstr *, 4> Steps;
  /// The operands of steps that read other steps.
  SmallVector<const MachineOperand *, 4> Links;
  /// The others, and whether each is live here.
  SmallVector<std::pair<const MachineOperand *, bool>, 2> Inputs;
  SmallVector<MachineOperand *, 2> Reads;
  /// The steps whose masks are right only for the active threads.
  SmallPtrSet<const MachineInstr *, 2> Partial;
  /// The steps of whose result only the first dword is right.
  SmallPtrSet<const MachineInstr *, 2> LowOnly;

  /// For each old register, the new one and the part that this stands for.
  SmallMapVector<Register, std::pair<Register, unsigned>, 2> Clones;

  bool addSCCDef(const MachineInstr &MI, unsigned Depth);
  bool addStep(const MachineInstr &MI, Demand Need, unsigned Depth);
  bool addDefsOf(const MachineOperand &MO, Demand Need, unsigned Depth);
  bool addOperand(const MachineOperand &MO, Demand Need, unsigned Depth);
  unsigned getCommonSubReg(Register Reg) const;
  void rename(MachineOperand &MO) const;

public:
  /// Return true if \p MI copies a kernel argument that the hardware preloads
  /// into SGPRs. That stays in the argument segment, and can be loaded again.
  static bool copiesPreloadedArg(const MachineInstr &MI);

  /// Return true if the step \p MI is repeated as a scalar load.
  static bool isLoad(const MachineInstr &MI);

  /// Make an empty expression that is to be inserted before \p Pos, at \p Idx.
  GCNExpression(const GCNRecomputeContext &C, const GCNRecomputeRules &Rules,
                MachineBasicBlock &MBB, MachineBasicBlock::iterator Pos,
                SlotIndex Idx)
      : C(&C), Rules(&Rules), MBB(&MBB), Pos(Pos), Idx(Idx) {}

  /// Add the steps for the value that \p Read reads, at or below the insertion
  /// point. If this fails, the expression must be discarded.
  bool addRead(MachineOperand &Read, Policy P);

  /// Each comes after those that it reads.
  ArrayRef<const MachineInstr *> getSteps() const {
    return Steps.getArrayRef();
  }
  ArrayRef<std::pair<const MachineOperand *, bool>> getInputs() const {
    return Inputs;
  }

  /// Insert and index the steps, and collect the inputs that must live longer.
  /// Of the live ranges, only that of SCC is updated.
  void insertSteps(RegisterSet &Extended);

  /// Give the results to the reads, and collect the new registers. A reader may
  /// be a step of another expression, so all steps have to be inserted first.
  void serveReads(RegisterSet &NewRegs);
};

} // namespace llvm

#endif // LLVM_LIB_TARGET_AMDGPU_GCNEXPRESSION_H
