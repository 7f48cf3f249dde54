//===----------------------------------------------------------------------===//
//
// Part of the LLVM Project, under the Apache License v2.0 with LLVM Exceptions.
// See https://llvm.org/LICENSE.txt for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "GCNLaneTerm.h"
#include "SIInstrInfo.h"
#include "llvm/ADT/DenseMap.h"
#include "llvm/Support/Format.h"

using namespace llvm;

GCNLaneTerm::GCNLaneTerm(KindTy Kind, uint64_t Id, unsigned Half, int64_t Extra,
                         ArrayRef<GCNLaneTermRef> Args)
    : Kind(Kind), Half(Half), Id(Id), Extra(Extra), Args(Args) {
  for (GCNLaneTermRef Arg : Args)
    Depth = std::max(Depth, Arg->Depth + 1);
}

bool GCNLaneTerm::hasSameHead(const GCNLaneTerm &Other) const {
  return Kind == Other.Kind && Id == Other.Id && Half == Other.Half &&
         Extra == Other.Extra && Args.size() == Other.Args.size();
}

void GCNLaneTerm::Profile(FoldingSetNodeID &ID) const {
  ID.AddInteger(Half << 8 | Kind);
  ID.AddInteger(Id);
  ID.AddInteger(Extra);
  for (GCNLaneTermRef Arg : Args)
    ID.AddPointer(Arg);
}

Printable GCNLaneTerm::print(const SIInstrInfo &TII) const {
  return Printable([this, &TII](raw_ostream &OS) {
    switch (Kind) {
    case Before:
    case After:
    case Entry:
      if (getSpace() == Reg)
        OS << "dword " << Half / 2 << " of "
           << printReg(Lo_32(Id), &TII.getRegisterInfo());
      else if (getSpace() == Slot)
        OS << "dword " << Half / 2 << " of %stack."
           << static_cast<int>(Lo_32(Id));
      else
        OS << "memory as it was";
      if (Kind == Entry)
        OS << " on entry";
      break;
    case Undefined:
      OS << "an undefined value";
      return;
    case Constant:
      OS << "the constant " << format_hex(Id, 10);
      break;
    case Result:
      if (Extra < 0)
        OS << "a register clobbered by ";
      else
        OS << "lane " << Half / 2 << " of operand " << Extra << " of ";
      OS << TII.getName(Hi_32(Id)) << " #" << (Lo_32(Id) & 0xffffff);
      break;
    case Changed:
      OS << "memory after " << TII.getName(Hi_32(Id)) << " #"
         << (Lo_32(Id) & 0xffffff);
      return;
    case Unmatched:
    case ActiveThreads:
      OS << Args[0]->print(TII);
      return;
    case Operation:
      OS << "lane " << Half / 2 << " of a recomputed " << TII.getName(Id);
      break;
    case Memory:
      OS << "the dword at offset " << Extra << " of a scalar load";
      break;
    case ReadThread:
      OS << "thread " << Id << " of " << Args[0]->print(TII);
      return;
    case WriteThread:
      OS << "a VGPR that holds SGPR spills";
      return;
    case Unknown:
      OS << "the result of a new " << TII.getName(Id);
      return;
    case Symbol:
      OS << "another value";
      return;
    }
    if (Half % 2)
      OS << " (high half)";
  });
}

GCNLaneTermRef GCNLaneTermPool::get(GCNLaneTerm::KindTy Kind, uint64_t Id,
                                    unsigned Half, int64_t Extra,
                                    ArrayRef<GCNLaneTermRef> Args) {
  if (Kind == GCNLaneTerm::ActiveThreads && Args[0]->Kind == Kind)
    return Args[0];

  GCNLaneTermRef VGPR = nullptr;
  if (Kind == GCNLaneTerm::ReadThread) {
    for (VGPR = Args[0]; VGPR->Kind == GCNLaneTerm::WriteThread;
         VGPR = VGPR->Args[0])
      if (VGPR->Id == Id)
        return VGPR->Args[1];
    if (VGPR->Kind == GCNLaneTerm::ActiveThreads)
      return get(GCNLaneTerm::Undefined);
    Args = VGPR;
  }

  FoldingSetNodeID ID;
  GCNLaneTerm(Kind, Id, Half, Extra, Args).Profile(ID);
  void *InsertPos;
  if (GCNLaneTerm *Term = Terms.FindNodeOrInsertPos(ID, InsertPos))
    return Term;
  auto *Term = new (Allocator) GCNLaneTerm(
      Kind, Id, Half, Extra, Args.empty() ? Args : Args.copy(Allocator));
  Terms.InsertNode(Term, InsertPos);
  return Term;
}

GCNLaneTermRef
GCNLaneTermPool::rewrite(GCNLaneTermRef Term,
                         function_ref<GCNLaneTermRef(GCNLaneTermRef)> Replace) {
  // All halves of a result share their arguments, so a term is not a tree.
  SmallDenseMap<GCNLaneTermRef, GCNLaneTermRef> Done;
  auto Visit = [&](GCNLaneTermRef T, auto &Self) -> GCNLaneTermRef {
    if (GCNLaneTermRef New = Replace(T))
      return New;
    if (T->Args.empty() || T->Kind == GCNLaneTerm::Unmatched)
      return T;
    if (GCNLaneTermRef New = Done.lookup(T))
      return New;
    SmallVector<GCNLaneTermRef, 8> Args;
    for (GCNLaneTermRef Arg : T->Args)
      Args.push_back(Self(Arg, Self));
    return Done[T] = get(T->Kind, T->Id, T->Half, T->Extra, Args);
  };
  return Visit(Term, Visit);
}
