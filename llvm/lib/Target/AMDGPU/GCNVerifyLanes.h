//===----------------------------------------------------------------------===//
//
// Part of the LLVM Project, under the Apache License v2.0 with LLVM Exceptions.
// See https://llvm.org/LICENSE.txt for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef LLVM_LIB_TARGET_AMDGPU_GCNVERIFYLANES_H
#define LLVM_LIB_TARGET_AMDGPU_GCNVERIFYLANES_H

#include "llvm/CodeGen/MachinePassManager.h"

namespace llvm {

class PassRegistry;

/// Records what each operand reads. Runs before register allocation.
class GCNRecordLanesPass : public RequiredPassInfoMixin<GCNRecordLanesPass> {
public:
  PreservedAnalyses run(MachineFunction &MF,
                        MachineFunctionAnalysisManager &MFAM);
};

/// Checks the allocated function against that record.
class GCNVerifyLanesPass : public RequiredPassInfoMixin<GCNVerifyLanesPass> {
public:
  PreservedAnalyses run(MachineFunction &MF,
                        MachineFunctionAnalysisManager &MFAM);
};

/// The same pair for the coalescer and the scheduler, which may reorder. They
/// have names of their own, so that a pipeline can start or stop at either.
class GCNRecordLanesEarlyPass
    : public RequiredPassInfoMixin<GCNRecordLanesEarlyPass> {
public:
  PreservedAnalyses run(MachineFunction &MF,
                        MachineFunctionAnalysisManager &MFAM);
};

class GCNVerifyLanesEarlyPass
    : public RequiredPassInfoMixin<GCNVerifyLanesEarlyPass> {
public:
  PreservedAnalyses run(MachineFunction &MF,
                        MachineFunctionAnalysisManager &MFAM);
};

void initializeGCNRecordLanesLegacyPass(PassRegistry &);
extern char &GCNRecordLanesLegacyID;

void initializeGCNVerifyLanesLegacyPass(PassRegistry &);
extern char &GCNVerifyLanesLegacyID;

void initializeGCNRecordLanesEarlyLegacyPass(PassRegistry &);
extern char &GCNRecordLanesEarlyLegacyID;

void initializeGCNVerifyLanesEarlyLegacyPass(PassRegistry &);
extern char &GCNVerifyLanesEarlyLegacyID;

} // namespace llvm

#endif // LLVM_LIB_TARGET_AMDGPU_GCNVERIFYLANES_H
