//===----------------------------------------------------------------------===//
//
// Part of the LLVM Project, under the Apache License v2.0 with LLVM Exceptions.
// See https://llvm.org/LICENSE.txt for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// The passes that run GCNRecomputer.
///
/// amdgpu-recompute-scalars frees SGPRs. Kernel arguments, descriptors and
/// constant tables are loaded early, and their address dies right there. The
/// allocator can then only spill them: it never extends a live range.
/// The same goes for the strides, bounds and masks that are computed from them.
///
/// amdgpu-recompute-expressions frees vector registers. Tiled kernels keep
/// dozens of addresses alive across their loops, each a few operations on the
/// thread id. It runs first, as its expressions may keep more SGPRs alive.
///
/// The pressure is known only after the scheduler. But that finds no good order
/// for a region which values from other blocks have filled already. So an early
/// run takes just those, and just the vectors.
///
//===----------------------------------------------------------------------===//

#ifndef LLVM_LIB_TARGET_AMDGPU_GCNRECOMPUTEPASSES_H
#define LLVM_LIB_TARGET_AMDGPU_GCNRECOMPUTEPASSES_H

#include "llvm/CodeGen/MachinePassManager.h"

namespace llvm {

class PassRegistry;

class GCNRecomputeScalarsPass
    : public OptionalPassInfoMixin<GCNRecomputeScalarsPass> {
public:
  PreservedAnalyses run(MachineFunction &MF,
                        MachineFunctionAnalysisManager &MFAM);
};

void initializeGCNRecomputeScalarsLegacyPass(PassRegistry &);
extern char &GCNRecomputeScalarsLegacyID;

class GCNRecomputeExpressionsPass
    : public OptionalPassInfoMixin<GCNRecomputeExpressionsPass> {
public:
  PreservedAnalyses run(MachineFunction &MF,
                        MachineFunctionAnalysisManager &MFAM);
};

void initializeGCNRecomputeExpressionsLegacyPass(PassRegistry &);
extern char &GCNRecomputeExpressionsLegacyID;

class GCNRecomputeExpressionsEarlyPass
    : public OptionalPassInfoMixin<GCNRecomputeExpressionsEarlyPass> {
public:
  PreservedAnalyses run(MachineFunction &MF,
                        MachineFunctionAnalysisManager &MFAM);
};

void initializeGCNRecomputeExpressionsEarlyLegacyPass(PassRegistry &);
extern char &GCNRecomputeExpressionsEarlyLegacyID;

} // namespace llvm

#endif // LLVM_LIB_TARGET_AMDGPU_GCNRECOMPUTEPASSES_H
