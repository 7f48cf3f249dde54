//===----------------------------------------------------------------------===//
//
// Part of the LLVM Project, under the Apache License v2.0 with LLVM Exceptions.
// See https://llvm.org/LICENSE.txt for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Works out how to free registers, on a copy of the pressure. This changes
/// nothing in the function.
///
/// Each value that is live where registers are short has a price per register
/// that it frees: that of recomputing it, or of spilling it if that is less. A
/// trial takes the cheapest first, until nothing is short, and adds up the
/// cost.
///
/// An input that is dead at a use is either computed again too, or kept alive.
/// That pays if several values share it, as arguments share their address. So
/// each bears only a share of it in its price. The trial has to make room for
/// all of it, and so finds out whether that hope comes true.
///
//===----------------------------------------------------------------------===//

#ifndef LLVM_LIB_TARGET_AMDGPU_GCNRECOMPUTEPLANNER_H
#define LLVM_LIB_TARGET_AMDGPU_GCNRECOMPUTEPLANNER_H

#include "GCNExpression.h"
#include "GCNRegExcess.h"
#include "llvm/CodeGen/MachineBlockFrequencyInfo.h"
#include <cmath>
#include <queue>

namespace llvm {

/// What it costs to compute a value again, and to spill it. The unit is a cycle
/// of the scheduling model, times how often the block runs. A wait for memory
/// is divided among the waves on the SIMD, since the others run meanwhile.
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

/// Reads that get their value from one place, which is above Pos.
struct GCNUseSite {
  MachineBasicBlock *MBB;
  MachineBasicBlock::iterator Pos;
  /// In the order of the function.
  SmallVector<MachineOperand *, 4> Reads;
};

/// Chooses where a value would be computed again. Reads that lie close together
/// share a site, and those close to the def need none.
class GCNUseSites {
  const GCNRecomputeContext &C;
  const GCNRegExcess &Excess;
  const GCNRecomputeCost &Cost;

  /// The peaks in a loop, and how often a wave comes by one.
  struct LoopPeaks {
    BitVector Peaks;
    double Frequency = 0;
  };
  SmallDenseMap<const MachineLoop *, LoopPeaks> Loops;

  SlotIndex getIndex(const MachineOperand &MO) const;
  bool isNear(SlotIndex From, SlotIndex To,
              int Instrs = GCNRegExcess::InstrsPerPeak) const;
  GCNUseSite getSiteFor(MachineInstr &MI, const MachineBasicBlock *DefMBB,
                        BitVector &Relieved) const;
  void moveUpForScalars(GCNUseSite &S) const;
  bool tryShare(GCNUseSite &S, const GCNUseSite &Next) const;

public:
  GCNUseSites(const GCNRecomputeContext &C, const GCNRegExcess &Excess,
              const GCNRecomputeCost &Cost);

  SlotIndex getIndex(const GCNUseSite &S) const;

  /// Return how many accesses a spill takes for each run of \p S. Around a
  /// shortage that is rare in its loop, the allocator splits, which takes two.
  double getAccessesPerRun(const GCNUseSite &S) const;

  /// Return the sites for \p LI. Clear the peaks in \p Relieved at which the
  /// value would still take a register.
  SmallVector<GCNUseSite, 4> choose(const LiveInterval &LI,
                                    BitVector &Relieved) const;
};

/// The two ways to free the registers of one value.
struct GCNRecomputePlan {
  Register Reg;
  /// The peaks at which they would be free.
  BitVector Relieved;
  /// At how many of those they are needed, and how many at most.
  unsigned NumHelped = 0;
  int Needed = 0;
  SmallVector<GCNUseSite, 1> Sites;
  /// One for each site, or none if the value cannot be computed again.
  SmallVector<GCNExpression, 1> Expressions;
  /// What they add to the cost of the function, and what a spill would.
  double Cost = 0, SpillCost = 0;
  size_t StepsInLoops = 0;
  /// The cost of each register that they free, and that a spill would.
  double Price = HUGE_VAL, SpillPrice = HUGE_VAL;
};

struct GCNRecomputeOptions {
  /// Steps may be scalar loads, and addresses that are relative to the PC.
  bool Loads = false;
  /// They may be anything else.
  bool Arithmetic = false;
  /// If not, a scalar expression that reads one may cause a reload from
  /// scratch.
  bool VGPRsFit = false;
  /// Leave a value that lives within one block to the scheduler.
  bool OnlyAcrossBlocks = false;
  /// How many more SGPRs vector expressions can keep alive at no cost.
  int SpareSGPRs = 0;
  /// If this is given, nothing is spilled, and the trial stays within it.
  std::optional<double> MaxCost;
  size_t MaxStepsInLoops = SIZE_MAX;
};

class GCNRecomputeTrial {
  /// A register that the expressions so far read.
  struct Input {
    /// These lanes are live at these peaks only for their sake.
    LaneBitmask Lanes;
    BitVector Peaks;
    /// The lanes that they read, and what reloading those would cost.
    LaneBitmask Read;
    double Reloads = 0;
  };

  const GCNRecomputeContext &C;
  const GCNRecomputeRules &Rules;
  const GCNRecomputeCost &Cost;
  GCNRegExcess Excess;
  GCNRecomputeOptions Options;
  const GCNUseSites UseSites;

  DenseMap<Register, Input> Inputs;
  /// The values that are recomputed or spilled.
  DenseSet<Register> Freed;
  /// The priority, the register and its last price. The cheapest is on top.
  std::priority_queue<std::tuple<double, unsigned, double>> Queue;
  /// By register and subregister. It is kept for the time of one plan.
  SmallDenseMap<std::pair<Register, unsigned>, unsigned, 8> NumSharers;

  void findSharers(const MachineOperand &Value,
                   SmallPtrSetImpl<const MachineInstr *> &Visited,
                   GCNExpression::RegisterSet &Sharers) const;
  unsigned countSharers(const MachineOperand &MO);
  BitVector getNewPeaks(const MachineOperand &MO, Register Value) const;
  bool isFree(const MachineOperand &MO, bool IsLive, Register Value) const;
  bool suitsScalarBank(const GCNExpression &E) const;
  void priceSpill(GCNRecomputePlan &P) const;
  void tryPolicy(GCNExpression::Policy Policy, GCNRecomputePlan &Best);
  std::optional<GCNRecomputePlan> plan(Register Reg);
  void findExpressions(GCNRecomputePlan &P);
  void keepInputs(const GCNRecomputePlan &P);

public:
  /// The values to recompute, and those to spill although they could be. The
  /// plans hold until the function is changed.
  SmallVector<GCNRecomputePlan, 0> Recomputed, Rejected;
  /// In dwords: all that is recomputed, and the widest value that is spilled
  /// where that was not enough. The latter is zero only if nothing is spilled.
  int NumRecomputed = 0, WidestSpill = 0;
  double TotalCost = 0;

  /// Run the trial.
  GCNRecomputeTrial(const GCNRecomputeContext &C,
                    const GCNRecomputeRules &Rules,
                    const GCNRecomputeCost &Cost, const GCNRegExcess &Start,
                    GCNRecomputeOptions With);
  GCNRecomputeTrial(const GCNRecomputeTrial &) = delete;

  /// The pressure that it ends with.
  const GCNRegExcess &getExcess() const { return Excess; }
};

} // namespace llvm

#endif // LLVM_LIB_TARGET_AMDGPU_GCNRECOMPUTEPLANNER_H
