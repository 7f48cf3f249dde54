//===----------------------------------------------------------------------===//
//
// Part of the LLVM Project, under the Apache License v2.0 with LLVM Exceptions.
// See https://llvm.org/LICENSE.txt for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// The places in a function where more SGPRs are live than it may use.
///
//===----------------------------------------------------------------------===//

#ifndef LLVM_LIB_TARGET_AMDGPU_GCNSGPREXCESS_H
#define LLVM_LIB_TARGET_AMDGPU_GCNSGPREXCESS_H

#include "llvm/CodeGen/LiveInterval.h"

namespace llvm {

class LiveIntervals;

class GCNSGPRExcess {
public:
  struct Peak {
    SlotIndex Idx;
    const MachineBasicBlock *MBB;
    /// The dwords that have to be spilled here. This can drop below zero.
    int Excess;
  };

  /// Nearby instructions are represented by the worst of them.
  GCNSGPRExcess(const MachineFunction &MF, const LiveIntervals &LIS);

  bool empty() const { return Peaks.empty(); }

  /// The number of SGPRs that can hold values.
  int getAvailable() const { return Available; }

  /// Call \p Fn for each peak at which \p LI is live, once for each subrange,
  /// with the number of dwords in that.
  void forEachPeak(const LiveInterval &LI, function_ref<void(Peak &, int)> Fn);

  /// Account for the arrival of \p LI, or its departure.
  void add(const LiveInterval &LI);
  void remove(const LiveInterval &LI);

private:
  const MachineRegisterInfo &MRI;
  int Available;
  /// In the order of the function.
  SmallVector<Peak, 0> Peaks;
};

} // namespace llvm

#endif // LLVM_LIB_TARGET_AMDGPU_GCNSGPREXCESS_H
