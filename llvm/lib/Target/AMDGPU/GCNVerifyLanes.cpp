//===----------------------------------------------------------------------===//
//
// Part of the LLVM Project, under the Apache License v2.0 with LLVM Exceptions.
// See https://llvm.org/LICENSE.txt for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// A pair of passes around register allocation which check that every register
/// operand still reads the same value, lane by lane. GCNLaneChecker.h explains
/// how. An early pair does the same around the coalescer and the scheduler.
/// Each pair leaves the function as it would be without them.
///
/// An allocation that was made elsewhere, or by hand, can be checked too. The
/// attribute "amdgpu-lanes-reference" then names a later function in the same
/// MIR file which is the input, and debug-instr-number pairs up instructions.
///
//===----------------------------------------------------------------------===//

#include "GCNVerifyLanes.h"
#include "GCNLaneChecker.h"
#include "GCNLaneRecord.h"
#include "SIMachineFunctionInfo.h"
#include "llvm/ADT/Statistic.h"
#include "llvm/CodeGen/LiveIntervals.h"
#include "llvm/CodeGen/MachineFunctionAnalysis.h"
#include "llvm/CodeGen/MachineFunctionPass.h"
#include "llvm/CodeGen/MachineModuleInfo.h"
#include "llvm/IR/DiagnosticInfo.h"
#include "llvm/IR/Module.h"

using namespace llvm;

#define DEBUG_TYPE "amdgpu-verify-lanes"

STATISTIC(NumReads, "Number of register reads");

static void recordLanes(MachineFunction &MF, const LiveIntervals *LIS) {
  GCNLaneRecord::addTags(MF);
  MF.getInfo<SIMachineFunctionInfo>()->setLaneRecord(
      std::make_shared<GCNLaneRecord>(MF, LIS));
}

static void
verifyLanes(MachineFunction &MF, bool IsEarly,
            function_ref<const MachineFunction *(Function &)> GetMF) {
  const Function &F = MF.getFunction();
  auto Diagnose = [&](DiagnosticSeverity Severity, const Twine &Message) {
    F.getContext().diagnose(DiagnosticInfoGeneric(Message, Severity));
  };
  auto Skip = [&](DiagnosticSeverity Severity, const Twine &Reason) {
    Diagnose(Severity, "lanes of function '" + F.getName() +
                           "' are unchecked: " + Reason);
  };

  std::shared_ptr<GCNLaneRecord> Record =
      MF.getInfo<SIMachineFunctionInfo>()->takeLaneRecord();
  GCNLaneReport Report;
  if (Attribute Name = F.getFnAttribute("amdgpu-lanes-reference");
      Name.isValid()) {
    Function *Input = F.getParent()->getFunction(Name.getValueAsString());
    const MachineFunction *InputMF = Input ? GetMF(*Input) : nullptr;
    if (!InputMF)
      return Skip(DS_Error, "no machine function '" + Name.getValueAsString() +
                                "' follows it");
    Record = std::make_shared<GCNLaneRecord>(*InputMF, nullptr);
  }

  // A pipeline may start between the early passes.
  if (!Record && IsEarly)
    return;
  if (!Record)
    return Skip(DS_Warning, "amdgpu-record-lanes has not run");
  if (MF.getProperties().hasFailedRegAlloc())
    Skip(DS_Warning, "register allocation has failed");
  else
    Report = checkLanes(*Record, MF, IsEarly);
  GCNLaneRecord::removeTags(MF);

  NumReads += Report.NumReads;
  for (const std::string &Error : Report.Errors)
    Diagnose(DS_Error, Error);
  for (const std::string &Warning : Report.Warnings)
    Diagnose(DS_Warning, Warning);
  if (!Record->Threads.IsComplete)
    Skip(DS_Warning, "its masks combine in too many ways to follow a thread");
}

template <bool IsEarly>
PreservedAnalyses
GCNVerifyLanesPass<IsEarly>::run(MachineFunction &MF,
                                 MachineFunctionAnalysisManager &MFAM) {
  FunctionAnalysisManager &FAM =
      MFAM.getResult<FunctionAnalysisManagerMachineFunctionProxy>(MF)
          .getManager();
  verifyLanes(MF, IsEarly, [&](Function &F) {
    auto *Result = FAM.getCachedResult<MachineFunctionAnalysis>(F);
    return Result ? &Result->getMF() : nullptr;
  });
  return PreservedAnalyses::all();
}

template <bool IsEarly>
PreservedAnalyses
GCNRecordLanesPass<IsEarly>::run(MachineFunction &MF,
                                 MachineFunctionAnalysisManager &MFAM) {
  recordLanes(MF, MFAM.getCachedResult<LiveIntervalsAnalysis>(MF));
  return PreservedAnalyses::all();
}

template struct llvm::GCNRecordLanesPass<false>;
template struct llvm::GCNRecordLanesPass<true>;
template struct llvm::GCNVerifyLanesPass<false>;
template struct llvm::GCNVerifyLanesPass<true>;

namespace {

template <bool Records, bool IsEarly>
class LegacyPass : public MachineFunctionPass {
public:
  static inline char ID = 0;

  LegacyPass() : MachineFunctionPass(ID) {}

protected:
  void getAnalysisUsage(AnalysisUsage &AU) const override {
    if (Records)
      AU.addUsedIfAvailable<LiveIntervalsWrapperPass>();
    AU.setPreservesAll();
    MachineFunctionPass::getAnalysisUsage(AU);
  }

  bool runOnMachineFunction(MachineFunction &MF) override {
    if (Records) {
      auto *LISWrapper = getAnalysisIfAvailable<LiveIntervalsWrapperPass>();
      recordLanes(MF, LISWrapper ? &LISWrapper->getLIS() : nullptr);
      return false;
    }
    MachineModuleInfo &MMI =
        getAnalysis<MachineModuleInfoWrapperPass>().getMMI();
    verifyLanes(MF, IsEarly,
                [&](Function &F) { return MMI.getMachineFunction(F); });
    return false;
  }
};

} // end anonymous namespace

#define DEFINE_PASS(Class, Records, IsEarly, Arg, Name)                        \
  using Class = LegacyPass<Records, IsEarly>;                                  \
  char &llvm::Class##ID = Class::ID;                                           \
  INITIALIZE_PASS(Class, Arg, Name, false, false)

DEFINE_PASS(GCNRecordLanesLegacy, true, false, "amdgpu-record-lanes",
            "AMDGPU Record Lanes")
DEFINE_PASS(GCNVerifyLanesLegacy, false, false, "amdgpu-check-lanes",
            "AMDGPU Verify Lanes")
DEFINE_PASS(GCNRecordLanesEarlyLegacy, true, true, "amdgpu-record-lanes-early",
            "AMDGPU Record Lanes Early")
DEFINE_PASS(GCNVerifyLanesEarlyLegacy, false, true, "amdgpu-check-lanes-early",
            "AMDGPU Verify Lanes Early")
