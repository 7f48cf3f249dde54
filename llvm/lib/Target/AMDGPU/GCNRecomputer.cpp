//===----------------------------------------------------------------------===//
//
// Part of the LLVM Project, under the Apache License v2.0 with LLVM Exceptions.
// See https://llvm.org/LICENSE.txt for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "GCNRecomputer.h"
#include "MCTargetDesc/AMDGPUMCTargetDesc.h"
#include "SIMachineFunctionInfo.h"
#include "llvm/ADT/Statistic.h"
#include "llvm/Analysis/OptimizationRemarkEmitter.h"
#include "llvm/CodeGen/MachineFrameInfo.h"
#include "llvm/CodeGen/MachineOptimizationRemarkEmitter.h"
#include "llvm/Support/CommandLine.h"
#include <queue>

using namespace llvm;

#define DEBUG_TYPE "amdgpu-recompute"

STATISTIC(NumRecomputed, "Number of values recomputed at their uses");
STATISTIC(NumSteps, "Number of instructions inserted for them");

// The default is low since the allocator may take more registers than are live.
static cl::opt<unsigned>
    MaxWaveCost("amdgpu-recompute-wave-cost",
                cl::desc("How many percent more instructions a kernel may "
                         "execute to gain a wave"),
                cl::init(1), cl::Hidden);

/// The allocator's remarks about rematerialization have this name too.
static constexpr const char *RemarkName = "regalloc-remat";

void GCNRecomputer::willChange(Register Reg) {
  if (!Changing.insert(Reg))
    return;
  if (!Spilled.erase(Reg))
    Excess.remove(C.LIS.getInterval(Reg));
  for (const MachineInstr &Def : C.MRI.def_instructions(Reg))
    if (Def.readsRegister(AMDGPU::SCC, &C.TRI))
      SCCReaders.push_back(C.LIS.getInstructionIndex(Def));
}

bool GCNRecomputer::LRE_CanEraseVirtReg(Register Reg) {
  willChange(Reg);
  C.MRI.markUsesInDebugValueAsUndef(Reg);
  return true;
}

/// Make the interval of \p Reg reach its new readers.
void GCNRecomputer::extend(Register Reg) {
  willChange(Reg);
  C.MRI.clearKillFlags(Reg);
  for (MachineOperand &Def : C.MRI.def_operands(Reg))
    Def.setIsDead(false);
  C.LIS.removeInterval(Reg);
  C.LIS.createAndComputeVirtRegInterval(Reg);
}

/// Erase \p MI, which reads SCC and writes nothing. Add the def of SCC to
/// \p Dead if that leaves it without a reader.
void GCNRecomputer::eraseSCCReader(MachineInstr &MI,
                                   SmallVectorImpl<MachineInstr *> &Dead) {
  LiveRange &SCC = C.getSCCRange();
  SlotIndex Idx = C.LIS.getInstructionIndex(MI);
  MachineInstr *Prev = MI.getPrevNode();
  while (Prev && (Prev->isDebugInstr() ||
                  (!Prev->readsRegister(AMDGPU::SCC, &C.TRI) &&
                   !Prev->definesRegister(AMDGPU::SCC, &C.TRI))))
    Prev = Prev->getPrevNode();
  if (Prev && SCC.Query(Idx).isKill()) {
    SlotIndex End = C.LIS.getInstructionIndex(*Prev).getRegSlot();
    if (Prev->addRegisterDead(AMDGPU::SCC, &C.TRI)) {
      End = End.getDeadSlot();
      if (Prev->allDefsAreDead())
        Dead.push_back(Prev);
    }
    SCC.removeSegment(End, Idx.getRegSlot());
  }
  // A range that was first computed with the KILL in place has its dead def.
  if (MI.definesRegister(AMDGPU::SCC, &C.TRI))
    C.LIS.removePhysRegDefAt(AMDGPU::SCC, Idx.getRegSlot());
  // The other ranges that end here are computed again on demand.
  for (const MachineOperand &MO : MI.all_uses())
    if (MO.getReg() != AMDGPU::SCC || !Prev)
      C.LIS.removeAllRegUnitsForPhysReg(MO.getReg());
  C.LIS.RemoveMachineInstrFromMaps(MI);
  MI.eraseFromParent();
}

/// Erase what \p Reg no longer needs, having lost readers. This ends a change.
void GCNRecomputer::shrink(Register Reg) {
  willChange(Reg);
  SmallVector<MachineInstr *, 4> Dead;
  SmallVector<LiveInterval *, 2> Parts;
  C.LIS.shrinkToUses(&C.LIS.getInterval(Reg), &Dead);
  C.LIS.splitSeparateComponents(C.LIS.getInterval(Reg), Parts);
  for (const LiveInterval *Part : Parts)
    Changing.insert(Part->reg());

  SmallVector<Register, 4> NewRegs;
  LiveRangeEdit Edit(nullptr, NewRegs, C.MF, C.LIS, nullptr, this);
  while (!Dead.empty()) {
    // This leaves a KILL in place of what reads a physical register.
    Edit.eliminateDeadDefs(Dead);
    for (SlotIndex Idx : SCCReaders)
      if (MachineInstr *MI = C.LIS.getInstructionFromIndex(Idx);
          MI && MI->isKill())
        eraseSCCReader(*MI, Dead);
  }
  SCCReaders.clear();

  for (Register Changed : Changing)
    if (C.LIS.hasInterval(Changed))
      Excess.add(C.LIS.getInterval(Changed));
  Changing.clear();
}

template <typename RemarkT>
static RemarkT describe(StringRef Name, StringRef Verb, Register Reg,
                        const GCNRecomputePlan &P,
                        const GCNRecomputeContext &C) {
  const MachineInstr &Def = *P.Expressions.front().getSteps().back();
  return RemarkT(RemarkName, Name, Def.getDebugLoc(), Def.getParent())
         << Verb << " a value of class "
         << ore::NV("Class", C.TRI.getRegClassName(C.MRI.getRegClass(Reg)))
         << " from " << ore::NV("Opcode", C.TII.getName(Def.getOpcode()))
         << " at " << ore::NV("NumPlaces", P.Expressions.size())
         << " place(s): ";
}

void GCNRecomputer::reportSpill(Register Reg, const GCNRecomputePlan &P) const {
  MachineOptimizationRemarkEmitter(C.MF, nullptr).emit([&] {
    size_t Steps = 0;
    for (const GCNExpression &E : P.Expressions)
      Steps += E.getSteps().size();
    return describe<MachineOptimizationRemarkMissed>(
               "SpillIsCheaper", "did not recompute", Reg, P, C)
           << "a spill is cheaper than " << ore::NV("NumSteps", Steps)
           << " instruction(s)";
  });
}

GCNExpression::RegisterSet
GCNRecomputer::recompute(Register Reg, GCNRecomputePlan &P, StringRef Reason) {
  MachineOptimizationRemarkEmitter(C.MF, nullptr).emit([&] {
    return describe<MachineOptimizationRemark>("Recomputed", "recomputed", Reg,
                                               P, C)
           << Reason;
  });
  ++NumRecomputed;

  RegisterSet NewRegs, Inputs;
  for (GCNExpression &E : P.Expressions) {
    NumSteps += E.getSteps().size();
    E.emit(NewRegs, Inputs);
  }
  for (Register New : NewRegs) {
    // Steps may use one register for unrelated values.
    SmallVector<LiveInterval *, 2> Parts;
    if (C.LIS.hasInterval(New))
      C.LIS.removeInterval(New);
    C.LIS.splitSeparateComponents(C.LIS.createAndComputeVirtRegInterval(New),
                                  Parts);
    Changing.insert(New);
    for (const LiveInterval *Part : Parts)
      Changing.insert(Part->reg());
  }
  for (Register Input : Inputs)
    extend(Input);
  shrink(Reg);
  return Inputs;
}

bool GCNRecomputer::isNewStep(const MachineInstr &MI) const {
  return MI.getNumExplicitDefs() && MI.getOperand(0).getReg().isVirtual() &&
         MI.getOperand(0).getReg().virtRegIndex() >= NumOldRegs &&
         GCNRecomputeRules::isStep(MI);
}

/// Return true if \p MI is a step that is all there is to its one result.
bool GCNRecomputer::canShare(const MachineInstr &MI) const {
  if (MI.getNumExplicitDefs() != 1 || MI.isCopy() ||
      !GCNRecomputeRules::isStep(MI) || MI.readsRegister(AMDGPU::SCC, &C.TRI))
    return false;
  const MachineOperand &Def = MI.getOperand(0);
  return !Def.getSubReg() && C.MRI.hasOneDef(Def.getReg()) &&
         Excess.counts(Def.getReg()) &&
         (MI.getNumDefs() == 1 || MI.registerDefIsDead(AMDGPU::SCC, &C.TRI));
}

/// Replace \p MI with the identical \p Above, if that is close.
bool GCNRecomputer::tryShare(MachineInstr &Above, MachineInstr &MI) {
  Register Kept = Above.getOperand(0).getReg(), Reg = MI.getOperand(0).getReg();
  SlotIndex AboveIdx = C.LIS.getInstructionIndex(Above);
  SlotIndex Idx = C.LIS.getInstructionIndex(MI);
  auto HasChanged = [&](const MachineOperand &MO) {
    return MO.isReg() &&
           C.LIS.getInterval(MO.getReg()).getVNInfoAt(Idx) !=
               C.LIS.getInterval(MO.getReg()).getVNInfoAt(AboveIdx);
  };
  SlotIndex End = C.LIS.getInterval(Kept).Query(AboveIdx).endPoint();
  if (!isNewStep(MI) || C.MRI.getRegClass(Kept) != C.MRI.getRegClass(Reg) ||
      !Planner.getUseSites().isNear(std::min(End, Idx), Idx) ||
      any_of(MI.explicit_uses(), HasChanged))
    return false;

  for (MachineOperand &MO : make_early_inc_range(C.MRI.use_operands(Reg)))
    MO.setReg(Kept);
  extend(Kept);
  shrink(Reg);
  return true;
}

void GCNRecomputer::shareSteps() {
  for (MachineBasicBlock &MBB : C.MF) {
    DenseSet<MachineInstr *, MachineInstrExpressionTrait> Seen;
    for (MachineInstr &MI : make_early_inc_range(MBB)) {
      if (MI.isCall() || MI.modifiesRegister(AMDGPU::EXEC, &C.TRI))
        Seen.clear();
      if (!canShare(MI))
        continue;
      auto [Above, IsFirst] = Seen.insert(&MI);
      if (IsFirst || tryShare(**Above, MI))
        continue;
      Seen.erase(Above);
      Seen.insert(&MI);
    }
  }
}

bool GCNRecomputer::relieveShortage() {
  // The cheapest is on top.
  std::priority_queue<std::pair<double, unsigned>> Queue;
  for (unsigned I : seq(C.MRI.getNumVirtRegs())) {
    Register Reg = Register::index2VirtReg(I);
    if (std::optional<GCNRecomputePlan> P = Planner.plan(Reg))
      Queue.emplace(-P->getLowerPrice(), Reg.id());
  }

  StringRef Reason = Excess.isScalar()
                         ? "it was live where scalar registers are short"
                         : "it was live where vector registers are short";
  bool Changed = false;
  while (!Queue.empty()) {
    auto [Priority, Reg] = Queue.top();
    Queue.pop();
    if (Spilled.contains(Reg))
      continue;
    // What has been done since may have raised its price, or met the need.
    std::optional<GCNRecomputePlan> P = Planner.plan(Reg);
    if (!P)
      continue;
    if (-P->getLowerPrice() < Priority) {
      Queue.emplace(-P->getLowerPrice(), Reg);
      continue;
    }
    LLVM_DEBUG(dbgs() << format("Recompute %.1f, spill %.1f: ", P->Price,
                                P->SpillPrice)
                      << *C.MRI.def_instr_begin(Reg));

    if (P->beatsSpill()) {
      for (Register Input : recompute(Reg, *P, Reason))
        Queue.emplace(0, Input.id());
      Changed = true;
      continue;
    }
    if (IsFinal && !P->Expressions.empty())
      reportSpill(Reg, *P);
    Excess.remove(C.LIS.getInterval(Reg));
    Spilled.insert(Reg);
  }
  if (Changed)
    shareSteps();
  return Changed;
}

/// Return true if \p Load may move above \p MI.
static bool canPass(const MachineInstr &Load, const MachineInstr &MI,
                    const GCNRecomputeContext &C) {
  if (MI.isDebugInstr() || MI.isCall() || MI.isInlineAsm() ||
      MI.hasUnmodeledSideEffects() || MI.hasOrderedMemoryRef() ||
      C.TII.isBasicBlockPrologue(MI) ||
      C.TII.isSchedulingBoundary(MI, MI.getParent(), C.MF))
    return false;
  return none_of(Load.all_uses(), [&](const MachineOperand &MO) {
    return MI.definesRegister(MO.getReg(), &C.TRI);
  });
}

void llvm::startLoadsEarly(const GCNRecomputeContext &C,
                           const GCNRecomputer &Recomputer) {
  const unsigned Distance =
      GCNRecomputeCost::getLoadDelay(C.TII.getSubtarget());
  // The dwords of the loads that have moved above each instruction.
  DenseMap<const MachineInstr *, unsigned> InFlight;
  for (MachineBasicBlock &MBB : C.MF) {
    for (MachineInstr &Load : make_early_inc_range(MBB)) {
      if (!SIInstrInfo::isSMRD(Load) || !Recomputer.isNewStep(Load) ||
          !C.MRI.hasOneDef(Load.getOperand(0).getReg()))
        continue;
      unsigned Dwords =
          SIRegisterInfo::getNumCoveredRegs(C.getLanes(Load.getOperand(0)));
      MachineBasicBlock::iterator Pos = Load;
      for (unsigned Passed = 0; Passed != Distance && Pos != MBB.begin();
           ++Passed) {
        MachineBasicBlock::iterator Prev = prev_nodbg(Pos, MBB.begin());
        if (!canPass(Load, *Prev, C) ||
            InFlight[&*Prev] + Dwords > GCNRegExcess::MaxSlack)
          break;
        InFlight[&*Prev] += Dwords;
        Pos = Prev;
      }
      if (&*Pos == &Load)
        continue;
      MBB.splice(Pos, &MBB, Load);
      C.LIS.handleMove(Load, /*UpdateFlags=*/true);
    }
  }
}

/// How much of the slack may be missing. What is left is the scheduler's margin
/// for errors in its estimate of the pressure.
static constexpr int Tolerated = GCNRegExcess::MaxSlack - 3;

/// Return the fewest waves with which a CU holds more workgroups than it does
/// with \p Waves, or nothing if registers are not what limits those.
static std::optional<unsigned> getNextOccupancy(const MachineFunction &MF,
                                                unsigned Waves) {
  const GCNSubtarget &ST = MF.getSubtarget<GCNSubtarget>();
  const SIMachineFunctionInfo &Info = *MF.getInfo<SIMachineFunctionInfo>();
  // Only the user knows the size of dynamic LDS. GlobalISel just aligns it.
  if ((Info.isDynamicLDSUsed() || Info.getDynLDSAlign() > 1) &&
      !MaxWaveCost.getNumOccurrences())
    return std::nullopt;
  unsigned Threads = Info.getMaxFlatWorkGroupSize();
  unsigned WavesPerGroup = divideCeil(Threads, ST.getWavefrontSize());
  unsigned Groups = Waves * ST.getEUsPerCU() / WavesPerGroup + 1;
  unsigned Next = divideCeil(Groups * WavesPerGroup, ST.getEUsPerCU());
  if (Next > Info.getMaxWavesPerEU() ||
      Groups > ST.getMaxWorkGroupsPerCU(Threads) ||
      Info.getLDSSize() > ST.getLocalMemorySize() / Groups)
    return std::nullopt;
  return Next;
}

/// Return how many more SGPRs can be live in a kernel with \p Waves waves, or
/// nothing if it has too many for that already.
static std::optional<int> countSpareSGPRs(const GCNRecomputeContext &C,
                                          unsigned Waves) {
  const GCNSubtarget &ST = C.TII.getSubtarget();
  unsigned Budget = ST.getMaxNumSGPRs(C.MF);
  unsigned Limit =
      std::min(Budget, ST.getMaxNumSGPRs(Waves, /*Addressable=*/false) -
                           ST.getReservedNumSGPRs(C.MF));
  GCNRegExcess Scalars(C, GCNRegExcess::Scalar);
  unsigned Used = std::min(Scalars.getMaxPressure().getSGPRNum(), Budget);
  if (Used > Limit)
    return std::nullopt;
  return std::max(static_cast<int>(Limit - Used) - GCNRegExcess::MaxSlack, 0);
}

/// Return the registers from which \p P computes its value.
static GCNExpression::RegisterSet getInputs(const GCNRecomputePlan &P) {
  GCNExpression::RegisterSet Inputs;
  for (const GCNExpression &E : P.Expressions)
    for (const MachineInstr *Step : E.getSteps())
      for (const MachineOperand &MO : Step->explicit_uses())
        if (MO.isReg() && !E.computes(MO))
          Inputs.insert(MO.getReg());
  return Inputs;
}

/// Return the cheapest values that relieve \p Trial, and take them out of it.
static GCNExpression::RegisterSet
chooseValues(const GCNRecomputeContext &C, const GCNRecomputePlanner &Planner,
             GCNRegExcess &Trial, unsigned Waves, double Budget) {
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

  SmallVector<std::pair<Register, GCNRecomputePlan>, 0> Plans;
  for (Register Reg : Candidates)
    if (std::optional<GCNRecomputePlan> P = Planner.plan(Reg, Budget);
        P && !P->Expressions.empty())
      Plans.emplace_back(Reg, std::move(*P));
  stable_sort(Plans, [](const auto &A, const auto &B) {
    return A.second.Price < B.second.Price;
  });

  // The price of a plan holds only if its inputs stay in their registers.
  GCNExpression::RegisterSet Values, Kept, Links;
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
    Trial.addEverywhere(VGPRs);
    GCNExpression::RegisterSet Needed = getInputs(P);
    if (Kept.contains(Reg) ||
        any_of(Needed, [&](Register R) { return Values.contains(R); })) {
      Links.insert(Reg);
      continue;
    }
    Budget -= P.Cost;
    Trial.remove(LI);
    Values.insert(Reg);
    Kept.insert_range(Needed);
  }
  // These may add to the slack, with what is left of the budget.
  Values.insert_range(Links);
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
      C.MF.getFunction().hasOptSize() || C.MF.getFrameInfo().hasCalls() ||
      Info.isDynamicVGPREnabled() || RP.getAGPRNum() ||
      RP.getArchVGPRNum() > ST.getAddressableNumArchVGPRs())
    return false;
  std::optional<unsigned> Waves = getNextOccupancy(
      C.MF, ST.getOccupancyWithNumVGPRs(RP.getArchVGPRNum(), 0));
  if (!Waves)
    return false;

  Vectors.setLimit(static_cast<int>(ST.getMaxNumVGPRs(*Waves, 0)) -
                   GCNRegExcess::MaxSlack);
  GCNRecomputeOptions Options;
  Options.Arithmetic = true;
  GCNRecomputer Recomputer(C, Vectors, Options);
  GCNRegExcess Trial = Vectors;
  const GCNRecomputePlanner &Planner = Recomputer.getPlanner();
  double Budget = Planner.getCost().getFunctionCost() * MaxWaveCost / 100;
  GCNExpression::RegisterSet Values =
      chooseValues(C, Planner, Trial, *Waves, Budget);
  if (Values.empty() || Trial.getWorst() > Tolerated)
    return false;

  // A plan holds only until the function is changed.
  for (Register Reg : Values) {
    std::optional<GCNRecomputePlan> P = Planner.plan(Reg, Budget);
    if (!P || P->Expressions.empty())
      continue;
    Budget -= P->Cost;
    Recomputer.recompute(Reg, *P, "that makes room for another wave");
  }
  Recomputer.shareSteps();
  Info.increaseOccupancy(C.MF, *Waves);
  return true;
}
