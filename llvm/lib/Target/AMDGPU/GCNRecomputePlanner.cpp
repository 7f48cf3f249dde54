//===----------------------------------------------------------------------===//
//
// Part of the LLVM Project, under the Apache License v2.0 with LLVM Exceptions.
// See https://llvm.org/LICENSE.txt for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "GCNRecomputePlanner.h"
#include "SIMachineFunctionInfo.h"
#include "SIRematDef.h"
#include "llvm/CodeGen/MachineBranchProbabilityInfo.h"
#include "llvm/CodeGen/MachineLoopInfo.h"
#include "llvm/CodeGen/TargetSchedule.h"

using namespace llvm;

#define DEBUG_TYPE "amdgpu-recompute"

/// How far to look for values that share an input. This bounds compile time,
/// and the share of each is too small to matter by then.
static constexpr unsigned MaxVisits = 64;

static int countDwords(LaneBitmask Lanes) {
  return static_cast<int>(SIRegisterInfo::getNumCoveredRegs(Lanes));
}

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

double GCNRecomputeCost::getAccessCost(Register Reg, LaneBitmask Lanes,
                                       const MachineBasicBlock &MBB,
                                       bool IsReload) const {
  unsigned Instrs = AMDGPU::getSpillCost(C.TII, C.MRI.getRegClass(Reg),
                                         countDwords(Lanes), IsReload);
  // Before gfx10, most readers of an SGPR that the VALU has written need two to
  // five wait states. Later models have that in their latency.
  if (IsReload && C.TRI.isSGPRReg(C.MRI, Reg) &&
      ST.getGeneration() < AMDGPUSubtarget::GFX10)
    Instrs += 2;
  return getFrequency(MBB) * Instrs * getLatency(AMDGPU::V_READLANE_B32);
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
    auto [First, End] =
        Excess.getPeaks(C.LIS.getMBBStartIdx(&MBB), C.LIS.getMBBEndIdx(&MBB));
    for (const MachineLoop *Loop = C.Loops.getLoopFor(&MBB);
         Loop && First != End; Loop = Loop->getParentLoop()) {
      LoopPeaks &Info = Loops[Loop];
      Info.Peaks.resize(Excess.getShortPeaks().size());
      Info.Peaks.set(First, End);
      Info.Frequency += Cost.getFrequency(MBB);
    }
  }
}

double GCNUseSites::getAccessesPerRun(const GCNUseSite &S) const {
  auto It = Loops.find(C.Loops.getLoopFor(S.MBB));
  if (It == Loops.end() || C.MF.getFunction().hasOptSize())
    return 1;
  return std::min(1.0, 2 * It->second.Frequency / Cost.getFrequency(*S.MBB));
}

SlotIndex GCNUseSites::getIndex(const MachineOperand &MO) const {
  return C.LIS.getInstructionIndex(*MO.getParent());
}

SlotIndex GCNUseSites::getIndex(const GCNUseSite &S) const {
  return S.Pos == S.MBB->end() ? C.LIS.getMBBEndIdx(S.MBB).getPrevSlot()
                               : C.LIS.getInstructionIndex(*S.Pos);
}

/// Return true if it costs little to keep a value from \p From until \p To:
/// nothing is short between them, or only \p Instrs of one block lie there.
bool GCNUseSites::isNear(SlotIndex From, SlotIndex To, int Instrs) const {
  return From <= To &&
         (!Excess.anyShortage(From, To) ||
          (From.distance(To) <= Instrs * SlotIndex::InstrDist &&
           C.LIS.getMBBFromIndex(From) == C.LIS.getMBBFromIndex(To)));
}

/// Return the place to compute a value for the single reader \p MI.
GCNUseSite GCNUseSites::getSiteFor(MachineInstr &MI,
                                   const MachineBasicBlock *DefMBB,
                                   BitVector &Relieved) const {
  // A loop with room to spare gets the value before it starts.
  MachineBasicBlock *MBB = MI.getParent();
  for (const MachineLoop *Loop = C.Loops.getLoopFor(MBB);
       Loop && !Loop->contains(DefMBB) && Loop->getLoopPreheader();
       Loop = Loop->getParentLoop()) {
    if (auto It = Loops.find(Loop); It != Loops.end()) {
      if (It->second.Peaks.anyCommon(Excess.getShortPeaks()))
        break;
      Relieved.reset(It->second.Peaks);
    }
    MBB = Loop->getLoopPreheader();
  }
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
  SlotIndex Idx = getIndex(Next);
  if (Idx < getIndex(S) ||
      !isNear(std::min(getIndex(*S.Reads.back()), Idx), Idx))
    return false;
  MachineBasicBlock *MBB = C.DT.findNearestCommonDominator(S.MBB, Next.MBB);
  const MachineLoop *Loop = C.Loops.getLoopFor(MBB);
  if (Loop != C.Loops.getLoopFor(S.MBB) || Loop != C.Loops.getLoopFor(Next.MBB))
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

SmallVector<GCNUseSite, 4> GCNUseSites::choose(const LiveInterval &LI,
                                               BitVector &Relieved) const {
  auto Keep = [&](SlotIndex From, SlotIndex To) {
    auto [First, End] = Excess.getPeaks(From, To);
    Relieved.reset(First, End);
  };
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
  bool IsPreloaded = OnlyDef && GCNExpression::copiesPreloadedArg(*OnlyDef);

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
    GCNUseSite Next = getSiteFor(
        *getBundleStart(MO->getParent()->getIterator()), DefMBB, Relieved);
    const MachineLoop *Loop = C.Loops.getLoopFor(Next.MBB);
    SlotIndex To = getIndex(Next), From = std::min(KeptUntil, To);
    // A load is wide enough to matter across even a few instructions.
    bool StaysWithDef =
        Sites.size() == NumOthers && (!Loop || Loop->contains(DefMBB)) &&
        Value->def <= To &&
        isNear(From, To, IsLoaded ? 1 : GCNRegExcess::InstrsPerPeak);
    if (StaysWithDef || (IsPreloaded && Next.MBB == DefMBB)) {
      Keep(KeptUntil, getIndex(*MO));
      KeptUntil = getIndex(*MO);
      continue;
    }
    if (Sites.size() == NumOthers || !tryShare(Sites.back(), Next))
      Sites.push_back(Next);
    Sites.back().Reads.push_back(MO);
  }
  for (GCNUseSite &S : Sites) {
    if (Excess.isScalar())
      moveUpForScalars(S);
    Keep(getIndex(S), getIndex(*S.Reads.back()));
  }
  return Sites;
}

/// Collect the values that are live where registers are short, and could be
/// computed from what \p Value names.
void GCNRecomputeTrial::findSharers(
    const MachineOperand &Value, SmallPtrSetImpl<const MachineInstr *> &Visited,
    GCNExpression::RegisterSet &Sharers) const {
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
    if (!Freed.contains(Def.getReg()) &&
        Excess.anyShortage(C.LIS.getInterval(Def.getReg())))
      Sharers.insert(Def.getReg());
    else
      findSharers(Def, Visited, Sharers);
  }
}

unsigned GCNRecomputeTrial::countSharers(const MachineOperand &MO) {
  auto [Count, IsNew] = NumSharers.try_emplace({MO.getReg(), MO.getSubReg()});
  if (IsNew) {
    SmallPtrSet<const MachineInstr *, 32> Visited;
    GCNExpression::RegisterSet Sharers;
    findSharers(MO, Visited, Sharers);
    Count->second = std::max<unsigned>(Sharers.size(), 1);
  }
  return Count->second;
}

/// Return the peaks at which what \p MO reads comes to life if it is an input
/// of \p Value. It then has to last from there on, and as long as that did.
BitVector GCNRecomputeTrial::getNewPeaks(const MachineOperand &MO,
                                         Register Value) const {
  const LiveInterval &LI = C.LIS.getInterval(Value);
  BitVector Peaks = Excess.getPeaks(LI);
  auto [First, End] = Excess.getPeaks(
      C.LIS.getInstructionIndex(*MO.getParent()), LI.beginIndex());
  Peaks.set(First, End);

  BitVector Covered(Peaks.size(), !Freed.contains(MO.getReg()));
  C.allRanges(MO, [&](const LiveRange &LR, LaneBitmask) {
    Covered &= Excess.getPeaks(LR);
    return true;
  });
  if (auto It = Inputs.find(MO.getReg());
      It != Inputs.end() && (C.getLanes(MO) & ~It->second.Lanes).none())
    Covered |= It->second.Peaks;
  return Peaks.reset(Covered);
}

/// Return true if the input \p MO of \p Value adds nothing to a shortage.
bool GCNRecomputeTrial::isFree(const MachineOperand &MO, bool IsLive,
                               Register Value) const {
  if (IsLive && !Freed.contains(MO.getReg()))
    return true;
  auto It = Inputs.find(MO.getReg());
  if (It == Inputs.end() || (C.getLanes(MO) & ~It->second.Lanes).any())
    return false;
  return !Excess.counts(MO.getReg()) ||
         !getNewPeaks(MO, Value).anyCommon(Excess.getShortPeaks());
}

/// Return true if \p E needs no vector register that is not there anyway.
bool GCNRecomputeTrial::suitsScalarBank(const GCNExpression &E) const {
  auto IsVector = [&](const MachineOperand &MO) {
    return MO.isReg() && MO.getReg().isVirtual() && !Excess.counts(MO.getReg());
  };
  for (auto [MO, IsLive] : E.getInputs())
    if (IsVector(*MO) && !(IsLive && Options.VGPRsFit))
      return false;
  return none_of(E.getSteps(), [&](const MachineInstr *Step) {
    return any_of(Step->defs(), IsVector);
  });
}

static LaneBitmask getLanes(ArrayRef<GCNUseSite> Sites,
                            const GCNRecomputeContext &C) {
  LaneBitmask Lanes;
  for (const GCNUseSite &S : Sites)
    for (const MachineOperand *MO : S.Reads)
      Lanes |= C.getLanes(*MO);
  return Lanes;
}

static bool isConstant(Register Reg, const MachineRegisterInfo &MRI) {
  return all_of(MRI.def_instructions(Reg), [](const MachineInstr &Def) {
    return Def.isMoveImmediate() && Def.getOperand(1).isImm();
  });
}

void GCNRecomputeTrial::priceSpill(GCNRecomputePlan &P) const {
  // The allocator repeats a constant by itself, and only where it has to.
  bool Repeats = !Options.OnlyAcrossBlocks && isConstant(P.Reg, C.MRI);
  LaneBitmask Lanes = getLanes(P.Sites, C);
  for (const GCNUseSite &S : P.Sites)
    P.SpillCost +=
        Repeats ? Cost.getStepCost(*C.MRI.def_instr_begin(P.Reg), *S.MBB, {})
                : Cost.getAccessCost(P.Reg, getLanes(S, C), *S.MBB,
                                     /*IsReload=*/true) *
                      UseSites.getAccessesPerRun(S);
  if (auto It = Inputs.find(P.Reg); It != Inputs.end()) {
    Lanes |= It->second.Read;
    P.SpillCost += It->second.Reloads;
  }
  if (!Repeats)
    for (const MachineOperand &Def : C.MRI.def_operands(P.Reg))
      P.SpillCost +=
          Cost.getAccessCost(P.Reg, Lanes & C.getLanes(Def),
                             *Def.getParent()->getParent(), /*IsReload=*/false);
  P.SpillPrice = P.SpillCost / countDwords(Lanes);
  // SGPRs are spilled one by one.
  if (Excess.isScalar())
    P.SpillCost = std::min(P.SpillCost, P.SpillPrice * P.Needed);
}

/// Put the expressions that \p Policy leads to into \p Best, if they cost less.
void GCNRecomputeTrial::tryPolicy(GCNExpression::Policy Policy,
                                  GCNRecomputePlan &Best) {
  SmallVector<GCNExpression, 1> Expressions;
  SmallPtrSet<const MachineInstr *, 8> Steps;
  SmallDenseSet<std::pair<Register, unsigned>, 4> Counted;
  int Dwords = countDwords(getLanes(Best.Sites, C));
  double Sum = 0, Gain = Dwords;
  int SpareSGPRs = Options.SpareSGPRs;
  unsigned NumReads = 0;
  // Code takes room even where it seldom runs. The spill and each reload, with
  // its wait, take that of about four short instructions.
  bool IsForSize = C.MF.getFunction().hasOptSize();
  size_t Size = 0, InLoops = 0;
  size_t Room = (Best.Sites.size() + 1) * Dwords * (IsForSize ? 1 : 4);
  for (const GCNUseSite &S : Best.Sites) {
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
      InLoops += C.Loops.getLoopFor(S.MBB) != nullptr;
      Size += !Step->isCopy() && (IsForSize || Cost.getFrequency(*S.MBB) < 1);
    }
    for (auto [MO, IsLive] : E.getInputs()) {
      if (isFree(*MO, IsLive, Best.Reg))
        continue;
      bool IsNew = Counted.insert({MO->getReg(), MO->getSubReg()}).second;
      int Taken = IsNew ? countDwords(C.getLanes(*MO)) : 0;
      if (Excess.counts(MO->getReg()))
        Gain -= static_cast<double>(Taken) / countSharers(*MO);
      else if ((SpareSGPRs -= Taken) < 0)
        Sum += Options.MaxCost
                   ? HUGE_VAL
                   : Cost.getAccessCost(MO->getReg(), C.getLanes(*MO), *S.MBB,
                                        /*IsReload=*/true);
    }
    if (TotalCost + Sum > Options.MaxCost.value_or(HUGE_VAL) || Size > Room ||
        InLoops > Options.MaxStepsInLoops || Gain * MaxVisits < 1)
      return;
    Steps.insert_range(E.getSteps());
    NumReads += S.Reads.size();
  }

  // A scalar step costs as much as a reload, so it matters if the old one goes.
  // That of a compare only makes up for the wait states above its reader.
  if (Excess.isScalar() &&
      hasNItems(C.MRI.use_nodbg_operands(Best.Reg), NumReads))
    for (const MachineInstr &Def : C.MRI.def_instructions(Best.Reg))
      if (Steps.contains(&Def) && !Def.isCopy() && !Rules.dependsOnExec(Def))
        Sum -= Cost.getStepCost(Def, *Def.getParent(),
                                C.LIS.getInstructionIndex(Def));

  if (Sum / Gain < Best.Price) {
    Best.Expressions = std::move(Expressions);
    Best.Cost = Sum;
    Best.StepsInLoops = InLoops;
    Best.Price = Sum / Gain;
  }
}

/// Return a plan to spill \p Reg, if freeing it would relieve a shortage.
std::optional<GCNRecomputePlan> GCNRecomputeTrial::plan(Register Reg) {
  if (C.MRI.def_empty(Reg) || !Excess.counts(Reg))
    return std::nullopt;
  const LiveInterval &LI = C.LIS.getInterval(Reg);
  GCNRecomputePlan Best;
  Best.Reg = Reg;
  if (!Freed.contains(Reg) && Excess.anyShortage(LI)) {
    Best.Relieved = Excess.getPeaks(LI);
    Best.Sites = UseSites.choose(LI, Best.Relieved);
    if (Best.Sites.empty())
      Best.Relieved.clear();
  }
  BitVector Helped = Best.Relieved;
  if (auto AsInput = Inputs.find(Reg); AsInput != Inputs.end())
    Helped |= AsInput->second.Peaks;
  Best.NumHelped = (Helped &= Excess.getShortPeaks()).count();
  Best.Needed = Excess.getWorst(Helped);
  if (!Best.NumHelped)
    return std::nullopt;
  if (!Options.MaxCost)
    priceSpill(Best);
  return Best;
}

void GCNRecomputeTrial::findExpressions(GCNRecomputePlan &Best) {
  // The expressions that have been chosen count on an input to stay.
  Register Reg = Best.Reg;
  bool IsLocal = C.LIS.intervalIsInOneMBB(C.LIS.getInterval(Reg));
  if (Inputs.contains(Reg) ||
      (Options.OnlyAcrossBlocks ? IsLocal : isConstant(Reg, C.MRI)))
    return;

  // Try with and without each of the two choices, if it comes up.
  NumSharers.clear();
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
  auto IsWorthKeeping = [&](const MachineOperand &MO, bool IsLive) {
    // Keeping other lanes of the value would not free it.
    if (MO.getReg() == Reg && !IsLive)
      return false;
    if (isFree(MO, IsLive, Reg))
      return true;
    const MachineInstr *Def = C.MRI.getUniqueVRegDef(MO.getReg());
    // A move of a constant is cheaper than any register, and so is a carry.
    if (isConstant(MO.getReg(), C.MRI))
      return false;
    if (!Excess.counts(MO.getReg()))
      return !Def || Def->getNumExplicitDefs() == 1;
    if ((Def && GCNRecomputeRules::isPCRelative(*Def)) || countSharers(MO) < 2)
      return false;
    AnyShared = true;
    return KeepsShared;
  };
  for (auto [Keep, Load] :
       {std::pair(true, false), {false, false}, {true, true}, {false, true}}) {
    KeepsShared = Keep;
    MayLoad = Load;
    if ((Keep || AnyShared) && (!Load || AnyLoad))
      tryPolicy({Allows, IsWorthKeeping}, Best);
  }
}

/// Make room for the inputs of \p P, which may be spilled in their turn.
void GCNRecomputeTrial::keepInputs(const GCNRecomputePlan &P) {
  for (auto [S, E] : zip_equal(P.Sites, P.Expressions)) {
    SmallMapVector<Register, LaneBitmask, 4> Read;
    for (auto [MO, IsLive] : E.getInputs()) {
      Register Reg = MO->getReg();
      LaneBitmask Lanes = C.getLanes(*MO);
      Read[Reg] |= Lanes;
      if (IsLive && !Freed.contains(Reg))
        continue;
      BitVector Peaks = getNewPeaks(*MO, P.Reg);
      Input &I = Inputs[Reg];
      if (!Excess.counts(Reg)) {
        Options.SpareSGPRs -= countDwords(Lanes & ~I.Lanes);
        I.Lanes |= Lanes;
        continue;
      }
      if (I.Lanes.none())
        Queue.emplace(0, Reg.id(), 0);
      Excess.add(I.Peaks, countDwords(Lanes & ~I.Lanes));
      Excess.add(Peaks.reset(I.Peaks), countDwords(I.Lanes |= Lanes));
      I.Peaks |= Peaks;
    }
    for (auto [Reg, Lanes] : Read) {
      Inputs[Reg].Read |= Lanes;
      Inputs[Reg].Reloads +=
          UseSites.getAccessesPerRun(S) *
          Cost.getAccessCost(Reg, Lanes, *S.MBB, /*IsReload=*/true);
    }
  }
}

GCNRecomputeTrial::GCNRecomputeTrial(const GCNRecomputeContext &C,
                                     const GCNRecomputeRules &Rules,
                                     const GCNRecomputeCost &Cost,
                                     const GCNRegExcess &Start,
                                     GCNRecomputeOptions With)
    : C(C), Rules(Rules), Cost(Cost), Excess(Start), Options(With),
      UseSites(C, Excess, Cost) {
  for (unsigned I : seq(C.MRI.getNumVirtRegs()))
    Queue.emplace(0, Register::index2VirtReg(I).id(), 0);

  while (!Queue.empty()) {
    auto [Priority, Reg, LastPrice] = Queue.top();
    Queue.pop();
    // What has been chosen since may have met the need, or raised the price.
    // Ignoring a rise of an eighth bounds how often a value comes up.
    std::optional<GCNRecomputePlan> P = plan(Reg);
    auto MustWait = [&, Was = Priority * 9 / 8](double Price) {
      double Now = -Price / P->NumHelped;
      if (Now < Was && Price != HUGE_VAL)
        Queue.emplace(Now, P->Reg.id(), Price);
      return Now < Was;
    };
    if (!P || MustWait(LastPrice))
      continue;
    findExpressions(*P);
    if (MustWait(std::min(P->Price, P->SpillPrice)))
      continue;
    // Slack is not worth the spill of an input, or of any vector register,
    // since those seldom need it.
    bool Recomputes = P->Price < P->SpillPrice;
    if (!Recomputes && P->Needed <= Excess.getSlack() &&
        (!Excess.isScalar() || Inputs.contains(Reg)))
      continue;
    LLVM_DEBUG(dbgs() << format("Recompute %.1f, spill %.1f: ", P->Price,
                                P->SpillPrice)
                      << *C.MRI.def_instr_begin(Reg));

    Excess.remove(C.LIS.getInterval(Reg), P->Relieved);
    Freed.insert(Reg);
    int Dwords = countDwords(getLanes(P->Sites, C));
    if (Recomputes) {
      NumRecomputed += Dwords;
      TotalCost += P->Cost;
      Options.MaxStepsInLoops -= P->StepsInLoops;
      keepInputs(*P);
      Recomputed.push_back(std::move(*P));
      continue;
    }
    TotalCost += P->SpillCost;
    bool IsAlongside = !Recomputed.empty() &&
                       Recomputed.back().Relieved.anyCommon(P->Relieved);
    WidestSpill = std::max({WidestSpill, IsAlongside ? Dwords : 0, 1});
    Input AsInput = std::exchange(Inputs[Reg], {});
    Excess.add(AsInput.Peaks, -countDwords(AsInput.Lanes));
    if (!P->Expressions.empty())
      Rejected.push_back(std::move(*P));
  }
  LLVM_DEBUG(dbgs() << format("The trial costs %.1f\n", TotalCost));
}
