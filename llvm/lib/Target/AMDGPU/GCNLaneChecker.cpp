//===----------------------------------------------------------------------===//
//
// Part of the LLVM Project, under the Apache License v2.0 with LLVM Exceptions.
// See https://llvm.org/LICENSE.txt for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "GCNLaneChecker.h"
#include "GCNSubtarget.h"
#include "MCTargetDesc/AMDGPUMCTargetDesc.h"
#include "SIInstrInfo.h"
#include "SIMachineFunctionInfo.h"
#include "llvm/ADT/DepthFirstIterator.h"

using namespace llvm;

using Term = GCNLaneTerm;
using TermMap = DenseMap<GCNLaneTermRef, GCNLaneTermRef>;

/// A goal with a deeper term is not followed into another block, which keeps
/// their number finite. Only a chain of repeated instructions makes a term
/// deep.
static constexpr unsigned MaxDepth = 32;

namespace {

/// What the locations hold, in terms of the variables at the start of a block.
class State {
  struct Write {
    GCNLaneTermRef Value = nullptr;
    /// The size of Calls at that time.
    unsigned NumCalls = 0;
  };
  DenseMap<GCNLaneTermRef, Write> Writes;
  SmallVector<const GCNLaneEffect *, 0> Calls;

public:
  GCNLaneTermRef evaluate(GCNLaneTermRef T, GCNLaneTermPool &Terms) const;
  void apply(const GCNLaneEffect &Effect, GCNLaneTermPool &Terms);
};

/// One of the two functions.
struct Side {
  Term::KindTy Kind;
  ArrayRef<GCNLaneRecord::Block> Blocks;
  /// The state at the end of each block, and at the INLINEASM_BR of some.
  DenseMap<const MachineBasicBlock *, State> AtEnd, AtAsmBranch;
  /// For a Result, in terms of the start of its block.
  TermMap Formulas;

  Side(Term::KindTy Kind, ArrayRef<GCNLaneRecord::Block> Blocks)
      : Kind(Kind), Blocks(Blocks) {}
};

/// Two terms over the start of a block, which must be equal.
struct Goal {
  const MachineBasicBlock *MBB;
  GCNLaneTermRef Expected;
  GCNLaneTermRef Found;
  /// They are not what is read, but something that it is computed from.
  bool IsOperand = false;
};

/// One half of one register operand.
struct Read {
  const MachineInstr *MI;
  unsigned OpNo;
  unsigned Half;
  Goal Initial;
};

class Checker {
  const MachineFunction &MF;
  GCNLaneTermPool &Terms;
  GCNLaneReport &Report;
  Side Before, After;

  std::vector<Read> Reads;
  SmallVector<Goal> Worklist;
  DenseSet<
      std::tuple<const MachineBasicBlock *, GCNLaneTermRef, GCNLaneTermRef>>
      Seen;
  /// Whether a new instruction may have borrowed the result of an old one.
  bool AllowsBorrowing = false;

  void runBlock(Side &S, const MachineBasicBlock &MBB,
                function_ref<void(const GCNLaneEffect &, const State &)> Visit);
  void collectReads(const MachineBasicBlock &MBB);
  GCNLaneTermRef leaveBlock(const Side &S, GCNLaneTermRef T, bool Recompute);
  GCNLaneTermRef getPreloaded(MCRegister Reg, unsigned Half);
  GCNLaneTermRef atEntry(GCNLaneTermRef T);
  bool passUp(Goal G);
  bool reduce(Goal &G);

public:
  Checker(const MachineFunction &MF, GCNLaneRecord &Record,
          ArrayRef<GCNLaneRecord::Block> Result, GCNLaneReport &Report)
      : MF(MF), Terms(Record.Terms), Report(Report),
        Before(Term::Before, Record.Blocks), After(Term::After, Result) {}

  void run();
};

} // end anonymous namespace

GCNLaneTermRef State::evaluate(GCNLaneTermRef T, GCNLaneTermPool &Terms) const {
  return Terms.rewrite(T, [&](GCNLaneTermRef Var) -> GCNLaneTermRef {
    if (!Var->isVariable())
      return nullptr;
    Write Last = Writes.lookup(Var);
    Register Reg = Lo_32(Var->Id);
    if (Var->getSpace() == Term::Reg && Reg.isPhysical())
      for (const GCNLaneEffect *Call :
           reverse(drop_begin(Calls, Last.NumCalls)))
        if (MachineOperand::clobbersPhysReg(Call->RegMask, Reg))
          return Terms.get(Term::Result, Call->getResultId(), Var->Half,
                           -static_cast<int64_t>(Reg.id()));
    return Last.Value ? Last.Value : Var;
  });
}

void State::apply(const GCNLaneEffect &Effect, GCNLaneTermPool &Terms) {
  SmallVector<GCNLaneTermRef, 8> Values;
  for (GCNLaneTermRef Value : make_second_range(Effect.Writes))
    Values.push_back(evaluate(Value, Terms));
  if (Effect.RegMask)
    Calls.push_back(&Effect);
  for (auto [Assignment, Value] : zip_equal(Effect.Writes, Values))
    Writes[Assignment.first] = {Value, static_cast<unsigned>(Calls.size())};
}

/// Call \p Visit with each instruction that has a tag, and the state above it.
void Checker::runBlock(
    Side &S, const MachineBasicBlock &MBB,
    function_ref<void(const GCNLaneEffect &, const State &)> Visit) {
  const GCNLaneRecord::Block &Block = S.Blocks[MBB.getNumber()];
  State &Now = S.AtEnd[&MBB];
  for (const GCNLaneEffect &Effect : Block.Effects) {
    if (Effect.Tag)
      Visit(Effect, Now);
    for (auto [Result, Formula] : Effect.Formulas)
      S.Formulas[Result] = Now.evaluate(Formula, Terms);
    Now.apply(Effect, Terms);
    if (Effect.Opcode == TargetOpcode::INLINEASM_BR)
      (S.AtAsmBranch[&MBB] = Now).apply(Block.Exit, Terms);
  }
  Now.apply(Block.Exit, Terms);
}

void Checker::collectReads(const MachineBasicBlock &MBB) {
  DenseMap<unsigned, SmallVector<GCNLaneEffect::Read, 0>> Expected;
  runBlock(Before, MBB, [&](const GCNLaneEffect &Effect, const State &Now) {
    for (GCNLaneEffect::Read &Old : Expected[Effect.Tag] = Effect.Reads)
      for (GCNLaneTermRef &Half : Old.Halves)
        Half = Now.evaluate(Half, Terms);
  });

  runBlock(After, MBB, [&](const GCNLaneEffect &Effect, const State &Now) {
    for (const GCNLaneEffect::Read &Old : Expected[Effect.Tag]) {
      ++Report.NumReads;
      const auto *New =
          find_if(Effect.Reads, [&](const GCNLaneEffect::Read &R) {
            return R.OpNo == Old.OpNo;
          });
      for (unsigned Half : seq<unsigned>(Old.Halves.size())) {
        GCNLaneTermRef Found =
            New != Effect.Reads.end() && Half < New->Halves.size()
                ? Now.evaluate(New->Halves[Half], Terms)
                : Terms.get(Term::Undefined);
        if (Found != Old.Halves[Half])
          Reads.push_back(
              {Effect.MI, Old.OpNo, Half, {&MBB, Old.Halves[Half], Found}});
      }
    }
  });
}

/// Above its block, a result can only be matched by recomputing it.
GCNLaneTermRef Checker::leaveBlock(const Side &S, GCNLaneTermRef T,
                                   bool Recompute) {
  for (unsigned Round = 0;; ++Round) {
    GCNLaneTermRef Next =
        Terms.rewrite(T, [&](GCNLaneTermRef Sub) -> GCNLaneTermRef {
          if (Sub->Kind != Term::Result && Sub->Kind != Term::Changed)
            return nullptr;
          GCNLaneTermRef Formula = S.Formulas.lookup(Sub);
          return Formula && Round < MaxDepth / 2 &&
                         (Recompute || Sub->Kind == Term::Changed)
                     ? Formula
                     : Terms.get(Term::Unmatched, S.Kind, 0, 0, Sub);
        });
    if (std::exchange(T, Next) == Next)
      return T;
  }
}

/// If a kernel argument is preloaded into \p Reg, return that as a load.
GCNLaneTermRef Checker::getPreloaded(MCRegister Reg, unsigned Half) {
  const SIMachineFunctionInfo &Info = *MF.getInfo<SIMachineFunctionInfo>();
  Register First = Info.getArgInfo().FirstKernArgPreloadReg;
  MCRegister Segment =
      Info.getPreloadedReg(AMDGPUFunctionArgInfo::KERNARG_SEGMENT_PTR);
  unsigned Dword = Reg.id() - First.id();
  if (!First || !Segment || Dword >= Info.getNumKernargPreloadedSGPRs())
    return nullptr;

  SmallVector<GCNLaneTermRef, 4> Address;
  for (unsigned SubReg : {AMDGPU::sub0, AMDGPU::sub1})
    for (unsigned AddressHalf : {0, 1})
      Address.push_back(Terms.get(
          Term::Entry,
          MF.getSubtarget().getRegisterInfo()->getSubReg(Segment, SubReg),
          AddressHalf));
  return Terms.get(Term::Memory, 0, Half, 4 * static_cast<int64_t>(Dword),
                   Address);
}

GCNLaneTermRef Checker::atEntry(GCNLaneTermRef T) {
  return Terms.rewrite(T, [&](GCNLaneTermRef Var) -> GCNLaneTermRef {
    if (!Var->isVariable())
      return nullptr;
    if (Var->getSpace() == Term::Reg) {
      Register Reg = Lo_32(Var->Id);
      if (Reg.isVirtual())
        return Terms.get(Term::Undefined);
      if (GCNLaneTermRef Load = getPreloaded(Reg, Var->Half))
        return Load;
    }
    // Each function numbers its IR pointers for itself.
    if (Var->getSpace() == Term::Dword)
      return Terms.get(Term::Entry, Make_64(Term::Dword, 0));
    return Terms.get(Term::Entry, Var->Id, Var->Half);
  });
}

/// Demand \p G of each way into its block.
bool Checker::passUp(Goal G) {
  // A value from above this block needs none of its results. One can stand in
  // for an undefined operand, and would make the term grow around a loop.
  G.Found = leaveBlock(After, G.Found,
                       !G.Expected->isVariable() ||
                           (AllowsBorrowing && G.Found->Depth <= MaxDepth / 2));
  G.Expected = leaveBlock(Before, G.Expected, /*Recompute=*/true);
  if (std::max(G.Expected->Depth, G.Found->Depth) > MaxDepth)
    return false;

  if (G.MBB->isEntryBlock())
    Worklist.push_back(
        {G.MBB, atEntry(G.Expected), atEntry(G.Found), G.IsOperand});
  for (const MachineBasicBlock *Pred : G.MBB->predecessors()) {
    // An unreachable block has not been run.
    if (!After.AtEnd.contains(Pred))
      continue;
    bool FromAsm = G.MBB->isInlineAsmBrIndirectTarget() &&
                   Before.AtAsmBranch.contains(Pred);
    auto Evaluate = [&](Side &S, GCNLaneTermRef T) {
      return (FromAsm ? S.AtAsmBranch : S.AtEnd)[Pred].evaluate(T, Terms);
    };
    Worklist.push_back({Pred, Evaluate(Before, G.Expected),
                        Evaluate(After, G.Found), G.IsOperand});
  }
  return true;
}

/// Return true if earlier blocks decide what kind of value \p T is.
static bool isOpen(GCNLaneTermRef T) {
  return T->isVariable() || (T->Kind == Term::ReadThread && isOpen(T->Args[0]));
}

/// Prove \p G, or replace it with other goals. Return false if neither works.
bool Checker::reduce(Goal &G) {
  while (true) {
    if (G.Expected == G.Found || G.Expected->Kind == Term::Undefined)
      return true;
    if (G.Found->Kind == Term::ActiveThreads)
      G.Found = G.Found->Args[0];
    else if (GCNLaneTermRef Formula = Before.Formulas.lookup(G.Expected))
      G.Expected = Formula;
    else if (GCNLaneTermRef Formula = After.Formulas.lookup(G.Found))
      G.Found = Formula;
    else
      break;
  }

  if (!Seen.insert({G.MBB, G.Expected, G.Found}).second)
    return true;
  if (isOpen(G.Expected) || isOpen(G.Found))
    return passUp(G);
  if (!G.Expected->hasSameHead(*G.Found))
    return false;
  for (auto [A, B] : reverse(zip_equal(G.Expected->Args, G.Found->Args)))
    Worklist.push_back({G.MBB, A, B, true});
  return true;
}

void Checker::run() {
  for (const MachineBasicBlock *MBB : depth_first(&MF))
    collectReads(*MBB);

  const SIInstrInfo &TII = *MF.getSubtarget<GCNSubtarget>().getInstrInfo();
  const Read *Wrong = nullptr;
  for (const Read &R : Reads) {
    // The halves of an operand are adjacent. Report it once.
    if (Report.isFull() ||
        (Wrong && Wrong->MI == R.MI && Wrong->OpNo == R.OpNo))
      continue;
    Worklist.assign(1, R.Initial);
    while (!Worklist.empty()) {
      Goal G = Worklist.pop_back_val();
      if (reduce(G))
        continue;
      // Try again in the slower way, which few functions need.
      if (!std::exchange(AllowsBorrowing, true)) {
        Seen.clear();
        Worklist.assign(1, R.Initial);
        continue;
      }
      std::string Problem;
      raw_string_ostream(Problem)
          << "operand " << R.OpNo << ", lane " << R.Half / 2
          << (G.IsOperand ? ": computed from a wrong operand" : "")
          << ": expected " << G.Expected->print(TII) << ", found "
          << G.Found->print(TII);
      Report.add(*R.MI, Problem);
      Wrong = &R;
      break;
    }
  }
}

GCNLaneReport llvm::checkLanes(GCNLaneRecord &Record, const MachineFunction &MF,
                               bool MayReorder) {
  GCNLaneReport Report;
  std::vector<GCNLaneRecord::Block> Result = Record.describeResult(MF);
  if (checkLaneRules(MF, Record.Blocks, Result, MayReorder, Report))
    Checker(MF, Record, Result, Report).run();
  return Report;
}
