//===----------------------------------------------------------------------===//
//
// Part of the LLVM Project, under the Apache License v2.0 with LLVM Exceptions.
// See https://llvm.org/LICENSE.txt for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "GCNLaneChecker.h"
#include "GCNLaneRecord.h"
#include "GCNSubtarget.h"
#include "MCTargetDesc/AMDGPUMCTargetDesc.h"
#include "SIInstrInfo.h"
#include "llvm/ADT/PostOrderIterator.h"
#include "llvm/ADT/SmallVectorExtras.h"

using namespace llvm;

using Term = GCNLaneTerm;
using TermPair = std::pair<GCNLaneTermRef, GCNLaneTermRef>;

/// A goal with a deeper term is left unchecked, which keeps their number
/// finite.
static constexpr unsigned MaxDepth = 8;

namespace {

/// A goal remembers the reads that depend on it as a node of a graph. Nodes are
/// never changed, as a goal can be shared by several paths.
using NodeId = unsigned;
constexpr NodeId NoNode = ~0U;

struct Goal {
  /// Null once the goal has been replaced.
  GCNLaneTermRef Expected;
  GCNLaneTermRef Found;
  NodeId Node;
};

/// One half of one register operand.
struct Read {
  const MachineInstr *MI;
  unsigned OpNo;
  unsigned Half;
  NodeId Node;
};

/// An instruction of either function, or the same one in both.
struct Step {
  const GCNLaneEffect *Before;
  const GCNLaneEffect *After;
};

struct BlockState {
  /// In reverse order.
  std::vector<Step> Steps;
  bool Visited = false;
  /// The goals that have reached the end of the block, and the new ones.
  DenseMap<TermPair, NodeId> Seen;
  std::vector<Goal> Pending;
};

class Checker {
  const MachineFunction &MF;
  const SIInstrInfo &TII;
  GCNLaneRecord &Record;
  GCNLaneTermPool &Terms;
  std::vector<GCNLaneRecord::Block> Allocated;
  std::vector<BlockState> Blocks;
  GCNLaneReport Report;

  /// The edges of the graph, from a node to one that depends on it.
  std::vector<std::pair<NodeId, NodeId>> Edges;
  NodeId NumNodes = 0;
  std::vector<Read> Reads;
  std::vector<Goal> Refuted;
  std::vector<NodeId> Unchecked;
  /// The goals that have turned into goals for their operands.
  std::vector<NodeId> Computed;

  /// The goals at the current point, by their terms and by their variables.
  std::vector<Goal> Goals;
  DenseMap<TermPair, unsigned> GoalIndex;
  DenseMap<GCNLaneTermRef, SmallVector<unsigned, 2>> Mentions;

  NodeId addNode(NodeId Dependent = NoNode);
  void addMentions(GCNLaneTermRef T, unsigned Index);
  void insertGoal(const Goal &G);
  void addGoal(GCNLaneTermRef Expected, GCNLaneTermRef Found, NodeId Node);
  GCNLaneTermRef leaveInstruction(GCNLaneTermRef T, Term::KindTy Side);
  SmallVector<GCNLaneTermRef> getVariables() const;
  void substitute(ArrayRef<TermPair> Writes);

  bool alignBlock(unsigned Number);
  void checkPrologue(unsigned Number);
  void undo(const Step &S);
  void addReads(const Step &S);
  void reachEntry();
  void visit(const MachineBasicBlock &MBB);
  std::vector<int> flood(ArrayRef<NodeId> Roots) const;
  void reportError(const MachineInstr &MI, const Twine &Problem);
  void summarize();

public:
  Checker(GCNLaneRecord &Record, const MachineFunction &MF)
      : MF(MF), TII(*MF.getSubtarget<GCNSubtarget>().getInstrInfo()),
        Record(Record), Terms(Record.Terms),
        Allocated(Record.describeAllocated(MF)), Blocks(Allocated.size()) {}

  GCNLaneReport run();
};

} // end anonymous namespace

NodeId Checker::addNode(NodeId Dependent) {
  if (Dependent != NoNode)
    Edges.emplace_back(NumNodes, Dependent);
  return NumNodes++;
}

void Checker::addMentions(GCNLaneTermRef T, unsigned Index) {
  if (T->isVariable())
    Mentions[T].push_back(Index);
  else if (T->Kind != Term::Unmatched)
    for (GCNLaneTermRef Arg : T->Args)
      addMentions(Arg, Index);
}

void Checker::insertGoal(const Goal &G) {
  auto [It, IsNew] = GoalIndex.try_emplace({G.Expected, G.Found}, Goals.size());
  if (!IsNew) {
    NodeId &Node = Goals[It->second].Node;
    Node = addNode(Node);
    Edges.emplace_back(Node, G.Node);
    return;
  }
  addMentions(G.Expected, Goals.size());
  addMentions(G.Found, Goals.size());
  Goals.push_back(G);
}

/// Return true if earlier instructions decide what kind of value \p T is.
static bool isOpen(GCNLaneTermRef T) {
  return T->isVariable() || (T->Kind == Term::ReadThread && isOpen(T->Args[0]));
}

/// Above an instruction, its result can only be matched by recomputing it.
GCNLaneTermRef Checker::leaveInstruction(GCNLaneTermRef T, Term::KindTy Side) {
  return Terms.rewrite(T, [&](GCNLaneTermRef Sub) -> GCNLaneTermRef {
    if (Sub->Kind != Term::Result)
      return nullptr;
    return Sub->Args.empty() ? Terms.get(Term::Unmatched, Side, 0, 0, Sub)
                             : Sub->Args[0];
  });
}

void Checker::addGoal(GCNLaneTermRef Expected, GCNLaneTermRef Found,
                      NodeId Node) {
  // Only the first of two equal results carries the formula.
  if (Expected->Kind == Term::Result && Found->Kind == Term::Result &&
      Expected->Id == Found->Id && Expected->Extra == Found->Extra &&
      Expected->Half == Found->Half)
    return;
  Expected = leaveInstruction(Expected, Term::Before);
  Found = leaveInstruction(Found, Term::After);

  if (Expected == Found || Expected->Kind == Term::Undefined)
    return;
  if (std::max(Expected->Depth, Found->Depth) > MaxDepth ||
      (Found->Kind == Term::Unknown && !isOpen(Expected))) {
    Unchecked.push_back(Node);
  } else if (isOpen(Expected) || isOpen(Found)) {
    insertGoal({Expected, Found, Node});
  } else if (Expected->hasSameHead(*Found)) {
    NodeId Operands = Computed.emplace_back(addNode(Node));
    for (auto [A, B] : zip_equal(Expected->Args, Found->Args))
      addGoal(A, B, Operands);
  } else {
    Refuted.push_back({Expected, Found, Node});
  }
}

void Checker::substitute(ArrayRef<TermPair> Writes) {
  SmallVector<Goal, 8> Affected;
  for (const TermPair &Write : Writes) {
    auto It = Mentions.find(Write.first);
    if (It == Mentions.end())
      continue;
    for (unsigned Index : It->second) {
      Goal &G = Goals[Index];
      if (!G.Expected)
        continue;
      Affected.push_back(G);
      GoalIndex.erase({G.Expected, G.Found});
      G.Expected = nullptr;
    }
    Mentions.erase(It);
  }
  if (Affected.empty())
    return;

  SmallDenseMap<GCNLaneTermRef, GCNLaneTermRef, 16> Values;
  for (auto [Variable, Value] : Writes)
    Values[Variable] = Value;
  auto Lookup = [&](GCNLaneTermRef T) { return Values.lookup(T); };
  for (const Goal &G : Affected)
    addGoal(Terms.rewrite(G.Expected, Lookup), Terms.rewrite(G.Found, Lookup),
            G.Node);
}

/// Merge the two versions of a block. Between the instructions that they share
/// any order will do, as they have no variable in common.
bool Checker::alignBlock(unsigned Number) {
  const GCNLaneRecord::Block &Old = Record.Blocks[Number];
  if (Old.Successors != Allocated[Number].Successors)
    return false;

  std::vector<Step> &Steps = Blocks[Number].Steps;
  auto Before = Old.Effects.rbegin(), End = Old.Effects.rend();
  for (const GCNLaneEffect &After : reverse(Allocated[Number].Effects)) {
    if (!After.Tag) {
      Steps.push_back({nullptr, &After});
      continue;
    }
    for (; Before != End && Before->Tag != After.Tag; ++Before)
      Steps.push_back({&*Before, nullptr});
    if (Before == End)
      return false;
    Steps.push_back({&*Before++, &After});
  }
  for (; Before != End; ++Before)
    Steps.push_back({&*Before, nullptr});
  return true;
}

/// Terms do not tell the threads of a wave apart. What the allocator can get
/// wrong about them is to put vector code above the start of a join block,
/// where only the threads from one predecessor are active.
void Checker::checkPrologue(unsigned Number) {
  ArrayRef<GCNLaneEffect> Old = Record.Blocks[Number].Effects;
  if (Old.empty() || !Old.front().RestoresExec)
    return;

  const SIRegisterInfo &TRI = TII.getRegisterInfo();
  bool IsWholeWave = false;
  for (const GCNLaneEffect &Effect : Allocated[Number].Effects) {
    if (Effect.Tag)
      return;
    const MachineInstr &MI = *Effect.MI;
    if (MI.modifiesRegister(AMDGPU::EXEC, &TRI))
      IsWholeWave = !IsWholeWave;
    if (IsWholeWave || MI.isMetaInstruction() || TII.isSGPRSpill(MI) ||
        SIInstrInfo::isWWMRegSpillOpcode(MI.getOpcode()) ||
        MI.getOpcode() == AMDGPU::WWM_COPY)
      continue;
    if (any_of(MI.explicit_operands(), [&](const MachineOperand &MO) {
          return MO.isReg() && MO.getReg() &&
                 TRI.isVectorRegister(MF.getRegInfo(), MO.getReg());
        }))
      reportError(MI, "it runs before EXEC is restored");
  }
}

/// Move the goals from below \p S to above it.
void Checker::undo(const Step &S) {
  SmallVector<TermPair, 16> Writes;
  for (const GCNLaneEffect *Effect : {S.Before, S.After}) {
    if (!Effect)
      continue;
    if (Effect->RegMask) {
      Term::KindTy Side = Effect == S.Before ? Term::Before : Term::After;
      for (GCNLaneTermRef Var : getVariables()) {
        Register Reg = Lo_32(Var->Id);
        if (Var->Kind == Side && !Var->isSlot() && Reg.isPhysical() &&
            MachineOperand::clobbersPhysReg(Effect->RegMask, Reg))
          Writes.emplace_back(Var,
                              Terms.get(Term::Result, Effect->getResultId(),
                                        Var->Half, -int64_t(Reg.id())));
      }
    }
    append_range(Writes, Effect->Writes);
  }
  substitute(Writes);
}

void Checker::addReads(const Step &S) {
  for (const GCNLaneEffect::Read &Old : S.Before->Reads) {
    const auto *New =
        find_if(S.After->Reads, [&](const GCNLaneEffect::Read &R) {
          return R.OpNo == Old.OpNo;
        });
    for (auto [Half, Expected] : enumerate(Old.Halves)) {
      NodeId Node = addNode();
      Reads.push_back(
          {S.After->MI, Old.OpNo, static_cast<unsigned>(Half), Node});
      if (New == S.After->Reads.end())
        Unchecked.push_back(Node);
      else
        addGoal(Expected,
                Half < New->Halves.size() ? New->Halves[Half]
                                          : Terms.get(Term::Undefined),
                Node);
    }
  }
}

/// Return the variables of all goals, in an order that does not depend on their
/// addresses.
SmallVector<GCNLaneTermRef> Checker::getVariables() const {
  SmallVector<GCNLaneTermRef> Variables(Mentions.keys());
  sort(Variables, [](GCNLaneTermRef A, GCNLaneTermRef B) {
    return std::tie(A->Kind, A->Id, A->Half) <
           std::tie(B->Kind, B->Id, B->Half);
  });
  return Variables;
}

void Checker::reachEntry() {
  SmallVector<TermPair, 16> Writes;
  for (GCNLaneTermRef Var : getVariables()) {
    bool IsVirtual = !Var->isSlot() && Register(Lo_32(Var->Id)).isVirtual();
    Writes.emplace_back(Var, IsVirtual
                                 ? Terms.get(Term::Undefined)
                                 : Terms.get(Term::Entry, Var->Id, Var->Half));
  }
  substitute(Writes);
}

void Checker::visit(const MachineBasicBlock &MBB) {
  BlockState &Block = Blocks[MBB.getNumber()];
  Goals.clear();
  GoalIndex.clear();
  Mentions.clear();
  for (const Goal &G : std::exchange(Block.Pending, {}))
    insertGoal(G);

  for (const Step &S : Block.Steps) {
    undo(S);
    if (!Block.Visited && S.Before && S.After)
      addReads(S);
  }
  Block.Visited = true;

  for (const MachineBasicBlock *Pred : MBB.predecessors()) {
    BlockState &State = Blocks[Pred->getNumber()];
    for (const Goal &G : Goals) {
      if (!G.Expected)
        continue;
      auto [It, IsNew] = State.Seen.try_emplace({G.Expected, G.Found});
      if (IsNew) {
        It->second = addNode();
        State.Pending.push_back({G.Expected, G.Found, It->second});
      }
      Edges.emplace_back(It->second, G.Node);
    }
  }
  if (MBB.isEntryBlock())
    reachEntry();
}

/// For each node, return the index of the first root that it depends on, or -1.
/// The edges must be sorted.
std::vector<int> Checker::flood(ArrayRef<NodeId> Roots) const {
  std::vector<int> Cause(NumNodes, -1);
  for (auto [Index, Root] : enumerate(Roots)) {
    SmallVector<NodeId> Worklist = {Root};
    while (!Worklist.empty()) {
      NodeId Node = Worklist.pop_back_val();
      if (Cause[Node] != -1)
        continue;
      Cause[Node] = static_cast<int>(Index);
      for (auto It = lower_bound(Edges, std::pair(Node, 0U));
           It != Edges.end() && It->first == Node; ++It)
        Worklist.push_back(It->second);
    }
  }
  return Cause;
}

void Checker::reportError(const MachineInstr &MI, const Twine &Problem) {
  raw_string_ostream OS(Report.Errors.emplace_back());
  OS << "wrong lane in function '" << MF.getName() << "', "
     << printMBBReference(*MI.getParent()) << ": ";
  MI.print(OS, /*IsStandalone=*/false, /*SkipOpers=*/false,
           /*SkipDebugLoc=*/true, /*AddNewLine=*/false);
  OS << "\n  " << Problem;
}

void Checker::summarize() {
  if (!Refuted.empty() || !Unchecked.empty())
    sort(Edges);
  std::vector<int> Wrong =
      flood(map_to_vector(Refuted, [](const Goal &G) { return G.Node; }));
  erase_if(Computed, [&](NodeId Node) { return Wrong[Node] == -1; });
  std::vector<int> WrongOperand = flood(Computed);
  std::vector<int> Open = flood(Unchecked);

  // The halves of an operand are adjacent. Count it, and report it, once.
  bool IsCounted = false, IsReported = false;
  for (const Read &R : Reads) {
    if (R.Half == 0) {
      ++Report.NumReads;
      IsCounted = IsReported = false;
    }
    if (Open[R.Node] != -1 && !std::exchange(IsCounted, true))
      ++Report.NumUnchecked;
    if (Wrong[R.Node] == -1 || std::exchange(IsReported, true))
      continue;
    const Goal &G = Refuted[Wrong[R.Node]];
    std::string Problem;
    raw_string_ostream(Problem)
        << "operand " << R.OpNo << ", lane " << R.Half / 2
        << (WrongOperand[R.Node] != -1 ? ": computed from a wrong operand" : "")
        << ": expected " << G.Expected->print(TII) << ", found "
        << G.Found->print(TII);
    reportError(*R.MI, Problem);
  }
}

GCNLaneReport Checker::run() {
  bool IsAligned = Record.Blocks.size() == Allocated.size() &&
                   all_of(seq<unsigned>(Allocated.size()),
                          [&](unsigned Number) { return alignBlock(Number); });
  if (IsAligned) {
    SmallVector<const MachineBasicBlock *> Order;
    append_range(Order, post_order(&MF));
    for (const MachineBasicBlock *MBB : Order)
      checkPrologue(MBB->getNumber());
    for (bool Changed = true; std::exchange(Changed, false);) {
      for (const MachineBasicBlock *MBB : Order) {
        const BlockState &Block = Blocks[MBB->getNumber()];
        if (Block.Visited && Block.Pending.empty())
          continue;
        visit(*MBB);
        Changed = true;
      }
    }
    summarize();
  }

  // This covers unreachable blocks, and all of them if the code has moved.
  for (auto [Number, Block] : enumerate(Record.Blocks)) {
    if (IsAligned && Blocks[Number].Visited)
      continue;
    for (const GCNLaneEffect &Effect : Block.Effects) {
      Report.NumReads += Effect.Reads.size();
      Report.NumUnchecked += Effect.Reads.size();
    }
  }
  return std::move(Report);
}

GCNLaneReport llvm::checkLanes(GCNLaneRecord &Record,
                               const MachineFunction &MF) {
  return Checker(Record, MF).run();
}
