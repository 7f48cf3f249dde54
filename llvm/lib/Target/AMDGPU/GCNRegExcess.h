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
/// may use. A copy of this shows what a change would do before it is made.
///
//===----------------------------------------------------------------------===//

#ifndef LLVM_LIB_TARGET_AMDGPU_GCNREGEXCESS_H
#define LLVM_LIB_TARGET_AMDGPU_GCNREGEXCESS_H

#include "GCNRegPressure.h"
#include "llvm/ADT/BitVector.h"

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

  /// Return the peaks, of which registers are still short at those that are
  /// set.
  const BitVector &getShortPeaks() const { return Short; }

  /// Return the numbers of the peaks from \p Start up to \p End.
  std::pair<unsigned, unsigned> getPeaks(SlotIndex Start, SlotIndex End) const;

  /// Return the peaks at which \p LR is live.
  BitVector getPeaks(const LiveRange &LR) const;

  /// Return true if registers are still short from \p Start up to \p End.
  bool anyShortage(SlotIndex Start, SlotIndex End) const;
  bool anyShortage(const LiveRange &LR) const;

  /// Account for \p Dwords more registers at the peaks \p Where.
  void add(const BitVector &Where, int Dwords);

  /// Account for the departure of \p LI from those.
  void remove(const LiveInterval &LI, const BitVector &Where);

  /// Return the most registers that are short at one of the peaks \p Where.
  int getWorst(const BitVector &Where) const;

  /// How many of those are only slack.
  int getSlack() const { return Slack; }

  /// Start over, with a shortage wherever more than \p Limit were live.
  void setLimit(int Limit);

private:
  /// An instruction, and by how many dwords it exceeds the registers.
  struct Point {
    const MachineBasicBlock *MBB;
    SlotIndex Idx;
    int Excess;
  };

  void findPeaks(function_ref<int(const Point &)> GetSlack);

  const MachineRegisterInfo &MRI;
  BankKind Bank;
  GCNRegPressure MaxPressure;
  int Slack = 0;
  /// Both are in the order of the function.
  SmallVector<Point, 0> Points;
  SmallVector<SlotIndex, 0> Peaks;
  /// The dwords that have to go at each peak. That can drop below zero.
  SmallVector<int, 0> Excesses;
  BitVector Short;
};

} // namespace llvm

#endif // LLVM_LIB_TARGET_AMDGPU_GCNREGEXCESS_H
