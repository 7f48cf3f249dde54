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

#include "GCNRegPressure.h"

namespace llvm {

struct GCNRecomputeContext;

class GCNRegExcess {
public:
  /// VGPRs and AGPRs count together, since a copy moves a value between them.
  enum BankKind : uint8_t { Scalar, Vector };

  /// The number of instructions that share a peak.
  static constexpr int InstrsPerPeak = 16;

  /// Free registers do not lie side by side. So the allocator may need as many
  /// more as the widest scalar load writes, or a common matrix instruction.
  static constexpr int MaxSlack = 16;

  /// Nearby instructions are represented by the worst of them.
  GCNRegExcess(const GCNRecomputeContext &C, BankKind Bank);

  /// Return true if the function fitted to begin with.
  bool empty() const { return Peaks.empty(); }

  bool isScalar() const { return Bank == Scalar; }

  /// The highest pressure of this bank, as it was at the start.
  const GCNRegPressure &getMaxPressure() const { return MaxPressure; }

  /// Return the number of registers for values, less those that \p Mask
  /// clobbers.
  int countRegs(const uint32_t *Mask = nullptr) const;

  /// Return true if \p Reg is in the bank. Others are ignored.
  bool counts(Register Reg) const;

  /// Return true if \p Pred holds for a peak at which \p LI is live, and
  /// registers are still short.
  bool anyShortage(const LiveInterval &LI,
                   function_ref<bool(SlotIndex)> Pred) const;
  bool anyShortage(const LiveInterval &LI) const;

  /// Return true if registers are still short from \p Start up to \p End.
  bool anyShortage(SlotIndex Start, SlotIndex End) const;

  /// Account for the arrival of \p LI, or its departure.
  void add(const LiveInterval &LI) { add(LI, 1); }
  void remove(const LiveInterval &LI) { add(LI, -1); }

  /// Account for \p Dwords that are live throughout.
  void addEverywhere(int Dwords) { addBelow(1, Peaks, Peaks, Dwords); }

  /// The most registers that are short at any one place.
  int getWorst() const { return empty() ? 0 : Tree[1].Worst; }

  /// Start over, with a shortage wherever more than \p Limit were live.
  void setLimit(int Limit);

private:
  /// An instruction, and by how many dwords it exceeds the registers.
  struct Point {
    const MachineBasicBlock *MBB;
    SlotIndex Idx;
    int Excess;
  };

  /// The excess at a peak, the dwords that have to be spilled there, is the sum
  /// of Added on the way to its leaf. It can drop below zero.
  struct Node {
    int Added = 0;
    /// The largest such sum from this node down.
    int Worst = 0;
  };

  void findPeaks(function_ref<int(const Point &)> GetSlack);
  ArrayRef<SlotIndex> getPeaksIn(SlotIndex Start, SlotIndex End) const;
  void add(const LiveInterval &LI, int Sign);
  void addBelow(unsigned N, ArrayRef<SlotIndex> Leaves,
                ArrayRef<SlotIndex> Range, int Dwords);
  bool anyShortageBelow(unsigned N, ArrayRef<SlotIndex> Leaves,
                        ArrayRef<SlotIndex> Range, int Above,
                        function_ref<bool(SlotIndex)> Pred) const;

  const MachineRegisterInfo &MRI;
  BankKind Bank;
  GCNRegPressure MaxPressure;
  /// Both are in the order of the function.
  SmallVector<Point, 0> Points;
  SmallVector<SlotIndex, 0> Peaks;
  /// A segment tree over Peaks, since most intervals of a long function span
  /// most of them. Node 1 is the input, and N has the children 2N and 2N + 1.
  SmallVector<Node, 0> Tree;
};

} // namespace llvm

#endif // LLVM_LIB_TARGET_AMDGPU_GCNREGEXCESS_H
