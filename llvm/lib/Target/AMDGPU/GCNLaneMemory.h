//===----------------------------------------------------------------------===//
//
// Part of the LLVM Project, under the Apache License v2.0 with LLVM Exceptions.
// See https://llvm.org/LICENSE.txt for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// The lane verifier's model of memory. A load reads, besides its address, some
/// imaginary locations, which are written by the instructions that could change
/// its result. A repeated load is right if it finds them as the first one did.
///
///   Contents     Written by all that may store or synchronize. Read by a load
///                that is not invariant.
///   Allocations  Written by all that may free memory, or let another thread do
///                so. Read by an invariant load of memory that can be freed.
///   Dword        One for each constant offset from an IR pointer, written by a
///                store there. An invariant load reads it too, which exposes a
///                flag that is untrue.
///
//===----------------------------------------------------------------------===//

#ifndef LLVM_LIB_TARGET_AMDGPU_GCNLANEMEMORY_H
#define LLVM_LIB_TARGET_AMDGPU_GCNLANEMEMORY_H

#include "GCNLaneTerm.h"
#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/SmallVector.h"

namespace llvm {

class DataLayout;
class MachineInstr;
class MachineMemOperand;
class Value;

class GCNLaneMemory {
  const SIInstrInfo &TII;
  const DataLayout &DL;
  GCNLaneTermPool &Terms;
  const GCNLaneTerm::KindTy Side;
  DenseMap<const Value *, unsigned> PointerIds;

  GCNLaneTermRef getWhole(GCNLaneTerm::SpaceTy Space) const;
  GCNLaneTermRef getDword(const MachineMemOperand &MMO, unsigned Index);

public:
  GCNLaneMemory(const SIInstrInfo &TII, const DataLayout &DL,
                GCNLaneTermPool &Terms, GCNLaneTerm::KindTy Side)
      : TII(TII), DL(DL), Terms(Terms), Side(Side) {}

  /// Return the locations that dword \p Index of the load \p MI depends on.
  SmallVector<GCNLaneTermRef, 2> getReads(const MachineInstr &MI,
                                          unsigned Index);

  SmallVector<GCNLaneTermRef, 2> getWrites(const MachineInstr &MI);
};

} // namespace llvm

#endif // LLVM_LIB_TARGET_AMDGPU_GCNLANEMEMORY_H
