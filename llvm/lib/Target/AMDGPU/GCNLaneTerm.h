//===----------------------------------------------------------------------===//
//
// Part of the LLVM Project, under the Apache License v2.0 with LLVM Exceptions.
// See https://llvm.org/LICENSE.txt for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// The symbolic values of the lane verifier. A term describes one 16-bit half
/// of a dword, as that is the least that an operand can name. Terms are
/// uniqued, so equal terms are equal pointers.
///
//===----------------------------------------------------------------------===//

#ifndef LLVM_LIB_TARGET_AMDGPU_GCNLANETERM_H
#define LLVM_LIB_TARGET_AMDGPU_GCNLANETERM_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/FoldingSet.h"
#include "llvm/ADT/STLFunctionalExtras.h"
#include "llvm/Support/Allocator.h"
#include "llvm/Support/Printable.h"

namespace llvm {

class SIInstrInfo;

struct GCNLaneTerm;
using GCNLaneTermRef = const GCNLaneTerm *;

struct GCNLaneTerm : FoldingSetNode {
  enum KindTy : uint8_t {
    /// Whatever the location Id holds at the current point, in the function
    /// before or after the passes that are checked. Half counts from its start.
    /// Extra is 1 if each thread has a location of its own there.
    Before,
    After,
    /// What that location held on entry to the function.
    Entry,
    Undefined,
    /// A half of the dword Id.
    Constant,
    /// An operand that is not a register, identified by Id.
    Symbol,
    /// Written to operand Extra by the instruction with opcode and tag Id, in
    /// the execution being looked at. For a register that its mask clobbers,
    /// Extra is minus that register.
    Result,
    /// Memory of the space Extra, as that instruction left it.
    Changed,
    /// Args[0], but produced at a point where the other function has no match
    /// for it. It equals nothing, not even its like from another iteration.
    Unmatched,
    /// The result of opcode Id on Args.
    Operation,
    /// The dword at byte Extra, in mode Id. Args has the address, and then the
    /// state of the memory.
    Memory,
    /// What thread Id holds in the VGPR Args[0].
    ReadThread,
    /// The VGPR Args[0] with Args[1] in thread Id.
    WriteThread,
    /// The VGPR Args[0], without what its inactive threads held.
    ActiveThreads,
    /// Written by a new instruction, of opcode Id, that has no model here.
    Unknown,
  };

  /// The high half of the Id of a location. GCNLaneMemory.h explains the last
  /// three.
  enum SpaceTy : uint8_t { Reg, Slot, Contents, Allocations, Dword };

  KindTy Kind;
  unsigned Depth = 0;
  unsigned Half;
  uint64_t Id;
  int64_t Extra;
  ArrayRef<GCNLaneTermRef> Args;

  GCNLaneTerm(KindTy Kind, uint64_t Id, unsigned Half, int64_t Extra,
              ArrayRef<GCNLaneTermRef> Args);

  bool isVariable() const { return Kind == Before || Kind == After; }

  bool isVectorVariable() const {
    return isVariable() && getSpace() <= Slot && Extra;
  }

  SpaceTy getSpace() const { return static_cast<SpaceTy>(Hi_32(Id)); }

  /// Return true if this and \p Other differ at most in their arguments.
  bool hasSameHead(const GCNLaneTerm &Other) const;

  void Profile(FoldingSetNodeID &ID) const;
  Printable print(const SIInstrInfo &TII) const;
};

class GCNLaneTermPool {
  BumpPtrAllocator Allocator;
  FoldingSet<GCNLaneTerm> Terms;

public:
  GCNLaneTermRef get(GCNLaneTerm::KindTy Kind, uint64_t Id = 0,
                     unsigned Half = 0, int64_t Extra = 0,
                     ArrayRef<GCNLaneTermRef> Args = {});

  /// Replace the outermost subterms for which \p Replace does not return null.
  GCNLaneTermRef rewrite(GCNLaneTermRef Term,
                         function_ref<GCNLaneTermRef(GCNLaneTermRef)> Replace);
};

} // namespace llvm

#endif // LLVM_LIB_TARGET_AMDGPU_GCNLANETERM_H
