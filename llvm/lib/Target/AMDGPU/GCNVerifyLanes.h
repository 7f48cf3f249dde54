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

void initializeGCNRecordLanesLegacyPass(PassRegistry &);
extern char &GCNRecordLanesLegacyID;

void initializeGCNVerifyLanesLegacyPass(PassRegistry &);
extern char &GCNVerifyLanesLegacyID;

} // namespace llvm

#endif // LLVM_LIB_TARGET_AMDGPU_GCNVERIFYLANES_H
