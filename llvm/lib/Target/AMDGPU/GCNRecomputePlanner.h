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
#include "GCNRecomputeCost.h"
#include "GCNUseSites.h"
#include <cmath>

namespace llvm {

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
