//===----------------------------------------------------------------------===//
//
// Part of the LLVM Project, under the Apache License v2.0 with LLVM Exceptions.
// See https://llvm.org/LICENSE.txt for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "GCNRecomputePasses.h"
#include "GCNRecomputer.h"
#include "llvm/CodeGen/MachineDominators.h"
#include "llvm/CodeGen/MachineFunctionPass.h"
#include "llvm/CodeGen/MachineLoopInfo.h"
#include "llvm/InitializePasses.h"
#include "llvm/Support/CommandLine.h"

using namespace llvm;

static cl::opt<bool> EnableLoads(
    "amdgpu-reload-invariants",
    cl::desc("Load invariant data again near its uses instead of spilling it"),
    cl::init(true), cl::Hidden);

static cl::opt<bool> EnableArithmetic(
    "amdgpu-recompute",
    cl::desc("Compute values again near their uses instead of spilling them"),
    cl::init(true), cl::Hidden);

static bool recomputeScalars(const GCNRecomputeContext &C) {
  if (!EnableLoads && !EnableArithmetic)
    return false;
  GCNRegExcess Excess(C, GCNRegExcess::Scalar);
  if (Excess.empty())
    return false;

  GCNRecomputeOptions Options;
  Options.Loads = EnableLoads;
  Options.Arithmetic = EnableArithmetic;
  Options.VGPRsFit = GCNRegExcess(C, GCNRegExcess::Vector).empty();
  GCNRecomputer Recomputer(C, Excess, Options);
  if (!Recomputer.relieveShortage())
    return false;
  startLoadsEarly(C, Recomputer);
  return true;
}

/// Return true if the scheduler is likely to remove the shortage: values from
/// other blocks leave it half of the registers, and half of the temporaries
/// fit.
static bool isUpToScheduler(const GCNRecomputeContext &C, GCNRegExcess Excess) {
  const int WithAll = Excess.getWorst();
  for (unsigned I : seq(C.MRI.getNumVirtRegs())) {
    Register Reg = Register::index2VirtReg(I);
    if (!C.MRI.def_empty(Reg) &&
        C.LIS.intervalIsInOneMBB(C.LIS.getInterval(Reg)))
      Excess.remove(C.LIS.getInterval(Reg));
  }
  return -Excess.getWorst() >= std::max(Excess.countRegs() / 2, WithAll);
}

template <bool IsEarly>
static bool recomputeVectors(const GCNRecomputeContext &C) {
  if (!EnableArithmetic)
    return false;
  GCNRegExcess Excess(C, GCNRegExcess::Vector);
  if (Excess.empty())
    return !IsEarly && tryGainWave(C, Excess);
  if (IsEarly && isUpToScheduler(C, Excess))
    return false;

  GCNRecomputeOptions Options;
  Options.Arithmetic = true;
  Options.IsBeforeScheduling = IsEarly;
  return GCNRecomputer(C, Excess, Options).relieveShortage();
}

using Transform = bool (*)(const GCNRecomputeContext &);

static bool runTransform(Transform Fn, MachineFunction &MF, LiveIntervals &LIS,
                         const MachineLoopInfo &Loops,
                         const MachineDominatorTree &DT) {
  const SIInstrInfo &TII = *MF.getSubtarget<GCNSubtarget>().getInstrInfo();
  return TII.enableRematSlices() && TII.getSchedModel().hasInstrSchedModel() &&
         Fn({MF, MF.getRegInfo(), TII, TII.getRegisterInfo(), LIS, Loops, DT});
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
DEFINE_PASS(GCNRecomputeExpressions, recomputeVectors<false>,
            "amdgpu-recompute-expressions", "AMDGPU Recompute Expressions")
DEFINE_PASS(GCNRecomputeExpressionsEarly, recomputeVectors<true>,
            "amdgpu-recompute-expressions-early",
            "AMDGPU Recompute Expressions Early")
