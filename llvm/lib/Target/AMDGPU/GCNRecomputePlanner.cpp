//===----------------------------------------------------------------------===//
//
// Part of the LLVM Project, under the Apache License v2.0 with LLVM Exceptions.
// See https://llvm.org/LICENSE.txt for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "GCNRecomputePlanner.h"
#include "GCNPreloadedArgs.h"
#include "SIMachineFunctionInfo.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/CodeGen/MachineBranchProbabilityInfo.h"
#include "llvm/CodeGen/MachineLoopInfo.h"
#include "llvm/CodeGen/TargetSchedule.h"

using namespace llvm;

/// The scheduling model's latency for vector memory is that of the second
/// cache, about 320 cycles. A spill is found in the first, in about 128.
static constexpr double ScratchShare = 128.0 / 320;

GCNRecomputeCost::GCNRecomputeCost(const GCNRecomputeContext &C)
    : C(C), ST(C.TII.getSubtarget()) {
  MBFI.calculate(C.MF, MachineBranchProbabilityInfo(), C.Loops);
  // Before gfx12, scalar loads share their counter with LDS. They return out
  // of order, so a wait for one is a wait for all.
  if (!ST.hasExtendedWaitCounts())
    for (const MachineBasicBlock &MBB : C.MF)
      findLDSReads(MBB);
}

double GCNRecomputeCost::getLatency(unsigned Opcode) const {
  return C.TII.getSchedModel().computeInstrLatency(Opcode);
}

/// Return the occupancy of a function that is short of SGPRs. That of the
/// scheduler is as if every live value had got a register.
unsigned GCNRecomputeCost::getNumWaves() const {
  if (NumWaves)
    return NumWaves;
  const SIMachineFunctionInfo &Info = *C.MF.getInfo<SIMachineFunctionInfo>();
  GCNRegExcess Vectors(C, GCNRegExcess::Vector);
  unsigned VGPRs =
      std::min(Vectors.getMaxPressure().getVGPRNum(ST.hasGFX90AInsts()),
               ST.getMaxNumVGPRs(C.MF));
  unsigned Waves = ST.computeOccupancy(C.MF.getFunction(), Info.getLDSSize(),
                                       ST.getMaxNumSGPRs(C.MF), VGPRs)
                       .second;
  return NumWaves = std::clamp(Waves, 1U, Info.getMaxWavesPerEU());
}

unsigned GCNRecomputeCost::getLoadDelay(const GCNSubtarget &ST) {
  // The model says 20 cycles. Measured hits take about 48 before gfx10, where
  // an instruction issues in four, and 35 to 40 from then on.
  return ST.getGeneration() < AMDGPUSubtarget::GFX10 ? 48 / 4 : 35;
}

void GCNRecomputeCost::findLDSReads(const MachineBasicBlock &MBB) {
  // They return in order, so all have arrived once the last one is used.
  Register Last;
  unsigned Dwords = 0;
  for (const MachineInstr &MI :
       instructionsWithoutDebug(MBB.begin(), MBB.end())) {
    unsigned Before = Dwords;
    if (Dwords && (MI.isCall() || MI.readsRegister(Last, &C.TRI)))
      Dwords = 0;
    if (SIInstrInfo::isDS(MI) && MI.getNumExplicitDefs()) {
      Last = MI.getOperand(0).getReg();
      Dwords += divideCeil(C.TII.getOpSize(MI, 0), 4);
    }
    // The wait for a read comes above its reader, and above a load for that.
    SlotIndex Idx = C.LIS.getInstructionIndex(MI);
    if (Dwords != Before)
      LDSReads.emplace_back(Dwords ? Idx.getRegSlot() : Idx, Dwords);
  }
  if (Dwords)
    LDSReads.emplace_back(C.LIS.getMBBEndIdx(&MBB), 0);
}

double GCNRecomputeCost::getStepCost(const MachineInstr &Step,
                                     const MachineBasicBlock &MBB,
                                     SlotIndex Idx) const {
  double Issue = getLatency(AMDGPU::S_ADD_U32);
  // This takes s_getpc and two additions.
  if (GCNRecomputeRules::isPCRelative(Step))
    return getFrequency(MBB) * 3 * Issue;
  if (!GCNExpression::isLoad(Step))
    return getFrequency(MBB) * C.TII.getSchedModel().computeInstrLatency(&Step);

  double Slot = getLatency(AMDGPU::V_READLANE_B32);
  double Cycles = Issue + Slot * getLoadDelay(ST) / getNumWaves();
  // Code reads LDS ahead of time because other waves do not hide that wait. A
  // SIMD's share of LDS delivers a dword for each thread in two issue slots.
  const auto *Next =
      partition_point(LDSReads, [&](const auto &R) { return R.first <= Idx; });
  if (unsigned Dwords = Next == LDSReads.begin() ? 0 : std::prev(Next)->second)
    Cycles += Slot * (getLoadDelay(ST) + 2 * Dwords);
  return getFrequency(MBB) * Cycles;
}

/// Return how many instructions it takes to spill or reload \p Lanes of \p Reg.
unsigned GCNRecomputeCost::countAccesses(Register Reg,
                                         LaneBitmask Lanes) const {
  // A flat scratch instruction takes up to four dwords.
  bool IsWide = ST.hasFlatScratchEnabled() && !C.TRI.isSGPRReg(C.MRI, Reg);
  return divideCeil(SIRegisterInfo::getNumCoveredRegs(Lanes), IsWide ? 4 : 1);
}

double GCNRecomputeCost::getMostStepsPerAccess(Register Reg) const {
  LaneBitmask Lanes = C.MRI.getMaxLaneMaskForVReg(Reg);
  if (C.MF.getFunction().hasOptSize())
    return countAccesses(Reg, Lanes);
  // More would be slower too, if each ran as often as the spill.
  return getAccessCost(Reg, Lanes, C.MF.front(), /*IsReload=*/true) /
         getLatency(AMDGPU::S_ADD_U32);
}

double GCNRecomputeCost::getAccessCost(Register Reg, LaneBitmask Lanes,
                                       const MachineBasicBlock &MBB,
                                       bool IsReload) const {
  unsigned Accesses = countAccesses(Reg, Lanes);
  if (!C.TRI.isSGPRReg(C.MRI, Reg)) {
    // A function that spills has used up its budget.
    unsigned Waves = ST.getOccupancyWithNumVGPRs(
        ST.getMaxNumVGPRs(C.MF),
        C.MF.getInfo<SIMachineFunctionInfo>()->getDynamicVGPRBlockSize());
    return getFrequency(MBB) * Accesses * ScratchShare *
           getLatency(AMDGPU::SCRATCH_LOAD_DWORD) / Waves;
  }

  // Before gfx10, most readers of an SGPR that the VALU has written need two to
  // five wait states. Later models have that in their latency.
  bool HasHazard = IsReload && ST.getGeneration() < AMDGPUSubtarget::GFX10;
  return getFrequency(MBB) * (Accesses + (HasHazard ? 2 : 0)) *
         getLatency(AMDGPU::V_READLANE_B32);
}

double GCNRecomputeCost::getFunctionCost() const {
  double Instrs = 0;
  for (const MachineBasicBlock &MBB : C.MF)
    Instrs += getFrequency(MBB) *
              static_cast<double>(count_if(MBB, [](const MachineInstr &MI) {
                return !MI.isTransient();
              }));
  return Instrs * getLatency(AMDGPU::V_MOV_B32_e32);
}

GCNUseSites::GCNUseSites(const GCNRecomputeContext &C,
                         const GCNRegExcess &Excess,
                         const GCNRecomputeCost &Cost)
    : C(C), Excess(Excess), Cost(Cost) {
  for (const MachineBasicBlock &MBB : C.MF) {
    if (!Excess.anyShortage(C.LIS.getMBBStartIdx(&MBB),
                            C.LIS.getMBBEndIdx(&MBB)))
      continue;
    for (const MachineLoop *Loop = C.Loops.getLoopFor(&MBB); Loop;
         Loop = Loop->getParentLoop())
      TightLoops[Loop] += Cost.getFrequency(MBB);
  }
}

double GCNUseSites::getAccessesPerRun(const GCNUseSite &S) const {
  double Share = 2 * TightLoops.lookup(C.Loops.getLoopFor(S.MBB)) /
                 Cost.getFrequency(*S.MBB);
  return Share > 0 && Share < 1 && !C.MF.getFunction().hasOptSize() ? Share : 1;
}

SlotIndex GCNUseSites::getIndex(const MachineOperand &MO) const {
  return C.LIS.getInstructionIndex(*MO.getParent());
}

SlotIndex GCNUseSites::getIndex(const GCNUseSite &S) const {
  return S.Pos == S.MBB->end() ? C.LIS.getMBBEndIdx(S.MBB).getPrevSlot()
                               : C.LIS.getInstructionIndex(*S.Pos);
}

bool GCNUseSites::isNear(SlotIndex From, SlotIndex To) const {
  return From <= To &&
         (From.getApproxInstrDistance(To) <= GCNRegExcess::InstrsPerPeak ||
          !Excess.anyShortage(From, To));
}

/// Return the place to compute a value for the single reader \p MI.
GCNUseSite GCNUseSites::getSiteFor(MachineInstr &MI,
                                   const MachineBasicBlock *DefMBB) const {
  // A loop with room to spare gets the value before it starts.
  MachineBasicBlock *MBB = MI.getParent();
  for (const MachineLoop *Loop = C.Loops.getLoopFor(MBB);
       Loop && !TightLoops.contains(Loop) && !Loop->contains(DefMBB) &&
       Loop->getLoopPreheader();
       Loop = Loop->getParentLoop())
    MBB = Loop->getLoopPreheader();
  if (MBB == MI.getParent() && !MI.isTerminator())
    return {MBB, MI, {}};
  return {MBB, MBB->getFirstTerminator(), {}};
}

/// Move \p S up to where SCC is free, which a scalar step may write.
void GCNUseSites::moveUpForScalars(GCNUseSite &S) const {
  // The start of a branch has to stay together to become one instruction.
  if (S.Pos != S.MBB->end())
    if (MachineInstr *Save = GCNRecomputeRules::getExecSaveAbove(*S.Pos))
      S.Pos = Save;

  while (const VNInfo *VNI = C.getSCCRange().getVNInfoAt(getIndex(S))) {
    MachineInstr *Def = C.LIS.getInstructionFromIndex(VNI->def);
    if (!Def || Def->getParent() != S.MBB || Def->isTerminator() ||
        getIndex(S) < VNI->def || !isNear(VNI->def, getIndex(S)))
      return;
    S.Pos = Def;
  }
}

/// Let \p S stand in for the later site \p Next too, if that costs little.
bool GCNUseSites::tryShare(GCNUseSite &S, const GCNUseSite &Next) const {
  MachineBasicBlock *MBB = C.DT.findNearestCommonDominator(S.MBB, Next.MBB);
  const MachineLoop *Loop = C.Loops.getLoopFor(MBB);
  if (Loop != C.Loops.getLoopFor(S.MBB) ||
      Loop != C.Loops.getLoopFor(Next.MBB) ||
      !isNear(std::min(getIndex(*S.Reads.back()), getIndex(Next)),
              getIndex(Next)) ||
      getIndex(Next) < getIndex(S))
    return false;
  if (MBB == S.MBB)
    return true;

  GCNUseSite Above{MBB, MBB->getFirstTerminator(), {}};
  if (!isNear(getIndex(Above), getIndex(S)) ||
      Cost.getFrequency(*MBB) >
          Cost.getFrequency(*S.MBB) + Cost.getFrequency(*Next.MBB))
    return false;
  S.MBB = MBB;
  S.Pos = Above.Pos;
  return true;
}

SmallVector<GCNUseSite, 4> GCNUseSites::choose(const LiveInterval &LI) const {
  SmallVector<MachineOperand *, 8> Reads;
  for (MachineOperand &MO : C.MRI.use_nodbg_operands(LI.reg()))
    if (MO.readsReg() && LI.liveAt(getIndex(MO)) &&
        C.DT.isReachableFromEntry(MO.getParent()->getParent()))
      Reads.push_back(&MO);
  stable_sort(Reads, [&](const MachineOperand *A, const MachineOperand *B) {
    return getIndex(*A) < getIndex(*B);
  });
  const MachineInstr *OnlyDef = C.MRI.getUniqueVRegDef(LI.reg());
  bool IsLoaded = OnlyDef && GCNExpression::isLoad(*OnlyDef);
  // An argument stays preloaded for the start of the kernel.
  bool IsPreloaded = OnlyDef && copiesPreloadedArg(*OnlyDef);

  SmallVector<GCNUseSite, 4> Sites;
  const VNInfo *Value = nullptr;
  // How far the register keeps that value, and the sites of other values.
  SlotIndex KeptUntil;
  size_t NumOthers = 0;
  for (MachineOperand *MO : Reads) {
    if (const VNInfo *VNI = LI.getVNInfoAt(getIndex(*MO)); VNI != Value) {
      Value = VNI;
      KeptUntil = VNI->def;
      NumOthers = Sites.size();
    }
    const MachineBasicBlock *DefMBB = C.LIS.getMBBFromIndex(Value->def);
    GCNUseSite Next =
        getSiteFor(*getBundleStart(MO->getParent()->getIterator()), DefMBB);
    const MachineLoop *Loop = C.Loops.getLoopFor(Next.MBB);
    SlotIndex To = getIndex(Next), From = std::min(KeptUntil, To);
    // A load is wide enough to matter across even a few instructions.
    bool StaysWithDef =
        Sites.size() == NumOthers && (!Loop || Loop->contains(DefMBB)) &&
        Value->def <= To &&
        (IsLoaded ? !Excess.anyShortage(From, To) : isNear(From, To));
    if (StaysWithDef || (IsPreloaded && Next.MBB == DefMBB)) {
      KeptUntil = getIndex(*MO);
      continue;
    }
    if (Sites.size() == NumOthers || !tryShare(Sites.back(), Next))
      Sites.push_back(Next);
    Sites.back().Reads.push_back(MO);
  }
  if (Excess.isScalar())
    for (GCNUseSite &S : Sites)
      moveUpForScalars(S);

  auto IsRelieved = [&](SlotIndex Peak) {
    return none_of(Sites, [&](const GCNUseSite &S) {
      return getIndex(S) <= Peak && Peak < getIndex(*S.Reads.back());
    });
  };
  if (!Excess.anyShortage(LI, IsRelieved))
    Sites.clear();
  return Sites;
}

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
    Sum += Cost.getAccessCost(Reg, Lanes, *S.MBB, /*IsReload=*/true) *
           UseSites.getAccessesPerRun(S);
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
  Register Reg = Sites.front().Reads.front()->getReg();
  // Code takes room even where it hardly ever runs.
  double Room =
      static_cast<double>(Sites.size() + 1) * Cost.getMostStepsPerAccess(Reg);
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
    for (const MachineInstr *Step : E.getSteps()) {
      Sum += Cost.getStepCost(*Step, *S.MBB, Idx);
      Room -= !Step->isCopy();
    }
    if (Sum > MaxCost || Room < 0)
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
