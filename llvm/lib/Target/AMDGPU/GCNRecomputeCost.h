//===----------------------------------------------------------------------===//
//
// Part of the LLVM Project, under the Apache License v2.0 with LLVM Exceptions.
// See https://llvm.org/LICENSE.txt for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// What it costs to compute a value again, and to spill it. The unit is a cycle
/// of the scheduling model, times how often the block runs. A wait for memory
/// is divided among the waves on the SIMD, since the others run meanwhile.
///
//===----------------------------------------------------------------------===//

#ifndef LLVM_LIB_TARGET_AMDGPU_GCNRECOMPUTECOST_H
#define LLVM_LIB_TARGET_AMDGPU_GCNRECOMPUTECOST_H

#include "llvm/CodeGen/MachineBlockFrequencyInfo.h"
#include "llvm/CodeGen/SlotIndexes.h"

namespace llvm {

class GCNSubtarget;
struct GCNRecomputeContext;

class GCNRecomputeCost {
  const GCNRecomputeContext &C;
  const GCNSubtarget &ST;
  MachineBlockFrequencyInfo MBFI;
  /// Zero until a load needs it.
  mutable unsigned NumWaves = 0;

  /// From each of these places on, a wait for a scalar load would also wait for
  /// LDS reads of so many dwords. They are in order.
  SmallVector<std::pair<SlotIndex, unsigned>, 0> LDSReads;

  double getLatency(unsigned Opcode) const;
  unsigned getNumWaves() const;
  void findLDSReads(const MachineBasicBlock &MBB);

public:
  explicit GCNRecomputeCost(const GCNRecomputeContext &C);

  /// Return how many vector instructions a wave could issue while it waits for
  /// the scalar cache, or for LDS.
  static unsigned getLoadDelay(const GCNSubtarget &ST);

  double getFrequency(const MachineBasicBlock &MBB) const {
    return MBFI.getBlockFreqRelativeToEntryBlock(&MBB);
  }

  /// Return the cost of \p Step if it stands at \p Idx in \p MBB.
  double getStepCost(const MachineInstr &Step, const MachineBasicBlock &MBB,
                     SlotIndex Idx) const;

  /// Return the cost of spilling \p Lanes of \p Reg in \p MBB, or of reloading
  /// them.
  double getAccessCost(Register Reg, LaneBitmask Lanes,
                       const MachineBasicBlock &MBB, bool IsReload) const;

  /// Return the cost of the whole function, if no instruction had to wait.
  double getFunctionCost() const;
};

} // namespace llvm

#endif // LLVM_LIB_TARGET_AMDGPU_GCNRECOMPUTECOST_H
