//===----------------------------------------------------------------------===//
//
// Part of the LLVM Project, under the Apache License v2.0 with LLVM Exceptions.
// See https://llvm.org/LICENSE.txt for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// In a kernel that fits, computes values again if that frees enough VGPRs for
/// another wave, at little cost. Part of the way would be all cost, so it adds
/// up the plans before it changes anything.
///
//===----------------------------------------------------------------------===//

#include "GCNRecomputer.h"
#include "GCNRegExcess.h"
#include "SIMachineFunctionInfo.h"
#include "llvm/CodeGen/MachineFrameInfo.h"
#include "llvm/Support/CommandLine.h"

using namespace llvm;

// The default is low since the wave may never run: the size of dynamic LDS is
// not known here, and the allocator may take more registers than are live.
static cl::opt<unsigned>
    MaxWaveCost("amdgpu-recompute-wave-cost",
                cl::desc("How many percent more instructions a kernel may "
                         "execute to gain a wave"),
                cl::init(1), cl::Hidden);

/// How much of the slack may be missing. What is left is the scheduler's margin
/// for errors in its estimate of the pressure.
static constexpr int Tolerated = GCNRegExcess::MaxSlack - 3;

/// Return how many more SGPRs can be live in a kernel with \p Waves waves, or
/// nothing if it has too many for that already.
static std::optional<int> countSpareSGPRs(const GCNRecomputeContext &C,
                                          unsigned Waves) {
  const GCNSubtarget &ST = C.TII.getSubtarget();
  unsigned Budget = ST.getMaxNumSGPRs(C.MF);
  unsigned Limit =
      std::min(Budget, ST.getMaxNumSGPRs(Waves, /*Addressable=*/false) -
                           ST.getReservedNumSGPRs(C.MF));
  GCNRegExcess Scalars(C.MF, C.LIS, GCNRegExcess::Scalar);
  unsigned Used = std::min(Scalars.getMaxPressure().getSGPRNum(), Budget);
  if (Used > Limit)
    return std::nullopt;
  return std::max(static_cast<int>(Limit - Used) - GCNRegExcess::MaxSlack, 0);
}

/// Return the cheapest values that relieve \p Trial, and take them out of it.
static GCNExpression::RegisterSet
chooseValues(const GCNRecomputeContext &C, const GCNRecomputePlanner &Planner,
             GCNRegExcess &Trial, unsigned Waves) {
  // Within a block, the scheduler has done what it could.
  SmallVector<Register> Candidates;
  GCNRegExcess AtBest = Trial;
  for (unsigned I : seq(C.MRI.getNumVirtRegs())) {
    Register Reg = Register::index2VirtReg(I);
    if (C.MRI.def_empty(Reg) || !Trial.counts(Reg) ||
        C.LIS.intervalIsInOneMBB(C.LIS.getInterval(Reg)) ||
        !GCNRecomputeRules::isStep(*C.MRI.def_instr_begin(Reg)))
      continue;
    Candidates.push_back(Reg);
    AtBest.remove(C.LIS.getInterval(Reg));
  }
  std::optional<int> SpareSGPRs =
      AtBest.getWorst() > Tolerated ? std::nullopt : countSpareSGPRs(C, Waves);
  if (!SpareSGPRs)
    return {};

  double Budget = Planner.getCost().getFunctionCost() * MaxWaveCost / 100;
  SmallVector<std::pair<Register, GCNRecomputePlan>, 0> Plans;
  for (Register Reg : Candidates)
    if (std::optional<GCNRecomputePlan> P = Planner.plan(Reg, Budget);
        P && !P->Expressions.empty())
      Plans.emplace_back(Reg, std::move(*P));
  stable_sort(Plans, [](const auto &A, const auto &B) {
    return A.second.Price < B.second.Price;
  });

  GCNExpression::RegisterSet Values;
  // The lanes of the inputs that are taken to be live everywhere.
  DenseMap<Register, LaneBitmask> Inputs;
  for (const auto &[Reg, P] : Plans) {
    const LiveInterval &LI = C.LIS.getInterval(Reg);
    if (P.Cost > Budget || Inputs.contains(Reg) || !Trial.anyShortage(LI))
      continue;

    SmallMapVector<Register, LaneBitmask, 4> Added;
    for (const GCNExpression &E : P.Expressions)
      for (const MachineOperand *Input : E.getExtendedInputs())
        Added[Input->getReg()] |=
            C.getLanes(*Input) & ~Inputs.lookup(Input->getReg());
    int SGPRs = 0, VGPRs = 0;
    for (auto [Input, Lanes] : Added)
      (Trial.counts(Input) ? VGPRs : SGPRs) +=
          static_cast<int>(SIRegisterInfo::getNumCoveredRegs(Lanes));
    if (SGPRs > *SpareSGPRs)
      continue;

    for (auto [Input, Lanes] : Added)
      Inputs[Input] |= Lanes;
    *SpareSGPRs -= SGPRs;
    Budget -= P.Cost;
    Trial.addEverywhere(VGPRs);
    Trial.remove(LI);
    Values.insert(Reg);
  }
  return Values;
}

bool llvm::tryGainWave(const GCNRecomputeContext &C, GCNRegExcess &Vectors) {
  const GCNSubtarget &ST = C.TII.getSubtarget();
  SIMachineFunctionInfo &Info = *C.MF.getInfo<SIMachineFunctionInfo>();
  const GCNRegPressure &RP = Vectors.getMaxPressure();
  // Callees take their own registers. And the allocator takes a free AGPR
  // before it makes room in the VGPRs, so it would not keep to the lower
  // number.
  if (!MaxWaveCost || !Info.isEntryFunction() ||
      C.MF.getFrameInfo().hasCalls() || Info.isDynamicVGPREnabled() ||
      RP.getAGPRNum() || RP.getArchVGPRNum() > ST.getAddressableNumArchVGPRs())
    return false;
  unsigned Waves = ST.getOccupancyWithNumVGPRs(RP.getArchVGPRNum(), 0) + 1;
  if (Waves > Info.getMaxWavesPerEU() ||
      Waves > ST.getOccupancyWithWorkGroupSizes(C.MF).second)
    return false;

  Vectors.setLimit(static_cast<int>(ST.getMaxNumVGPRs(Waves, 0)) -
                   GCNRegExcess::MaxSlack);
  GCNRecomputeOptions Options;
  Options.Arithmetic = true;
  GCNRecomputer Recomputer(C, Vectors, Options);
  GCNRegExcess Trial = Vectors;
  GCNExpression::RegisterSet Values =
      chooseValues(C, Recomputer.getPlanner(), Trial, Waves);
  if (Values.empty() || Trial.getWorst() > Tolerated)
    return false;

  for (Register Reg : Values)
    if (std::optional<GCNRecomputePlan> P = Recomputer.getPlanner().plan(Reg);
        P && !P->Expressions.empty())
      Recomputer.recompute(Reg, *P, "that makes room for another wave");
  Recomputer.shareSteps();
  Info.increaseOccupancy(C.MF, Waves);
  return true;
}
