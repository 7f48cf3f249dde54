//===----------------------------------------------------------------------===//
//
// Part of the LLVM Project, under the Apache License v2.0 with LLVM Exceptions.
// See https://llvm.org/LICENSE.txt for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef LLVM_LIB_TARGET_AMDGPU_GCNSINKINVARIANTLOADS_H
#define LLVM_LIB_TARGET_AMDGPU_GCNSINKINVARIANTLOADS_H

#include "llvm/CodeGen/MachinePassManager.h"

namespace llvm {

class PassRegistry;

class GCNSinkInvariantLoadsPass
    : public OptionalPassInfoMixin<GCNSinkInvariantLoadsPass> {
public:
  PreservedAnalyses run(MachineFunction &MF,
                        MachineFunctionAnalysisManager &MFAM);
};

void initializeGCNSinkInvariantLoadsLegacyPass(PassRegistry &);
extern char &GCNSinkInvariantLoadsLegacyID;

} // namespace llvm

#endif // LLVM_LIB_TARGET_AMDGPU_GCNSINKINVARIANTLOADS_H
