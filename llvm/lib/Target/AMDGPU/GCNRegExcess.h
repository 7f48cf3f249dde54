//===----------------------------------------------------------------------===//
//
// Part of the LLVM Project, under the Apache License v2.0 with LLVM Exceptions.
// See https://llvm.org/LICENSE.txt for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// The places in a function where more registers of one bank are live than it
/// may use.
///
//===----------------------------------------------------------------------===//

#ifndef LLVM_LIB_TARGET_AMDGPU_GCNREGEXCESS_H
#define LLVM_LIB_TARGET_AMDGPU_GCNREGEXCESS_H

#include "llvm/CodeGen/LiveInterval.h"

namespace llvm {

class LiveIntervals;

class GCNRegExcess {
public:
  /// VGPRs and AGPRs count together, since a copy moves a value between them.
  enum BankKind : uint8_t { Scalar, Vector };

  /// The number of instructions that share a peak.
  static constexpr int InstrsPerPeak = 16;

  struct Peak {
    SlotIndex Idx;
    const MachineBasicBlock *MBB;
  };

  /// Nearby instructions are represented by the worst of them.
  GCNRegExcess(const MachineFunction &MF, const LiveIntervals &LIS,
               BankKind Bank);

  bool empty() const { return Peaks.empty(); }

  /// Return true if \p Reg is in the bank. Others are ignored.
  bool counts(Register Reg) const;

  /// The number of registers that can hold values.
  int getAvailable() const { return Available; }

  /// How many of them must be free for there to be no shortage.
  int getSlack() const { return Slack; }

  /// Return true if \p Pred holds for a peak at which \p LI is live, and
  /// registers are still short.
  bool anyShortage(const LiveInterval &LI,
                   function_ref<bool(const Peak &)> Pred) const;

  /// Return true if registers are still short from \p Start up to \p End.
  bool anyShortage(SlotIndex Start, SlotIndex End) const;

  /// Account for the arrival of \p LI, or its departure.
  void add(const LiveInterval &LI) { add(LI, 1); }
  void remove(const LiveInterval &LI) { add(LI, -1); }

private:
  /// The excess at a peak, the dwords that have to be spilled there, is the sum
  /// of Added on the way to its leaf. It can drop below zero.
  struct Node {
    int Added = 0;
    /// The largest such sum from this node down.
    int Worst = 0;
  };

  ArrayRef<Peak> getPeaksIn(SlotIndex Start, SlotIndex End) const;
  int countRegs(const uint32_t *Mask = nullptr) const;
  void add(const LiveInterval &LI, int Sign);
  void addBelow(unsigned N, ArrayRef<Peak> Leaves, ArrayRef<Peak> Range,
                int Dwords);
  bool anyShortageBelow(unsigned N, ArrayRef<Peak> Leaves, ArrayRef<Peak> Range,
                        int Above, function_ref<bool(const Peak &)> Pred) const;

  const MachineRegisterInfo &MRI;
  BankKind Bank;
  int Available, Slack;
  /// In the order of the function.
  SmallVector<Peak, 0> Peaks;
  /// A segment tree over Peaks, since most intervals of a long function span
  /// most of them. Node 1 is the root, and N has the children 2N and 2N + 1.
  SmallVector<Node, 0> Tree;
};

} // namespace llvm

#endif // LLVM_LIB_TARGET_AMDGPU_GCNREGEXCESS_H
