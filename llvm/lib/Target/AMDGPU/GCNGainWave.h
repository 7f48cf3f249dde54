//===----------------------------------------------------------------------===//
//
// Part of the LLVM Project, under the Apache License v2.0 with LLVM Exceptions.
// See https://llvm.org/LICENSE.txt for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// In a kernel that fits, computes values again if that frees enough VGPRs for
/// another wave, at little cost. Part of the way would be all cost, so it adds
/// up the plans before it changes anything.
///
//===----------------------------------------------------------------------===//

#ifndef LLVM_LIB_TARGET_AMDGPU_GCNGAINWAVE_H
#define LLVM_LIB_TARGET_AMDGPU_GCNGAINWAVE_H

namespace llvm {

class GCNRegExcess;
struct GCNRecomputeContext;

/// \p Vectors has no shortage. Return true if anything was changed.
bool tryGainWave(const GCNRecomputeContext &C, GCNRegExcess &Vectors);

} // namespace llvm

#endif // LLVM_LIB_TARGET_AMDGPU_GCNGAINWAVE_H
