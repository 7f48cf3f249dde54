//===----------------------------------------------------------------------===//
//
// Part of the LLVM Project, under the Apache License v2.0 with LLVM Exceptions.
// See https://llvm.org/LICENSE.txt for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "GCNRecomputer.h"
#include "GCNRecomputePlanner.h"
#include "MCTargetDesc/AMDGPUMCTargetDesc.h"
#include "SIMachineFunctionInfo.h"
#include "llvm/ADT/Statistic.h"
#include "llvm/Analysis/OptimizationRemarkEmitter.h"
#include "llvm/CodeGen/LiveRangeEdit.h"
#include "llvm/CodeGen/MachineFrameInfo.h"
#include "llvm/CodeGen/MachineFunctionPass.h"
#include "llvm/CodeGen/MachineLoopInfo.h"
#include "llvm/CodeGen/MachineOptimizationRemarkEmitter.h"
#include "llvm/InitializePasses.h"
#include "llvm/Support/CommandLine.h"

using namespace llvm;

#define DEBUG_TYPE "amdgpu-recompute"

STATISTIC(NumRecomputed, "Number of values recomputed at their uses");
STATISTIC(NumSteps, "Number of instructions inserted for them");

static cl::opt<bool> EnableLoads(
    "amdgpu-reload-invariants",
    cl::desc("Load invariant data again near its uses instead of spilling it"),
    cl::init(true), cl::Hidden);

static cl::opt<bool> EnableArithmetic(
    "amdgpu-recompute",
    cl::desc("Compute values again near their uses instead of spilling them"),
    cl::init(true), cl::Hidden);

static cl::opt<bool> FoldAddOfZero(
    "amdgpu-fold-add-of-zero",
    cl::desc("Bypass a vector addition of zero where registers are short"),
    cl::init(true), cl::Hidden);

// The default is low since the allocator may take more registers than are live.
static cl::opt<unsigned>
    MaxWaveCost("amdgpu-recompute-wave-cost",
                cl::desc("How many percent more instructions a kernel may "
                         "execute to gain a wave"),
                cl::init(1), cl::Hidden);

namespace {

class GCNRecomputer : LiveRangeEdit::Delegate {
  using RegisterSet = GCNExpression::RegisterSet;

  const GCNRecomputeContext &C;
  const GCNRecomputeRules Rules;
  const GCNRecomputeCost Cost;
  const unsigned NumOldRegs;

  bool LRE_CanEraseVirtReg(Register Reg) override {
    C.MRI.markUsesInDebugValueAsUndef(Reg);
    return true;
  }

  void extend(Register Reg);
  void eraseSCCReader(MachineInstr &MI, SmallVectorImpl<MachineInstr *> &Dead);
  void shrink(ArrayRef<Register> Regs);
  bool commit(GCNRecomputeTrial &Trial, StringRef Reason);
  void reportSpills(ArrayRef<GCNRecomputePlan> Plans) const;

public:
  explicit GCNRecomputer(const GCNRecomputeContext &C)
      : C(C), Rules(C), Cost(C), NumOldRegs(C.MRI.getNumVirtRegs()) {}

  bool foldAddsOfZero();
  bool relieve(GCNRegExcess::BankKind Bank, GCNRecomputeOptions Options);
  bool leaveRoom();
  bool relieveForWave(const GCNRegExcess &Excess, int SpareSGPRs);
  void startLoadsEarly();
};

} // end anonymous namespace

/// Make the interval of \p Reg reach its new readers.
void GCNRecomputer::extend(Register Reg) {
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

/// Erase what \p Regs no longer need, having lost readers.
void GCNRecomputer::shrink(ArrayRef<Register> Regs) {
  SmallVector<MachineInstr *, 4> Dead;
  for (Register Reg : Regs) {
    SmallVector<LiveInterval *, 2> Parts;
    C.LIS.shrinkToUses(&C.LIS.getInterval(Reg), &Dead);
    C.LIS.splitSeparateComponents(C.LIS.getInterval(Reg), Parts);
  }
  // An instruction with two results may have been found twice.
  Dead = SmallSetVector<MachineInstr *, 4>(from_range, Dead).takeVector();

  auto IsPhysical = [](const MachineOperand &MO) {
    return MO.isReg() && MO.getReg().isPhysical();
  };
  SmallVector<Register, 4> NewRegs;
  LiveRangeEdit Edit(nullptr, NewRegs, C.MF, C.LIS, nullptr, this);
  while (!Dead.empty()) {
    // This leaves a KILL in place of what reads a physical register.
    Edit.eliminateDeadDefs(Dead);
    for (MachineInstr &MI :
         make_early_inc_range(C.MRI.use_instructions(AMDGPU::SCC)))
      if (MI.isKill() && !MI.isBundled() && all_of(MI.operands(), IsPhysical))
        eraseSCCReader(MI, Dead);
  }
}

template <typename RemarkT>
static RemarkT describe(StringRef Name, StringRef Verb,
                        const GCNRecomputePlan &P,
                        const GCNRecomputeContext &C) {
  const MachineInstr &Def = *P.Expressions.front().getSteps().back();
  // The allocator's remarks about rematerialization have this name too.
  return RemarkT("regalloc-remat", Name, Def.getDebugLoc(), Def.getParent())
         << Verb << " a value of class "
         << ore::NV("Class", C.TRI.getRegClassName(C.MRI.getRegClass(P.Reg)))
         << " from " << ore::NV("Opcode", C.TII.getName(Def.getOpcode()))
         << " at " << ore::NV("NumPlaces", P.Expressions.size())
         << " place(s): ";
}

void GCNRecomputer::reportSpills(ArrayRef<GCNRecomputePlan> Plans) const {
  for (const GCNRecomputePlan &P : Plans)
    MachineOptimizationRemarkEmitter(C.MF, nullptr).emit([&] {
      size_t Steps = 0;
      for (const GCNExpression &E : P.Expressions)
        Steps += E.getSteps().size();
      return describe<MachineOptimizationRemarkMissed>(
                 "SpillIsCheaper", "did not recompute", P, C)
             << "a spill is cheaper than " << ore::NV("NumSteps", Steps)
             << " instruction(s)";
    });
}

/// Carry out \p Trial. Return false if it has nothing to recompute.
bool GCNRecomputer::commit(GCNRecomputeTrial &Trial, StringRef Reason) {
  if (Trial.Recomputed.empty())
    return false;
  RegisterSet NewRegs, Inputs;
  SmallVector<Register> Values;
  for (GCNRecomputePlan &P : Trial.Recomputed) {
    MachineOptimizationRemarkEmitter(C.MF, nullptr).emit([&] {
      return describe<MachineOptimizationRemark>("Recomputed", "recomputed", P,
                                                 C)
             << Reason;
    });
    ++NumRecomputed;
    Values.push_back(P.Reg);
    for (GCNExpression &E : P.Expressions) {
      NumSteps += E.getSteps().size();
      E.insertSteps(Inputs);
    }
  }
  for (GCNRecomputePlan &P : Trial.Recomputed)
    for (GCNExpression &E : P.Expressions)
      E.serveReads(NewRegs);

  for (Register New : NewRegs) {
    // Steps may use one register for unrelated values.
    SmallVector<LiveInterval *, 2> Parts;
    if (C.LIS.hasInterval(New))
      C.LIS.removeInterval(New);
    C.LIS.splitSeparateComponents(C.LIS.createAndComputeVirtRegInterval(New),
                                  Parts);
  }
  for (Register Input : Inputs)
    extend(Input);
  shrink(Values);
  return true;
}

/// The address of dynamic LDS becomes a constant only after selection, and is
/// often zero. Wherever such a sum may be repeated, its addend will do.
bool GCNRecomputer::foldAddsOfZero() {
  bool Changed = false;
  for (unsigned I : seq(FoldAddOfZero ? NumOldRegs : 0)) {
    Register Reg = Register::index2VirtReg(I);
    const MachineInstr *Add = C.MRI.getUniqueVRegDef(Reg);
    if (!Add || !is_contained({AMDGPU::V_ADD_U32_e32, AMDGPU::V_ADD_U32_e64},
                              Add->getOpcode()))
      continue;
    const MachineOperand *Zero = &Add->getOperand(1),
                         *Src = &Add->getOperand(2);
    if (Zero->isReg())
      std::swap(Zero, Src);
    // One lane would keep all of a tuple in its place.
    auto CanBypass = [&](const MachineOperand &MO) {
      SlotIndex Idx = C.LIS.getInstructionIndex(*MO.getParent());
      return MO.readsReg() && GCNRecomputeRules::canRename(MO) &&
             Rules.canRepeat(*Add, Idx) && Rules.hasThreadsOf(MO, Idx) &&
             (!Src->getSubReg() || Rules.isLive(*Src, Idx));
    };
    if (!Zero->isImm() || Zero->getImm() || !Src->isReg() ||
        !GCNRecomputeRules::isStep(*Add) ||
        C.TRI.getRegClassForOperandReg(C.MRI, *Src) != C.MRI.getRegClass(Reg) ||
        !Rules.canExtend(*Src) ||
        !all_of(C.MRI.use_nodbg_operands(Reg), CanBypass))
      continue;
    for (MachineOperand &MO : make_early_inc_range(C.MRI.use_operands(Reg)))
      MO.substVirtReg(Src->getReg(), Src->getSubReg(), C.TRI);
    extend(Src->getReg());
    shrink(Reg);
    Changed = true;
  }
  return Changed;
}

/// Return how many more SGPRs can be live with \p Waves waves, or nothing if
/// there are too many for that already.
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

/// Recompute what costs less than spilling it. A trial leaves the inputs of its
/// expressions where they are, so if it has to spill, another may free those.
bool GCNRecomputer::relieve(GCNRegExcess::BankKind Bank,
                            GCNRecomputeOptions Options) {
  bool Changed = false;
  for (bool IsLast : {false, true}) {
    GCNRegExcess Excess(C, Bank);
    if (Excess.empty())
      break;
    if (!Excess.isScalar())
      Options.SpareSGPRs = countSpareSGPRs(C, /*Waves=*/1).value_or(0);
    GCNRecomputeTrial Trial(C, Rules, Cost, Excess, Options);
    // Fewer free registers than this may all be lost between aligned tuples.
    if (!Changed && !Excess.isScalar() &&
        C.TII.getSubtarget().needsAlignedVGPRs() &&
        Trial.NumRecomputed <
            std::min(2 * Trial.WidestSpill - 1, GCNRegExcess::MaxSlack))
      Trial.Recomputed.clear();
    // Without any kind of step, a trial spills as the allocator would.
    if (!Trial.Recomputed.empty() &&
        Trial.TotalCost >=
            GCNRecomputeTrial(C, Rules, Cost, Excess, {}).TotalCost)
      append_range(Trial.Rejected, std::exchange(Trial.Recomputed, {}));
    IsLast |= Trial.Recomputed.empty() || !Trial.WidestSpill;
    if (IsLast && !Options.OnlyAcrossBlocks)
      reportSpills(Trial.Rejected);
    Changed |=
        commit(Trial, Excess.isScalar()
                          ? "it was live where scalar registers are short"
                          : "it was live where vector registers are short");
    if (IsLast)
      break;
  }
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

/// Move the new scalar loads ahead of their readers. The scheduler has run, so
/// they would wait one by one.
void GCNRecomputer::startLoadsEarly() {
  const unsigned Distance =
      GCNRecomputeCost::getLoadDelay(C.TII.getSubtarget());
  // The dwords of the loads that have moved above each instruction.
  DenseMap<const MachineInstr *, unsigned> InFlight;
  for (MachineBasicBlock &MBB : C.MF) {
    for (MachineInstr &Load : make_early_inc_range(MBB)) {
      if (!SIInstrInfo::isSMRD(Load) || !GCNRecomputeRules::isStep(Load) ||
          Load.getOperand(0).getReg().virtRegIndex() < NumOldRegs ||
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

/// Tuples that have to be aligned leave holes, so a function may spill although
/// it seems to fit. For such a doubt, it may become 1% slower, and its loops
/// half a percent longer, which leaves the other half for their waits.
bool GCNRecomputer::leaveRoom() {
  bool Folded = foldAddsOfZero();
  GCNRegExcess Excess(C, GCNRegExcess::Vector);
  // As for any shortage, there is slack beyond what may be missing.
  Excess.setLimit(Excess.countRegs() - 2 * GCNRegExcess::MaxSlack);
  GCNRecomputeOptions Options;
  Options.Arithmetic = !C.MF.getFunction().hasOptSize();
  Options.OnlyAcrossBlocks = true;
  Options.SpareSGPRs = countSpareSGPRs(C, /*Waves=*/1).value_or(0);
  Options.MaxCost = Cost.getFunctionCost() / 100;
  Options.MaxStepsInLoops = 0;
  for (const MachineBasicBlock &MBB : C.MF)
    if (C.Loops.getLoopFor(&MBB))
      Options.MaxStepsInLoops +=
          count_if(MBB, std::not_fn(&MachineInstr::isTransient));
  Options.MaxStepsInLoops /= 200;
  GCNRecomputeTrial Trial(C, Rules, Cost, Excess, Options);
  const BitVector &Peaks = Excess.getShortPeaks();
  if (Trial.getExcess().getWorst(Peaks) >= Excess.getWorst(Peaks))
    return Folded;
  return commit(Trial, "it was live where vector registers may be short");
}

/// Of the slack for a wave, only the scheduler's margin for errors in its
/// estimate of the pressure has to be there.
static constexpr int Tolerated = GCNRegExcess::MaxSlack - 3;

/// Relieve \p Excess for the price of a wave. Part of the way would be all
/// cost.
bool GCNRecomputer::relieveForWave(const GCNRegExcess &Excess, int SpareSGPRs) {
  GCNRecomputeOptions Options;
  Options.Arithmetic = Options.OnlyAcrossBlocks = true;
  Options.SpareSGPRs = SpareSGPRs;
  Options.MaxCost = Cost.getFunctionCost() * MaxWaveCost / 100;
  GCNRecomputeTrial Trial(C, Rules, Cost, Excess, Options);
  return Trial.getExcess().getWorst(Excess.getShortPeaks()) <= Tolerated &&
         commit(Trial, "that makes room for another wave");
}

/// Make room for another workgroup, in a function that fits.
static bool tryGainWave(const GCNRecomputeContext &C, GCNRegExcess &Vectors) {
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
  // Most kernels are too far from it, which is quick to see.
  GCNRegExcess AtBest = Vectors;
  for (unsigned I : seq(C.MRI.getNumVirtRegs())) {
    Register Reg = Register::index2VirtReg(I);
    if (!C.MRI.def_empty(Reg) && Vectors.counts(Reg) &&
        !C.LIS.intervalIsInOneMBB(C.LIS.getInterval(Reg)) &&
        GCNRecomputeRules::isStep(*C.MRI.def_instr_begin(Reg)))
      AtBest.remove(C.LIS.getInterval(Reg), Vectors.getShortPeaks());
  }
  if (AtBest.getWorst(Vectors.getShortPeaks()) > Tolerated)
    return false;
  std::optional<int> SpareSGPRs = countSpareSGPRs(C, *Waves);
  if (!SpareSGPRs || !GCNRecomputer(C).relieveForWave(Vectors, *SpareSGPRs))
    return false;
  Info.increaseOccupancy(C.MF, *Waves);
  return true;
}

static bool isEnabled(const GCNRecomputeContext &C) {
  return C.TII.enableRematSlices() &&
         C.TII.getSchedModel().hasInstrSchedModel();
}

static bool recomputeScalars(const GCNRecomputeContext &C) {
  if (!isEnabled(C) || (!EnableLoads && !EnableArithmetic) ||
      GCNRegExcess(C, GCNRegExcess::Scalar).empty())
    return false;
  GCNRecomputeOptions Options;
  Options.Loads = EnableLoads;
  Options.Arithmetic = EnableArithmetic;
  Options.VGPRsFit = GCNRegExcess(C, GCNRegExcess::Vector).empty();
  GCNRecomputer Recomputer(C);
  if (!Recomputer.relieve(GCNRegExcess::Scalar, Options))
    return false;
  Recomputer.startLoadsEarly();
  return true;
}

static bool relieveVectors(const GCNRecomputeContext &C,
                           bool OnlyAcrossBlocks) {
  GCNRecomputeOptions Options;
  Options.Arithmetic = true;
  Options.OnlyAcrossBlocks = OnlyAcrossBlocks;
  GCNRecomputer Recomputer(C);
  bool Folded = Recomputer.foldAddsOfZero();
  return Recomputer.relieve(GCNRegExcess::Vector, Options) || Folded;
}

static bool recomputeVectors(const GCNRecomputeContext &C) {
  if (!isEnabled(C) || !EnableArithmetic)
    return false;
  GCNRegExcess Excess(C, GCNRegExcess::Vector);
  if (!Excess.empty())
    return relieveVectors(C, /*OnlyAcrossBlocks=*/false);
  if (C.TII.getSubtarget().needsAlignedVGPRs()) {
    Excess.setLimit(Excess.countRegs() - GCNRegExcess::MaxSlack);
    if (!Excess.empty() && GCNRecomputer(C).leaveRoom())
      return true;
  }
  return tryGainWave(C, Excess);
}

bool llvm::recomputeForScheduler(const GCNRecomputeContext &C) {
  return isEnabled(C) && EnableArithmetic &&
         !GCNRegExcess(C, GCNRegExcess::Vector).empty() &&
         relieveVectors(C, /*OnlyAcrossBlocks=*/true);
}

using Transform = bool (*)(const GCNRecomputeContext &);

static bool runTransform(Transform Fn, MachineFunction &MF, LiveIntervals &LIS,
                         const MachineLoopInfo &Loops,
                         const MachineDominatorTree &DT) {
  const SIInstrInfo &TII = *MF.getSubtarget<GCNSubtarget>().getInstrInfo();
  return Fn({MF, MF.getRegInfo(), TII, TII.getRegisterInfo(), LIS, Loops, DT});
}

static PreservedAnalyses runTransform(Transform Fn, MachineFunction &MF,
                                      MachineFunctionAnalysisManager &MFAM) {
  if (!runTransform(Fn, MF, MFAM.getResult<LiveIntervalsAnalysis>(MF),
                    MFAM.getResult<MachineLoopAnalysis>(MF),
                    MFAM.getResult<MachineDominatorTreeAnalysis>(MF)))
    return PreservedAnalyses::all();
  PreservedAnalyses PA = getMachineFunctionPassPreservedAnalyses();
  PA.preserveSet<CFGAnalyses>();
  PA.preserve<LiveIntervalsAnalysis>();
  PA.preserve<SlotIndexesAnalysis>();
  return PA;
}

namespace {

template <Transform Fn> class LegacyPass : public MachineFunctionPass {
public:
  static inline char ID = 0;

  LegacyPass() : MachineFunctionPass(ID) {}

protected:
  void getAnalysisUsage(AnalysisUsage &AU) const override {
    AU.addRequired<LiveIntervalsWrapperPass>();
    AU.addRequired<MachineLoopInfoWrapperPass>();
    AU.addRequired<MachineDominatorTreeWrapperPass>();
    AU.setPreservesAll();
    MachineFunctionPass::getAnalysisUsage(AU);
  }

  bool runOnMachineFunction(MachineFunction &MF) override {
    return !skipFunction(MF.getFunction()) &&
           runTransform(
               Fn, MF, getAnalysis<LiveIntervalsWrapperPass>().getLIS(),
               getAnalysis<MachineLoopInfoWrapperPass>().getLI(),
               getAnalysis<MachineDominatorTreeWrapperPass>().getDomTree());
  }
};

} // end anonymous namespace

// The passes differ only in their names and in the function that they run.
#define DEFINE_PASS(Class, Fn, Arg, Name)                                      \
  PreservedAnalyses Class##Pass::run(MachineFunction &MF,                      \
                                     MachineFunctionAnalysisManager &MFAM) {   \
    return runTransform(Fn, MF, MFAM);                                         \
  }                                                                            \
  using Class##Legacy = LegacyPass<Fn>;                                        \
  char &llvm::Class##LegacyID = Class##Legacy::ID;                             \
  INITIALIZE_PASS_BEGIN(Class##Legacy, Arg, Name, false, false)                \
  INITIALIZE_PASS_DEPENDENCY(LiveIntervalsWrapperPass)                         \
  INITIALIZE_PASS_DEPENDENCY(MachineLoopInfoWrapperPass)                       \
  INITIALIZE_PASS_DEPENDENCY(MachineDominatorTreeWrapperPass)                  \
  INITIALIZE_PASS_END(Class##Legacy, Arg, Name, false, false)

DEFINE_PASS(GCNRecomputeScalars, recomputeScalars, "amdgpu-recompute-scalars",
            "AMDGPU Recompute Scalars")
DEFINE_PASS(GCNRecomputeExpressions, recomputeVectors,
            "amdgpu-recompute-expressions", "AMDGPU Recompute Expressions")
