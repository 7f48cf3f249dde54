//===----------------------------------------------------------------------===//
//
// Part of the LLVM Project, under the Apache License v2.0 with LLVM Exceptions.
// See https://llvm.org/LICENSE.txt for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Computes values again near their uses, where more registers are live than
/// the function may use. The allocator can repeat one instruction whose
/// operands are still live. This repeats a whole expression, and keeps its
/// inputs alive.
///
/// A trial, which GCNRecomputePlanner.h describes, chooses the values. They are
/// recomputed only if it costs less than one that spills them all, or than a
/// wave is worth. Spilling itself is left to the allocator.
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
//===----------------------------------------------------------------------===//

#ifndef LLVM_LIB_TARGET_AMDGPU_GCNRECOMPUTER_H
#define LLVM_LIB_TARGET_AMDGPU_GCNRECOMPUTER_H

#include "llvm/CodeGen/MachinePassManager.h"

namespace llvm {

class PassRegistry;
struct GCNRecomputeContext;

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

/// Free vector registers where values from other blocks have left the scheduler
/// too few. Return true if that changed anything, and it should run again.
bool recomputeForScheduler(const GCNRecomputeContext &C);

} // namespace llvm

#endif // LLVM_LIB_TARGET_AMDGPU_GCNRECOMPUTER_H
