//===----------------------------------------------------------------------===//
//
// Part of the LLVM Project, under the Apache License v2.0 with LLVM Exceptions.
// See https://llvm.org/LICENSE.txt for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Prices the two ways to free the registers of a value: computing it again at
/// its uses, and spilling it. This changes nothing.
///
/// An input that is dead at a use is either computed again too, or kept alive.
/// That pays if several values share it, as arguments share their address.
///
//===----------------------------------------------------------------------===//

#ifndef LLVM_LIB_TARGET_AMDGPU_GCNRECOMPUTEPLANNER_H
#define LLVM_LIB_TARGET_AMDGPU_GCNRECOMPUTEPLANNER_H

#include "GCNExpression.h"
#include "GCNRegExcess.h"
#include "llvm/CodeGen/MachineBlockFrequencyInfo.h"
#include <cmath>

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

  unsigned countAccesses(Register Reg, LaneBitmask Lanes) const;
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

  /// Return how many steps may take the place of one spill or reload of \p Reg,
  /// however seldom they run.
  double getMostStepsPerAccess(Register Reg) const;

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

  /// The loops in which registers are short at the start, and how often a wave
  /// comes by such a place in each.
  SmallDenseMap<const MachineLoop *, double> TightLoops;

  SlotIndex getIndex(const MachineOperand &MO) const;
  GCNUseSite getSiteFor(MachineInstr &MI,
                        const MachineBasicBlock *DefMBB) const;
  void moveUpForScalars(GCNUseSite &S) const;
  bool tryShare(GCNUseSite &S, const GCNUseSite &Next) const;

public:
  GCNUseSites(const GCNRecomputeContext &C, const GCNRegExcess &Excess,
              const GCNRecomputeCost &Cost);

  SlotIndex getIndex(const GCNUseSite &S) const;

  /// Return true if it costs little to keep a value from \p From until \p To.
  bool isNear(SlotIndex From, SlotIndex To) const;

  /// Return how many accesses a spill takes for each run of \p S. Around a
  /// shortage that is rare in its loop, the allocator splits, which takes two.
  double getAccessesPerRun(const GCNUseSite &S) const;

  /// Return the sites for \p LI, or none if they would relieve no shortage.
  SmallVector<GCNUseSite, 4> choose(const LiveInterval &LI) const;
};

struct GCNRecomputePlan {
  /// One for each site, or none if the value cannot be computed again.
  SmallVector<GCNExpression, 2> Expressions;
  /// What they add to the cost of the function.
  double Cost = 0;
  /// The cost of each register that they free, and that a spill would.
  double Price = HUGE_VAL;
  double SpillPrice = 0;

  bool beatsSpill() const { return Price < SpillPrice; }
  double getLowerPrice() const { return std::min(Price, SpillPrice); }
};

/// What an expression may consist of.
struct GCNRecomputeOptions {
  /// Scalar loads, and addresses that are relative to the PC.
  bool Loads = false;
  /// All other steps.
  bool Arithmetic = false;
  /// If not, a scalar expression that reads one may cause a reload from
  /// scratch.
  bool VGPRsFit = false;
  /// The scheduler may shorten a range within a block, at no cost.
  bool IsBeforeScheduling = false;
};

class GCNRecomputePlanner {
  using StepSet = SmallSetVector<const MachineInstr *, 8>;

  const GCNRecomputeContext &C;
  const GCNRegExcess &Excess;
  const GCNRecomputeOptions Options;
  const GCNRecomputeRules Rules;
  const GCNRecomputeCost Cost;
  const GCNUseSites UseSites;
  /// By register and subregister. It is kept for the time of one plan.
  mutable SmallDenseMap<std::pair<Register, unsigned>, unsigned, 8> NumSharers;

  void findSharers(const MachineOperand &Value,
                   SmallPtrSetImpl<const MachineInstr *> &Visited,
                   GCNExpression::RegisterSet &Sharers) const;
  unsigned countSharers(const MachineOperand &Input) const;
  bool isPrivateInput(Register Reg, const StepSet &Steps) const;
  bool suitsScalarBank(const GCNExpression &E) const;
  double getSpillPrice(Register Reg, ArrayRef<GCNUseSite> Sites) const;
  double countFreed(ArrayRef<GCNUseSite> Sites,
                    ArrayRef<GCNExpression> Expressions,
                    const StepSet &Steps) const;
  void tryPolicy(ArrayRef<GCNUseSite> Sites, GCNExpression::Policy Policy,
                 double MaxCost, GCNRecomputePlan &Best) const;

public:
  GCNRecomputePlanner(const GCNRecomputeContext &C, const GCNRegExcess &Excess,
                      GCNRecomputeOptions Options)
      : C(C), Excess(Excess), Options(Options), Rules(C), Cost(C),
        UseSites(C, Excess, Cost) {}

  const GCNRecomputeCost &getCost() const { return Cost; }
  const GCNUseSites &getUseSites() const { return UseSites; }

  /// Return a plan for \p Reg, if freeing it would relieve a shortage. It holds
  /// until the function is changed.
  /// It has no expressions if those would cost more than \p MaxCost.
  std::optional<GCNRecomputePlan> plan(Register Reg,
                                       double MaxCost = HUGE_VAL) const;
};

} // namespace llvm

#endif // LLVM_LIB_TARGET_AMDGPU_GCNRECOMPUTEPLANNER_H
