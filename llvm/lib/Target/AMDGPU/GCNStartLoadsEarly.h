//===----------------------------------------------------------------------===//
//
// Part of the LLVM Project, under the Apache License v2.0 with LLVM Exceptions.
// See https://llvm.org/LICENSE.txt for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// The scheduler has run by the time that scalar loads are repeated. This
/// starts each new one ahead of its reader, so that they do not wait one by
/// one.
///
//===----------------------------------------------------------------------===//

#ifndef LLVM_LIB_TARGET_AMDGPU_GCNSTARTLOADSEARLY_H
#define LLVM_LIB_TARGET_AMDGPU_GCNSTARTLOADSEARLY_H

namespace llvm {

class GCNRecomputer;
struct GCNRecomputeContext;

void startLoadsEarly(const GCNRecomputeContext &C,
                     const GCNRecomputer &Recomputer);

} // namespace llvm

#endif // LLVM_LIB_TARGET_AMDGPU_GCNSTARTLOADSEARLY_H
