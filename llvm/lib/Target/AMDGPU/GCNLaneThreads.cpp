//===----------------------------------------------------------------------===//
//
// Part of the LLVM Project, under the Apache License v2.0 with LLVM Exceptions.
// See https://llvm.org/LICENSE.txt for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "GCNLaneThreads.h"
#include "GCNSubtarget.h"
#include "MCTargetDesc/AMDGPUMCTargetDesc.h"
#include "llvm/ADT/DepthFirstIterator.h"
#include "llvm/ADT/StringSwitch.h"
#include <map>
#include <set>

using namespace llvm;

/// This only bounds time. In structured control flow, the number grows with the
/// square of the depth of nesting.
static constexpr unsigned MaxNodesPerSegment = 1024;

namespace {

/// A register and a subregister index.
using Mask = std::pair<unsigned, unsigned>;
/// The thread's bit in some masks.
using Facts = std::map<Mask, bool>;
using Outcomes = std::set<Facts>;

/// A bit that an instruction reads. With neither member, it can be anything.
struct Source {
  std::optional<Mask> Reg;
  std::optional<bool> Constant;
};

/// How an instruction computes the thread's bit.
struct Logic {
  /// The result for A and B is at bit 2 * A + B.
  enum TableTy : uint8_t {
    First = 0b1100,
    And = 0b1000,
    AndNot = 0b0100,
    NotAnd = 0b0010,
    Or = 0b1110,
    Xor = 0b0110,
  };
  TableTy Table;
  Source A, B;
  /// Only EXEC gets the result, and the explicit def gets A.
  bool SavesA = false;
};

class GraphBuilder {
  using Range = iterator_range<MachineBasicBlock::const_instr_iterator>;

  const MachineFunction &MF;
  const MachineRegisterInfo &MRI;
  const SIInstrInfo &TII;
  const SIRegisterInfo &TRI;
  const Mask Exec;
  GCNLaneThreads &Graph;

  std::vector<Range> Instructions;
  DenseMap<const MachineBasicBlock *, unsigned> LastSegments;
  std::map<std::pair<unsigned, Facts>, unsigned> NodeIds;
  SmallVector<std::pair<unsigned, const Facts *>> Worklist;

  Mask getMask(const MachineOperand &MO) const;
  Source getSource(const MachineOperand &MO) const;
  std::optional<Logic> getLogic(const MachineInstr &MI) const;
  void undo(const MachineInstr &MI, Facts Known, Outcomes &Out) const;
  bool isHidden(unsigned Segment, bool Stops) const;
  SmallVector<unsigned, 2> getPreds(unsigned Segment, bool IsActive) const;
  unsigned getNode(unsigned Segment, const Facts &Known);
  void addEdges(unsigned Node, const Facts &Known);
  void removeImpossibleEdges();

public:
  GraphBuilder(const MachineFunction &MF, GCNLaneThreads &Graph)
      : MF(MF), MRI(MF.getRegInfo()),
        TII(*MF.getSubtarget<GCNSubtarget>().getInstrInfo()),
        TRI(TII.getRegisterInfo()), Exec(TRI.getExec().id(), 0), Graph(Graph) {}

  void run();
};

} // end anonymous namespace

bool GCNLaneThreads::writesExec(const MachineInstr &MI) {
  // The copy of EXEC before a branch has an implicit def that is not real.
  return !MI.isBundle() && any_of(MI.all_defs(), [&](const MachineOperand &MO) {
    return !(MI.isCopy() && MO.isImplicit()) &&
           is_contained({AMDGPU::EXEC, AMDGPU::EXEC_LO, AMDGPU::EXEC_HI},
                        MO.getReg());
  });
}

bool GCNLaneThreads::endsSegment(const MachineInstr &MI) {
  return writesExec(MI) && !MI.isMetaInstruction() &&
         !is_contained({AMDGPU::ENTER_STRICT_WWM, AMDGPU::EXIT_STRICT_WWM,
                        AMDGPU::ENTER_STRICT_WQM, AMDGPU::EXIT_STRICT_WQM},
                       MI.getOpcode());
}

Mask GraphBuilder::getMask(const MachineOperand &MO) const {
  return MO.getReg() == AMDGPU::EXEC ? Exec
                                     : Mask(MO.getReg().id(), MO.getSubReg());
}

Source GraphBuilder::getSource(const MachineOperand &MO) const {
  if (MO.isImm() && (MO.getImm() == 0 || MO.getImm() == -1))
    return {std::nullopt, MO.getImm() != 0};
  if (!MO.isReg() || MO.isUndef())
    return {};
  // The empty mask that a loop starts with may come from far above.
  if (MO.getReg().isVirtual() && !MO.getSubReg())
    if (const MachineInstr *Def = MRI.getUniqueVRegDef(MO.getReg());
        Def && Def->isMoveImmediate() && Def->getOperand(1).isImm())
      return getSource(Def->getOperand(1));
  return {getMask(MO), std::nullopt};
}

std::optional<Logic> GraphBuilder::getLogic(const MachineInstr &MI) const {
  Source Active{Exec, std::nullopt};
  if (SIInstrInfo::isKillTerminator(MI.getOpcode()) ||
      MI.getOpcode() == AMDGPU::SI_DEMOTE_I1)
    return Logic{Logic::And, Active, {}};
  if (SIInstrInfo::isVALU(MI, /*AllowLDSDMA=*/false)) {
    if (GCNLaneThreads::writesExec(MI) ||
        TII.getNamedOperand(MI, AMDGPU::OpName::sdst))
      return Logic{Logic::And, Active, {}};
    return std::nullopt;
  }

  StringRef Name = TII.getName(MI.getOpcode());
  Name.consume_back("_term");
  Name.consume_back("_IMM_PSEUDO");
  StringRef Width = TII.getSubtarget().isWave32() ? "_B32" : "_B64";
  if (!MI.isCopy() && !Name.consume_back(Width))
    return std::nullopt;
  bool Saves = Name.consume_back("_SAVEEXEC");
  bool ReadsExec = Saves || Name.consume_back("_WREXEC");
  auto Table = StringSwitch<std::optional<Logic::TableTy>>(Name)
                   .Cases({"COPY", "S_MOV"}, Logic::First)
                   .Case("S_AND", Logic::And)
                   .Case("S_ANDN2", ReadsExec ? Logic::NotAnd : Logic::AndNot)
                   .Case("S_OR", Logic::Or)
                   .Case("S_XOR", Logic::Xor)
                   .Default(std::nullopt);
  if (!Table)
    return std::nullopt;

  // An AND applies a condition. Following that would only multiply the nodes.
  auto Get = [&](unsigned OpNo) {
    const MachineOperand &MO = MI.getOperand(OpNo);
    auto SavesExec = [&](const MachineInstr &Def) {
      return Def.readsRegister(AMDGPU::EXEC, &TRI) &&
             (Def.isCopy() || GCNLaneThreads::writesExec(Def));
    };
    bool IsCondition = *Table == Logic::And && MO.isReg() &&
                       getMask(MO) != Exec &&
                       none_of(MRI.def_instructions(MO.getReg()), SavesExec);
    return IsCondition ? Source() : getSource(MO);
  };
  if (ReadsExec)
    return Logic{*Table, Active, Get(1), Saves};
  return Logic{*Table, Get(1), *Table == Logic::First ? Source() : Get(2)};
}

/// Add to \p Known that \p S is \p Bit. Return false if it cannot be.
static bool assume(Facts &Known, const Source &S, bool Bit) {
  if (S.Reg)
    return Known.try_emplace(*S.Reg, Bit).first->second == Bit;
  return S.Constant.value_or(Bit) == Bit;
}

/// Add each case in which \p Known holds below \p MI, as the facts above it.
void GraphBuilder::undo(const MachineInstr &MI, Facts Known,
                        Outcomes &Out) const {
  SmallVector<std::pair<const MachineOperand *, bool>, 2> Results;
  for (const MachineOperand &Def : MI.all_defs()) {
    if (TRI.regsOverlap(Def.getReg(), AMDGPU::EXEC) &&
        !GCNLaneThreads::endsSegment(MI))
      continue;
    for (auto [M, Bit] : make_early_inc_range(Known)) {
      if (!TRI.regsOverlap(M.first, Def.getReg()) ||
          (TRI.getSubRegIndexLaneMask(M.second) &
           TRI.getSubRegIndexLaneMask(Def.getSubReg()))
              .none())
        continue;
      if (M == getMask(Def))
        Results.emplace_back(&Def, Bit);
      Known.erase(M);
    }
  }
  std::optional<Logic> L = Results.empty() ? std::nullopt : getLogic(MI);
  if (!L) {
    Out.insert(std::move(Known));
    return;
  }

  auto Yields = [&](bool A, bool B) {
    return all_of(Results, [&](auto Result) {
      bool IsSaved = L->SavesA && !Result.first->isImplicit();
      return Result.second == (IsSaved ? A : (L->Table >> (2 * A + B)) & 1);
    });
  };
  for (bool A : {false, true}) {
    Facts Above = Known;
    bool IfClear = Yields(A, false), IfSet = Yields(A, true);
    // That a thread has not left a loop tells nothing of use, and such facts
    // about nested loops would combine in all ways.
    bool NeedsB = IfClear != IfSet && !(L->Table == Logic::AndNot && IfClear);
    if ((IfClear || IfSet) && assume(Above, L->A, A) &&
        (!NeedsB || assume(Above, L->B, IfSet)))
      Out.insert(std::move(Above));
  }
}

/// Return true if the allocator cannot know that the end of \p Segment stops a
/// thread, or that it starts one.
bool GraphBuilder::isHidden(unsigned Segment, bool Stops) const {
  const MachineInstr &Write = *std::prev(Instructions[Segment].end());
  const MachineBasicBlock &MBB = *Write.getParent();
  if (!getLogic(Write))
    return true;
  if (!Stops || (Write.isTerminator() && MBB.succ_size() > 1 &&
                 Segment + 1 == LastSegments.lookup(&MBB)))
    return false;
  // At the top of a block, it can stay clear of the write.
  return MF.getFunction().getCallingConv() == CallingConv::AMDGPU_PS ||
         any_of(make_range(MBB.instr_begin(), Write.getIterator()),
                [&](const MachineInstr &MI) {
                  return MI.readsRegister(AMDGPU::EXEC, &TRI);
                });
}

/// Return true if the wave goes from \p From to \p To only if EXEC is empty.
static bool needsEmptyExec(const MachineBasicBlock &From,
                           const MachineBasicBlock &To) {
  auto Branch = find_if(From.terminators(),
                        [](const MachineInstr &MI) { return MI.isBranch(); });
  if (Branch == From.end() || From.succ_size() != 2)
    return false;
  switch (Branch->getOpcode()) {
  case AMDGPU::S_CBRANCH_EXECZ:
    return Branch->getOperand(0).getMBB() == &To;
  case AMDGPU::S_CBRANCH_EXECNZ:
    return Branch->getOperand(0).getMBB() != &To;
  default:
    return false;
  }
}

/// Return the segments that lead to \p Segment, with the thread active or not.
SmallVector<unsigned, 2> GraphBuilder::getPreds(unsigned Segment,
                                                bool IsActive) const {
  if (Graph.Segments[Segment].Index)
    return {Segment - 1};
  SmallVector<unsigned, 2> Preds;
  const MachineBasicBlock &MBB =
      *MF.getBlockNumbered(Graph.Segments[Segment].Block);
  for (const MachineBasicBlock *Pred : MBB.predecessors())
    if (LastSegments.contains(Pred) &&
        !(IsActive && needsEmptyExec(*Pred, MBB)))
      Preds.push_back(LastSegments.lookup(Pred));
  return Preds;
}

unsigned GraphBuilder::getNode(unsigned Segment, const Facts &Known) {
  auto [It, IsNew] = NodeIds.try_emplace({Segment, Known}, Graph.Nodes.size());
  if (IsNew) {
    Graph.Nodes.push_back({Segment, Known.at(Exec), {}});
    Worklist.emplace_back(It->second, &It->first.second);
  }
  return It->second;
}

void GraphBuilder::addEdges(unsigned Node, const Facts &Known) {
  bool IsActive = Graph.Nodes[Node].IsActive;
  for (unsigned Pred : getPreds(Graph.Nodes[Node].Segment, IsActive)) {
    Outcomes Cases = {Known};
    for (const MachineInstr &MI : reverse(Instructions[Pred]))
      for (const Facts &Below : std::exchange(Cases, {}))
        undo(MI, Below, Cases);

    for (const Facts &Case : Cases) {
      for (bool WasActive : {false, true}) {
        Facts Above = Case;
        if (!assume(Above, {Exec, std::nullopt}, WasActive))
          continue;
        bool IsHidden = WasActive != IsActive && isHidden(Pred, WasActive);
        unsigned From = getNode(Pred, Above);
        Graph.Nodes[Node].Preds.push_back({From, IsHidden});
        Graph.HidesThreads |= IsHidden;
      }
    }
  }
}

/// Facts may turn out to contradict each other only far above. A thread can be
/// in a node only if there is a way to it from the entry.
void GraphBuilder::removeImpossibleEdges() {
  std::vector<SmallVector<unsigned, 2>> Succs(Graph.Nodes.size());
  SetVector<unsigned> Possible;
  for (auto [Id, Node] : enumerate(Graph.Nodes)) {
    for (GCNLaneThreads::Edge E : Node.Preds)
      Succs[E.From].push_back(Id);
    if (Node.Segment == 0)
      Possible.insert(Id);
  }
  for (unsigned I = 0; I != Possible.size(); ++I)
    Possible.insert_range(Succs[Possible[I]]);
  for (GCNLaneThreads::Node &Node : Graph.Nodes)
    erase_if(Node.Preds, [&](GCNLaneThreads::Edge E) {
      return !Possible.contains(E.From);
    });
}

void GraphBuilder::run() {
  for (const MachineBasicBlock *MBB : depth_first(&MF)) {
    MachineBasicBlock::const_instr_iterator Begin = MBB->instr_begin();
    unsigned Index = 0;
    auto EndSegment = [&](MachineBasicBlock::const_instr_iterator End) {
      LastSegments[MBB] = Instructions.size();
      Instructions.emplace_back(std::exchange(Begin, End), End);
      Graph.Segments.push_back({MBB->getNumber(), Index++, 0, 0, 0});
    };
    for (const MachineInstr &MI : MBB->instrs()) {
      if (GCNLaneThreads::endsSegment(MI))
        EndSegment(std::next(MI.getIterator()));
      else
        Graph.HidesThreads |= GCNLaneThreads::writesExec(MI);
    }
    EndSegment(MBB->instr_end());
  }

  // The nodes of the wave have the numbers of their segments.
  for (unsigned Segment : seq<unsigned>(Instructions.size())) {
    Graph.Segments[Segment].Wave = Segment;
    Graph.Nodes.push_back({Segment, /*IsActive=*/true, {}});
    for (unsigned Pred : getPreds(Segment, /*IsActive=*/false))
      Graph.Nodes.back().Preds.push_back({Pred, /*IsHidden=*/false});
  }
  for (auto [Id, Segment] : enumerate(Graph.Segments)) {
    Segment.Active = getNode(Id, {{Exec, true}});
    Segment.Inactive = getNode(Id, {{Exec, false}});
  }
  while (!Worklist.empty() && Graph.IsComplete) {
    auto [Node, Known] = Worklist.pop_back_val();
    addEdges(Node, *Known);
    Graph.IsComplete =
        Graph.Nodes.size() <= MaxNodesPerSegment * Graph.Segments.size();
  }
  removeImpossibleEdges();
}

GCNLaneThreads::GCNLaneThreads(const MachineFunction &MF) {
  GraphBuilder(MF, *this).run();
}
