//===----------------------------------------------------------------------===//
//
// Part of the LLVM Project, under the Apache License v2.0 with LLVM Exceptions.
// See https://llvm.org/LICENSE.txt for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef LLVM_LIB_TARGET_AMDGPU_GCNRECOMPUTEEXPRESSIONS_H
#define LLVM_LIB_TARGET_AMDGPU_GCNRECOMPUTEEXPRESSIONS_H

#include "llvm/CodeGen/MachinePassManager.h"

namespace llvm {

class PassRegistry;

class GCNRecomputeExpressionsPass
    : public OptionalPassInfoMixin<GCNRecomputeExpressionsPass> {
public:
  PreservedAnalyses run(MachineFunction &MF,
                        MachineFunctionAnalysisManager &MFAM);
};

/// The same for a function that has yet to be scheduled.
class GCNRecomputeExpressionsEarlyPass
    : public OptionalPassInfoMixin<GCNRecomputeExpressionsEarlyPass> {
public:
  PreservedAnalyses run(MachineFunction &MF,
                        MachineFunctionAnalysisManager &MFAM);
};

void initializeGCNRecomputeExpressionsLegacyPass(PassRegistry &);
extern char &GCNRecomputeExpressionsLegacyID;

void initializeGCNRecomputeExpressionsEarlyLegacyPass(PassRegistry &);
extern char &GCNRecomputeExpressionsEarlyLegacyID;

} // namespace llvm

#endif // LLVM_LIB_TARGET_AMDGPU_GCNRECOMPUTEEXPRESSIONS_H
