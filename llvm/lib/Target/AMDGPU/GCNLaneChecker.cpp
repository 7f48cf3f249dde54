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
#include <map>

using namespace llvm;

using Term = GCNLaneTerm;
using TermMap = DenseMap<GCNLaneTermRef, GCNLaneTermRef>;

/// A goal with a deeper term is not followed into another block, which keeps
/// their number finite. Only a chain of repeated instructions makes a term
/// deep.
static constexpr unsigned MaxDepth = 32;

namespace {

/// The state of the thread that a goal is about.
enum class Mode : uint8_t { Active, Waiting, Bystander };

/// What the locations hold, in terms of the variables at the start of a
/// segment.
class State {
  struct Write {
    GCNLaneTermRef Value = nullptr;
    /// The size of Calls at that time.
    unsigned NumCalls = 0;
  };
  Mode Thread;
  bool SeesHidden;
  DenseMap<GCNLaneTermRef, Write> Writes;
  SmallVector<const GCNLaneEffect *, 0> Calls;

public:
  State(Mode Thread, bool SeesHidden)
      : Thread(Thread), SeesHidden(SeesHidden) {}

  GCNLaneTermRef evaluate(GCNLaneTermRef T, GCNLaneTermPool &Terms) const;
  void apply(const GCNLaneEffect &Effect, GCNLaneTermPool &Terms);
};

/// One segment of one function, for a thread in one mode.
struct Run {
  State AtEnd;
  std::optional<State> AtAsmBranch;
  /// For a Result, in terms of the start of the segment.
  TermMap Formulas;
};

/// One of the two functions.
struct Side {
  Term::KindTy Kind;
  ArrayRef<GCNLaneRecord::Block> Blocks;
  std::map<std::pair<unsigned, Mode>, Run> Runs;

  Side(Term::KindTy Kind, ArrayRef<GCNLaneRecord::Block> Blocks)
      : Kind(Kind), Blocks(Blocks) {}
};

/// Two terms over the start of a node, which must be equal.
struct Goal {
  unsigned Node;
  Mode Thread;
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
  unsigned Segment;
  GCNLaneTermRef Expected;
  GCNLaneTermRef Found;
};

class Checker {
  using Visitor = function_ref<void(const GCNLaneEffect &, const State &)>;
  using StartNode = unsigned GCNLaneThreads::Segment::*;

  const MachineFunction &MF;
  GCNLaneTermPool &Terms;
  const GCNLaneThreads &Threads;
  GCNLaneReport &Report;
  Side Before, After;

  SmallVector<Goal> Worklist;
  DenseSet<std::tuple<unsigned, Mode, GCNLaneTermRef, GCNLaneTermRef>> Seen;
  /// Whether a new instruction may have borrowed the result of an old one.
  bool AllowsBorrowing = false;
  /// Whether hidden edges and strict modes count.
  bool SeesHidden = false;

  ArrayRef<GCNLaneEffect> getEffects(const Side &S, unsigned Segment) const;
  const Run &getRun(Side &S, unsigned Segment, Mode Thread,
                    Visitor Visit = nullptr);
  const Run &getRun(Side &S, const Goal &G) {
    return getRun(S, Threads.Nodes[G.Node].Segment, G.Thread);
  }
  std::vector<Read> collectReads(Mode Thread);
  GCNLaneTermRef leaveSegment(Side &S, const Goal &G, GCNLaneTermRef T,
                              bool Recompute);
  GCNLaneTermRef getPreloaded(MCRegister Reg, unsigned Half);
  GCNLaneTermRef atEntry(GCNLaneTermRef T);
  bool passUp(Goal G);
  bool reduce(Goal &G);
  bool prove(ArrayRef<Read> Reads, StartNode Start, StringRef Whom);

public:
  Checker(const MachineFunction &MF, GCNLaneRecord &Record,
          ArrayRef<GCNLaneRecord::Block> Result, GCNLaneReport &Report)
      : MF(MF), Terms(Record.Terms), Threads(Record.Threads), Report(Report),
        Before(Term::Before, Record.Blocks), After(Term::After, Result) {}

  void run(bool IsEarly);
};

} // end anonymous namespace

GCNLaneTermRef State::evaluate(GCNLaneTermRef T, GCNLaneTermPool &Terms) const {
  return Terms.rewrite(T, [&](GCNLaneTermRef Var) -> GCNLaneTermRef {
    if (!Var->isVariable())
      return nullptr;
    Write Last = Writes.lookup(Var);
    Register Reg = Lo_32(Var->Id);
    // A callee preserves all that the inactive threads have.
    if (Var->getSpace() == Term::Reg && Reg.isPhysical() &&
        (Thread == Mode::Active || !Var->isVectorVariable()))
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
  bool SkipsThread = Thread != Mode::Active && Effect.IsPerThread &&
                     !(Effect.IsStrict && SeesHidden);
  for (auto [Assignment, Value] : zip_equal(Effect.Writes, Values)) {
    GCNLaneTermRef Var = Assignment.first;
    if (SkipsThread) {
      if (Var->isVectorVariable()) {
        if (Thread == Mode::Waiting || Var->Kind == Term::After)
          continue;
        Value = Terms.get(Term::Undefined);
      } else if (Effect.NeedsThread && !Effect.Tag) {
        Value = Terms.get(Term::Unknown, Effect.Opcode);
      }
    }
    Writes[Var] = {Value, static_cast<unsigned>(Calls.size())};
  }
}

ArrayRef<GCNLaneEffect> Checker::getEffects(const Side &S,
                                            unsigned Segment) const {
  unsigned Index = Threads.Segments[Segment].Index;
  return ArrayRef(S.Blocks[Threads.Segments[Segment].Block].Effects)
      .drop_while([&](const GCNLaneEffect &E) { return E.Segment < Index; })
      .take_while([&](const GCNLaneEffect &E) { return E.Segment == Index; });
}

/// Run \p Segment, unless that has been done and there is no \p Visit. Call
/// that with each instruction that has a tag, and the state above it.
const Run &Checker::getRun(Side &S, unsigned Segment, Mode Thread,
                           Visitor Visit) {
  if (auto It = S.Runs.find({Segment, Thread}); It != S.Runs.end() && !Visit)
    return It->second;

  const GCNLaneRecord::Block &Block = S.Blocks[Threads.Segments[Segment].Block];
  Run R{State(Thread, SeesHidden), std::nullopt, TermMap()};
  State &Now = R.AtEnd;
  for (const GCNLaneEffect &Effect : getEffects(S, Segment)) {
    if (Effect.Tag && Visit)
      Visit(Effect, Now);
    if (Thread == Mode::Active || !Effect.NeedsThread)
      for (auto [Result, Formula] : Effect.Formulas)
        R.Formulas[Result] = Now.evaluate(Formula, Terms);
    Now.apply(Effect, Terms);
    if (Effect.Opcode == TargetOpcode::INLINEASM_BR)
      R.AtAsmBranch.emplace(Now).apply(Block.Exit, Terms);
  }
  if (Threads.Segments[Segment].Index + 1 == Block.NumSegments)
    Now.apply(Block.Exit, Terms);
  return S.Runs.try_emplace({Segment, Thread}, std::move(R)).first->second;
}

/// Return the reads of \p Thread that their own segments do not prove.
std::vector<Read> Checker::collectReads(Mode Thread) {
  auto Matters = [&](const GCNLaneEffect &Effect) {
    return Thread == Mode::Active || Effect.ReadsOtherThreads ||
           Effect.IsStrict;
  };
  std::vector<Read> Reads;
  for (unsigned Segment : seq<unsigned>(Threads.Segments.size())) {
    if (none_of(getEffects(Before, Segment), Matters))
      continue;
    DenseMap<unsigned, SmallVector<GCNLaneEffect::Read, 0>> Expected;
    auto Expect = [&](const GCNLaneEffect &Effect, const State &Now) {
      if (Matters(Effect))
        for (GCNLaneEffect::Read &Old : Expected[Effect.Tag] = Effect.Reads)
          for (GCNLaneTermRef &Half : Old.Halves)
            Half = Now.evaluate(Half, Terms);
    };
    auto Compare = [&](const GCNLaneEffect &Effect, const State &Now) {
      for (const GCNLaneEffect::Read &Old : Expected[Effect.Tag]) {
        Report.NumReads += Thread == Mode::Active;
        const auto *New =
            find_if(Effect.Reads, [&](const GCNLaneEffect::Read &R) {
              return R.OpNo == Old.OpNo;
            });
        for (auto [Half, Value] : enumerate(Old.Halves)) {
          GCNLaneTermRef Found =
              New != Effect.Reads.end() && Half < New->Halves.size()
                  ? Now.evaluate(New->Halves[Half], Terms)
                  : Terms.get(Term::Undefined);
          if (Found != Value)
            Reads.push_back({Effect.MI, Old.OpNo, static_cast<unsigned>(Half),
                             Segment, Value, Found});
        }
      }
    };
    getRun(Before, Segment, Thread, Expect);
    getRun(After, Segment, Thread, Compare);
  }
  return Reads;
}

/// Above its segment, a result can only be matched by recomputing it.
GCNLaneTermRef Checker::leaveSegment(Side &S, const Goal &G, GCNLaneTermRef T,
                                     bool Recompute) {
  const TermMap &Formulas = getRun(S, G).Formulas;
  for (unsigned Round = 0;; ++Round) {
    GCNLaneTermRef Next =
        Terms.rewrite(T, [&](GCNLaneTermRef Sub) -> GCNLaneTermRef {
          if (Sub->Kind != Term::Result && Sub->Kind != Term::Changed)
            return nullptr;
          GCNLaneTermRef Formula = Formulas.lookup(Sub);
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
  // This is the load that AMDGPUPreloadKernArgProlog puts before the kernel.
  int64_t Offset = MF.getSubtarget<GCNSubtarget>().getExplicitKernelArgOffset();
  return Terms.get(Term::Memory, 0, Half,
                   Offset + 4 * static_cast<int64_t>(Dword), Address);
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

/// Demand \p G of each way into its node.
bool Checker::passUp(Goal G) {
  // A value from above this segment needs none of its results. One can stand in
  // for an undefined operand, and would make the term grow around a loop.
  G.Found =
      leaveSegment(After, G, G.Found,
                   !G.Expected->isVariable() ||
                       (AllowsBorrowing && G.Found->Depth <= MaxDepth / 2));
  G.Expected = leaveSegment(Before, G, G.Expected, /*Recompute=*/true);
  if (std::max(G.Expected->Depth, G.Found->Depth) > MaxDepth)
    return false;

  const GCNLaneThreads::Node &Node = Threads.Nodes[G.Node];
  if (Node.Segment == 0)
    Worklist.push_back(
        {G.Node, G.Thread, atEntry(G.Expected), atEntry(G.Found), G.IsOperand});
  const GCNLaneThreads::Segment &Segment = Threads.Segments[Node.Segment];
  bool IsAsmTarget =
      !Segment.Index &&
      MF.getBlockNumbered(Segment.Block)->isInlineAsmBrIndirectTarget();
  for (auto [From, IsHidden] : Node.Preds) {
    if (IsHidden && !SeesHidden)
      continue;
    Goal Above = G;
    Above.Node = From;
    Above.Thread = Threads.Nodes[From].IsActive
                       ? Mode::Active
                       : std::max(G.Thread, Mode::Waiting);
    auto Evaluate = [&](Side &S, GCNLaneTermRef T) {
      const Run &R = getRun(S, Above);
      return (IsAsmTarget && R.AtAsmBranch ? *R.AtAsmBranch : R.AtEnd)
          .evaluate(T, Terms);
    };
    Above.Expected = Evaluate(Before, G.Expected);
    Above.Found = Evaluate(After, G.Found);
    Worklist.push_back(Above);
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
    else if (GCNLaneTermRef Formula =
                 getRun(Before, G).Formulas.lookup(G.Expected))
      G.Expected = Formula;
    else if (GCNLaneTermRef Formula = getRun(After, G).Formulas.lookup(G.Found))
      G.Found = Formula;
    else
      break;
  }

  if (!Seen.insert({G.Node, G.Thread, G.Expected, G.Found}).second)
    return true;
  if (isOpen(G.Expected) || isOpen(G.Found))
    return passUp(G);
  if (!G.Expected->hasSameHead(*G.Found))
    return false;
  for (auto [A, B] : reverse(zip_equal(G.Expected->Args, G.Found->Args)))
    Worklist.push_back({G.Node, G.Thread, A, B, true});
  return true;
}

/// Prove \p Reads from the \p Start of their segments on. Return false if any
/// fails, in which case the report says for \p Whom.
bool Checker::prove(ArrayRef<Read> Reads, StartNode Start, StringRef Whom) {
  Seen.clear();
  const SIInstrInfo &TII = *MF.getSubtarget<GCNSubtarget>().getInstrInfo();
  const Read *Wrong = nullptr;
  for (const Read &R : Reads) {
    // The halves of an operand are adjacent. Report it once.
    if (Report.isFull() ||
        (Wrong && Wrong->MI == R.MI && Wrong->OpNo == R.OpNo))
      continue;
    unsigned Node = Threads.Segments[R.Segment].*Start;
    Goal Initial{Node,
                 Threads.Nodes[Node].IsActive ? Mode::Active : Mode::Bystander,
                 R.Expected, R.Found};
    Worklist.assign(1, Initial);
    while (!Worklist.empty()) {
      Goal G = Worklist.pop_back_val();
      if (reduce(G))
        continue;
      // Try again in the slower way, which few functions need.
      if (!std::exchange(AllowsBorrowing, true)) {
        Seen.clear();
        Worklist.assign(1, Initial);
        continue;
      }
      std::string Problem;
      raw_string_ostream(Problem)
          << "operand " << R.OpNo << ", lane " << R.Half / 2 << Whom
          << (G.IsOperand ? ": computed from a wrong operand" : "")
          << ": expected " << G.Expected->print(TII) << ", found "
          << G.Found->print(TII);
      Report.add(*R.MI, Problem);
      Wrong = &R;
      break;
    }
  }
  return !Wrong;
}

void Checker::run(bool IsEarly) {
  using Segment = GCNLaneThreads::Segment;
  constexpr StringRef Waited = ", in a thread that was inactive on the way";
  std::vector<Read> Reads = collectReads(Mode::Active);
  bool ChangesExec = any_of(Threads.Segments, std::mem_fn(&Segment::Index));
  if (!prove(Reads, &Segment::Wave, "") || !ChangesExec ||
      !Threads.IsComplete || !prove(Reads, &Segment::Active, Waited))
    return;

  SeesHidden = true;
  for (Side *S : {&Before, &After})
    for (unsigned Id : seq<unsigned>(Threads.Segments.size()))
      S->Runs.erase({Id, Mode::Waiting});
  Report.Warns = !IsEarly;
  if (!Threads.HidesThreads || prove(Reads, &Segment::Active, Waited))
    prove(collectReads(Mode::Bystander), &Segment::Inactive,
          ", in a thread that is inactive here");
}

GCNLaneReport llvm::checkLanes(GCNLaneRecord &Record, const MachineFunction &MF,
                               bool IsEarly) {
  GCNLaneReport Report;
  std::vector<GCNLaneRecord::Block> Result = Record.describeResult(MF);
  if (checkLaneRules(MF, Record.Blocks, Result, /*MayReorder=*/IsEarly, Report))
    Checker(MF, Record, Result, Report).run(IsEarly);
  return Report;
}
