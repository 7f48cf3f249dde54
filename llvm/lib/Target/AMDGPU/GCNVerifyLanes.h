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

/// Records what each operand reads, before register allocation. With IsEarly,
/// it is for the coalescer and the scheduler, which may reorder. Each pass has
/// a name of its own, so that a pipeline can start or stop at it.
template <bool IsEarly>
struct GCNRecordLanesPass : RequiredPassInfoMixin<GCNRecordLanesPass<IsEarly>> {
  PreservedAnalyses run(MachineFunction &MF,
                        MachineFunctionAnalysisManager &MFAM);
};

/// Checks the function against that record.
template <bool IsEarly>
struct GCNVerifyLanesPass : RequiredPassInfoMixin<GCNVerifyLanesPass<IsEarly>> {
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
