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
/// how. Together they leave the function as it would be without them.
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
STATISTIC(NumUnchecked, "Number of register reads left unchecked");

/// One fault is usually seen by many reads.
static constexpr size_t MaxErrorsPerFunction = 10;

static void recordLanes(MachineFunction &MF, const LiveIntervals *LIS) {
  GCNLaneRecord::addTags(MF);
  MF.getInfo<SIMachineFunctionInfo>()->setLaneRecord(
      std::make_shared<GCNLaneRecord>(MF, LIS));
}

static void
verifyLanes(MachineFunction &MF,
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

  if (!Record)
    return Skip(DS_Warning, "amdgpu-record-lanes has not run");
  if (MF.getProperties().hasFailedRegAlloc())
    Skip(DS_Warning, "register allocation has failed");
  else
    Report = checkLanes(*Record, MF);
  GCNLaneRecord::removeTags(MF);

  NumReads += Report.NumReads;
  NumUnchecked += Report.NumUnchecked;
  if (Report.NumUnchecked)
    Diagnose(DS_Warning, Twine(Report.NumUnchecked) + " of " +
                             Twine(Report.NumReads) +
                             " register reads in function '" + F.getName() +
                             "' are unchecked");
  for (const std::string &Error :
       ArrayRef(Report.Errors).take_front(MaxErrorsPerFunction))
    Diagnose(DS_Error, Error);
}

PreservedAnalyses
GCNRecordLanesPass::run(MachineFunction &MF,
                        MachineFunctionAnalysisManager &MFAM) {
  recordLanes(MF, MFAM.getCachedResult<LiveIntervalsAnalysis>(MF));
  return PreservedAnalyses::all();
}

PreservedAnalyses
GCNVerifyLanesPass::run(MachineFunction &MF,
                        MachineFunctionAnalysisManager &MFAM) {
  FunctionAnalysisManager &FAM =
      MFAM.getResult<FunctionAnalysisManagerMachineFunctionProxy>(MF)
          .getManager();
  verifyLanes(MF, [&](Function &F) {
    auto *Result = FAM.getCachedResult<MachineFunctionAnalysis>(F);
    return Result ? &Result->getMF() : nullptr;
  });
  return PreservedAnalyses::all();
}

namespace {

class GCNRecordLanesLegacy : public MachineFunctionPass {
public:
  static char ID;

  GCNRecordLanesLegacy() : MachineFunctionPass(ID) {}

protected:
  void getAnalysisUsage(AnalysisUsage &AU) const override {
    AU.addUsedIfAvailable<LiveIntervalsWrapperPass>();
    AU.setPreservesAll();
    MachineFunctionPass::getAnalysisUsage(AU);
  }

  bool runOnMachineFunction(MachineFunction &MF) override {
    auto *LISWrapper = getAnalysisIfAvailable<LiveIntervalsWrapperPass>();
    recordLanes(MF, LISWrapper ? &LISWrapper->getLIS() : nullptr);
    return false;
  }
};

class GCNVerifyLanesLegacy : public MachineFunctionPass {
public:
  static char ID;

  GCNVerifyLanesLegacy() : MachineFunctionPass(ID) {}

protected:
  void getAnalysisUsage(AnalysisUsage &AU) const override {
    AU.setPreservesAll();
    MachineFunctionPass::getAnalysisUsage(AU);
  }

  bool runOnMachineFunction(MachineFunction &MF) override {
    MachineModuleInfo &MMI =
        getAnalysis<MachineModuleInfoWrapperPass>().getMMI();
    verifyLanes(MF, [&](Function &F) { return MMI.getMachineFunction(F); });
    return false;
  }
};

} // end anonymous namespace

char GCNRecordLanesLegacy::ID = 0;
char &llvm::GCNRecordLanesLegacyID = GCNRecordLanesLegacy::ID;
INITIALIZE_PASS(GCNRecordLanesLegacy, "amdgpu-record-lanes",
                "AMDGPU Record Lanes", false, false)

char GCNVerifyLanesLegacy::ID = 0;
char &llvm::GCNVerifyLanesLegacyID = GCNVerifyLanesLegacy::ID;
INITIALIZE_PASS(GCNVerifyLanesLegacy, "amdgpu-check-lanes",
                "AMDGPU Verify Lanes", false, false)
