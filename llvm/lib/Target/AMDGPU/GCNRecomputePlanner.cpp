//===----------------------------------------------------------------------===//
//
// Part of the LLVM Project, under the Apache License v2.0 with LLVM Exceptions.
// See https://llvm.org/LICENSE.txt for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "GCNRecomputePlanner.h"
#include "GCNRegExcess.h"
#include "llvm/ADT/MapVector.h"

using namespace llvm;

/// Collect the values that are live where registers are short, and could be
/// computed from what \p Value names.
void GCNRecomputePlanner::findSharers(
    const MachineOperand &Value, SmallPtrSetImpl<const MachineInstr *> &Visited,
    GCNExpression::RegisterSet &Sharers) const {
  // This bounds compile time. The share of each is small by then.
  constexpr unsigned MaxVisits = 64;
  for (const MachineOperand &MO : C.MRI.use_nodbg_operands(Value.getReg())) {
    const MachineInstr &MI = *MO.getParent();
    if (Visited.size() == MaxVisits)
      return;
    if ((C.getLanes(MO) & C.getLanes(Value)).none() ||
        !Visited.insert(&MI).second || !GCNRecomputeRules::isStep(MI) ||
        !MI.getNumExplicitDefs())
      continue;
    const MachineOperand &Def = MI.getOperand(0);
    if (!Excess.counts(Def.getReg()))
      continue;
    if (Excess.anyShortage(C.LIS.getInterval(Def.getReg())))
      Sharers.insert(Def.getReg());
    else
      findSharers(Def, Visited, Sharers);
  }
}

unsigned GCNRecomputePlanner::countSharers(const MachineOperand &Input) const {
  auto [Count, IsNew] =
      NumSharers.try_emplace({Input.getReg(), Input.getSubReg()});
  if (IsNew) {
    SmallPtrSet<const MachineInstr *, 32> Visited;
    GCNExpression::RegisterSet Sharers;
    findSharers(Input, Visited, Sharers);
    Count->second = Sharers.size();
  }
  return Count->second;
}

/// Return true if \p Reg is an input in this bank that only \p Steps read. A
/// loop may keep it live, but it is not free: it is the first to be spilled,
/// and its reload would then move to the use, and wait for the loads in flight
/// there.
bool GCNRecomputePlanner::isPrivateInput(Register Reg,
                                         const StepSet &Steps) const {
  auto IsStep = [&](const MachineInstr &MI) { return Steps.contains(&MI); };
  return Reg.isVirtual() && Excess.counts(Reg) &&
         none_of(C.MRI.def_instructions(Reg), IsStep) &&
         all_of(C.MRI.use_nodbg_instructions(Reg), IsStep);
}

/// Return true if \p E needs no vector register that is not there anyway.
bool GCNRecomputePlanner::suitsScalarBank(const GCNExpression &E) const {
  auto IsVector = [&](const MachineOperand &MO) {
    return MO.isReg() && MO.getReg().isVirtual() && !Excess.counts(MO.getReg());
  };
  return none_of(make_pointee_range(E.getExtendedInputs()), IsVector) &&
         none_of(E.getSteps(), [&](const MachineInstr *Step) {
           return any_of(Options.VGPRsFit ? Step->defs() : Step->operands(),
                         IsVector);
         });
}

double GCNRecomputePlanner::getSpillPrice(Register Reg,
                                          ArrayRef<GCNUseSite> Sites) const {
  double Sum = 0;
  LaneBitmask Freed;
  for (const GCNUseSite &S : Sites) {
    LaneBitmask Lanes;
    for (const MachineOperand *MO : S.Reads)
      Lanes |= C.getLanes(*MO);
    Sum += Cost.getAccessCost(Reg, Lanes, *S.MBB, /*IsReload=*/true);
    Freed |= Lanes;
  }
  for (const MachineOperand &Def : C.MRI.def_operands(Reg))
    Sum +=
        Cost.getAccessCost(Reg, Freed & C.getLanes(Def),
                           *Def.getParent()->getParent(), /*IsReload=*/false);
  return Sum / SIRegisterInfo::getNumCoveredRegs(Freed);
}

/// Return how many registers \p Expressions free, less those of their inputs.
double GCNRecomputePlanner::countFreed(ArrayRef<GCNUseSite> Sites,
                                       ArrayRef<GCNExpression> Expressions,
                                       const StepSet &Steps) const {
  SmallMapVector<std::pair<Register, unsigned>, const MachineOperand *, 4>
      Inputs;
  for (const GCNExpression &E : Expressions)
    for (const MachineOperand *Input : E.getExtendedInputs())
      if (Excess.counts(Input->getReg()))
        Inputs[{Input->getReg(), Input->getSubReg()}] = Input;
  for (const MachineInstr *Step : Steps)
    for (const MachineOperand &MO : Step->explicit_uses())
      if (MO.isReg() && isPrivateInput(MO.getReg(), Steps))
        Inputs[{MO.getReg(), MO.getSubReg()}] = &MO;

  LaneBitmask Lanes;
  for (const GCNUseSite &S : Sites)
    for (const MachineOperand *MO : S.Reads)
      Lanes |= C.getLanes(*MO);
  // The values that share an input also share the registers that it takes.
  double Freed = SIRegisterInfo::getNumCoveredRegs(Lanes);
  for (const MachineOperand *Input : make_second_range(Inputs))
    Freed -= static_cast<double>(
                 SIRegisterInfo::getNumCoveredRegs(C.getLanes(*Input))) /
             std::max(countSharers(*Input), 1U);
  return Freed;
}

/// Put the expressions that \p Policy leads to into \p Best, if they cost less.
void GCNRecomputePlanner::tryPolicy(ArrayRef<GCNUseSite> Sites,
                                    GCNExpression::Policy Policy,
                                    double MaxCost,
                                    GCNRecomputePlan &Best) const {
  SmallVector<GCNExpression, 2> Expressions;
  StepSet Steps;
  double Sum = 0;
  unsigned NumReads = 0;
  for (const GCNUseSite &S : Sites) {
    if (!Rules.canInsertAt(*S.MBB, S.Pos))
      return;
    SlotIndex Idx = UseSites.getIndex(S);
    GCNExpression &E = Expressions.emplace_back(C, Rules, *S.MBB, S.Pos, Idx);
    for (MachineOperand *MO : S.Reads)
      if (!E.addRead(*MO, Policy))
        return;
    if (Excess.isScalar() && !suitsScalarBank(E))
      return;
    for (const MachineInstr *Step : E.getSteps())
      Sum += Cost.getStepCost(*Step, *S.MBB, Idx);
    if (Sum > MaxCost)
      return;
    Steps.insert_range(E.getSteps());
    NumReads += S.Reads.size();
  }

  // A step must stay as it is until all its clones have been made.
  for (const GCNUseSite &S : Sites)
    for (const MachineOperand *MO : S.Reads)
      if (Steps.contains(MO->getParent()))
        return;

  // A scalar step costs as much as a reload, so it matters if the old one goes.
  Register Reg = Sites.front().Reads.front()->getReg();
  if (Excess.isScalar() && hasNItems(C.MRI.use_nodbg_operands(Reg), NumReads))
    for (const MachineInstr &Def : C.MRI.def_instructions(Reg))
      if (Steps.contains(&Def) && !Def.isCopy())
        Sum -= Cost.getStepCost(Def, *Def.getParent(),
                                C.LIS.getInstructionIndex(Def));

  double Freed = countFreed(Sites, Expressions, Steps);
  if (Freed > 0 && Sum / Freed < Best.Price) {
    Best.Expressions = std::move(Expressions);
    Best.Cost = Sum;
    Best.Price = Sum / Freed;
  }
}

std::optional<GCNRecomputePlan>
GCNRecomputePlanner::plan(Register Reg, double MaxCost) const {
  if (!C.LIS.hasInterval(Reg) || !Excess.counts(Reg) ||
      !Excess.anyShortage(C.LIS.getInterval(Reg)))
    return std::nullopt;
  const LiveInterval &LI = C.LIS.getInterval(Reg);
  SmallVector<GCNUseSite, 4> Sites = UseSites.choose(LI);
  if (Sites.empty())
    return std::nullopt;

  NumSharers.clear();
  GCNRecomputePlan Best;
  Best.SpillPrice = getSpillPrice(Reg, Sites);
  if (Options.IsBeforeScheduling && C.LIS.intervalIsInOneMBB(LI))
    return Best;

  // Try with and without each of the two choices, if it comes up.
  bool KeepsShared = false, AnyShared = false;
  bool MayLoad = false, AnyLoad = false;
  auto Allows = [&](const MachineInstr &Step) {
    if (!GCNExpression::isLoad(Step))
      return GCNRecomputeRules::isPCRelative(Step) ? Options.Loads
                                                   : Options.Arithmetic;
    if (!Options.Loads)
      return false;
    // The load of the value itself is no choice.
    if (Step.getOperand(0).getReg() == Reg)
      return true;
    AnyLoad = true;
    return MayLoad;
  };
  auto IsWorthKeeping = [&](const MachineOperand &Input) {
    const MachineInstr *Def = C.MRI.getUniqueVRegDef(Input.getReg());
    // A move of a constant is cheaper than any register, and so is a carry.
    if (Def && Def->isMoveImmediate() && Def->getOperand(1).isImm())
      return false;
    if (!Excess.counts(Input.getReg()))
      return !Def || Def->getNumExplicitDefs() == 1;
    if ((Def && GCNRecomputeRules::isPCRelative(*Def)) ||
        countSharers(Input) < 2)
      return false;
    AnyShared = true;
    return KeepsShared;
  };
  for (auto [Keep, Load] :
       {std::pair(true, false), {false, false}, {true, true}, {false, true}}) {
    KeepsShared = Keep;
    MayLoad = Load;
    if ((Keep || AnyShared) && (!Load || AnyLoad))
      tryPolicy(Sites, {Allows, IsWorthKeeping}, MaxCost, Best);
  }
  return Best;
}
