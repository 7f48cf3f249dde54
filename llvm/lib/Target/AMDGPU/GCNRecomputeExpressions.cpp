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
/// the function may use.
///
/// Tiled kernels keep dozens of addresses alive across their loops, each a few
/// operations on the thread id. The allocator can repeat one instruction whose
/// operands are still live. This pass repeats a whole expression, and keeps its
/// roots alive, which pays if several values share them.
///
/// Each value that is live where registers are short has a price per register
/// that it frees: that of recomputing it, or of spilling it if that is less.
/// The cheapest go first, until nothing is short. Spilling itself is left to
/// the allocator.
///
/// Vector registers come first, as their spills cost most and their expressions
/// may keep more SGPRs alive. Scalar expressions add no vector pressure.
///
/// The pressure is known only after the scheduler. But that finds no good order
/// for a region which values from other blocks have filled already. So an early
/// run takes just those, and just the vectors.
///
//===----------------------------------------------------------------------===//

#include "GCNRecomputeExpressions.h"
#include "GCNExpression.h"
#include "GCNMaskReaders.h"
#include "GCNRegExcess.h"
#include "GCNSubtarget.h"
#include "MCTargetDesc/AMDGPUMCTargetDesc.h"
#include "SIMachineFunctionInfo.h"
#include "llvm/ADT/SmallSet.h"
#include "llvm/ADT/Statistic.h"
#include "llvm/Analysis/OptimizationRemarkEmitter.h"
#include "llvm/CodeGen/LiveIntervals.h"
#include "llvm/CodeGen/LiveRangeEdit.h"
#include "llvm/CodeGen/MachineBlockFrequencyInfo.h"
#include "llvm/CodeGen/MachineBranchProbabilityInfo.h"
#include "llvm/CodeGen/MachineDominators.h"
#include "llvm/CodeGen/MachineFunctionPass.h"
#include "llvm/CodeGen/MachineLoopInfo.h"
#include "llvm/CodeGen/MachineOptimizationRemarkEmitter.h"
#include "llvm/CodeGen/TargetSchedule.h"
#include "llvm/InitializePasses.h"
#include <queue>

using namespace llvm;

#define DEBUG_TYPE "amdgpu-recompute-expressions"

STATISTIC(NumRecomputed, "Number of values recomputed at their uses");
STATISTIC(NumSteps, "Number of instructions inserted for them");

/// The scheduling model's latency for vector memory is that of the second
/// cache, about 320 cycles. A spill is found in the first, in about 128.
static constexpr double ScratchShare = 128.0 / 320;

namespace {

using StepSet = SmallSetVector<const MachineInstr *, 8>;

/// Reads that get their value from one place.
struct Site {
  MachineBasicBlock *MBB;
  MachineBasicBlock::iterator Pos;
  SmallVector<MachineOperand *, 4> Reads;
};

struct Plan {
  /// One for each site. If there is none, the value is to be spilled.
  SmallVector<GCNExpression, 2> Expressions;
  /// In cycles for each register that it frees.
  double Price = 0;
};

class GCNRecomputeExpressions : LiveRangeEdit::Delegate {
  MachineFunction &MF;
  MachineRegisterInfo &MRI;
  const SIInstrInfo &TII;
  const SIRegisterInfo &TRI;
  LiveIntervals &LIS;
  const MachineLoopInfo &Loops;
  const MachineDominatorTree &DT;
  MachineBlockFrequencyInfo MBFI;
  GCNRegExcess Excess;
  const bool IsScalar;
  /// If not, a scalar expression that reads one may cause a reload from
  /// scratch.
  const bool VGPRsFit;
  const bool IsBeforeScheduling;

  /// What one spill or reload costs, in the cycles of the scheduling model.
  double AccessCost = 0;

  /// The instructions that may make more threads active, in order.
  SmallVector<SlotIndex> ExecRestores;
  /// The loops in which registers are short at the start.
  SmallPtrSet<const MachineLoop *, 8> TightLoops;
  /// The registers that Excess leaves out, since they are taken to be spilled.
  DenseSet<Register> Spilled;
  /// Those that it leaves out while their intervals change.
  SmallSetVector<Register, 8> Changing;
  /// Their defs that read SCC.
  SmallVector<SlotIndex, 4> SCCReaders;

  /// The cheapest is on top.
  std::priority_queue<std::pair<double, unsigned>> Queue;

  void LRE_WillShrinkVirtReg(Register Reg) override { willChange(Reg); }
  bool LRE_CanEraseVirtReg(Register Reg) override {
    willChange(Reg);
    MRI.markUsesInDebugValueAsUndef(Reg);
    return true;
  }
  void LRE_DidCloneVirtReg(Register New, Register) override {
    Changing.insert(New);
  }
  void willChange(Register Reg);

  double getFrequency(const MachineBasicBlock *MBB) const {
    return MBFI.getBlockFreqRelativeToEntryBlock(MBB);
  }
  unsigned countDwords(const MachineOperand &MO) const;
  unsigned countSharers(const MachineOperand &Root) const;
  bool isPrivateRoot(Register Reg, const StepSet &Steps) const;
  bool isShort(const LiveInterval &LI) const;
  SlotIndex getIndex(const Site &S) const;
  bool isNear(SlotIndex From, SlotIndex To) const;
  bool hasAllThreads(const Site &S, const MachineInstr &Read) const;
  Site getSiteFor(MachineInstr &MI, const MachineBasicBlock *DefMBB) const;
  void moveUpForScalars(Site &S) const;
  bool suitsScalarBank(const GCNExpression &E) const;
  bool tryShare(Site &S, const Site &Next) const;
  SmallVector<Site, 4> chooseSites(const LiveInterval &LI) const;
  bool relievesExcess(const LiveInterval &LI, ArrayRef<Site> Sites) const;
  double getSpillPrice(const LiveInterval &LI, ArrayRef<Site> Sites) const;
  std::optional<Plan>
  planRecompute(ArrayRef<Site> Sites,
                GCNExpression::RootPredicate IsShared) const;
  std::optional<Plan> plan(Register Reg) const;
  void report(Register Reg, const Plan &P) const;
  void recompute(Register Reg, Plan &P);
  bool scanFunction();

public:
  GCNRecomputeExpressions(MachineFunction &MF, LiveIntervals &LIS,
                          const MachineLoopInfo &Loops,
                          const MachineDominatorTree &DT,
                          GCNRegExcess::BankKind Bank, bool VGPRsFit,
                          bool IsBeforeScheduling)
      : MF(MF), MRI(MF.getRegInfo()),
        TII(*MF.getSubtarget<GCNSubtarget>().getInstrInfo()),
        TRI(TII.getRegisterInfo()), LIS(LIS), Loops(Loops), DT(DT),
        Excess(MF, LIS, Bank), IsScalar(Bank == GCNRegExcess::Scalar),
        VGPRsFit(VGPRsFit), IsBeforeScheduling(IsBeforeScheduling) {}

  bool fits() const { return Excess.empty(); }
  bool run();
};

} // end anonymous namespace

void GCNRecomputeExpressions::willChange(Register Reg) {
  if (!Changing.insert(Reg))
    return;
  if (!Spilled.erase(Reg))
    Excess.remove(LIS.getInterval(Reg));
  for (const MachineInstr &Def : MRI.def_instructions(Reg))
    if (Def.readsRegister(AMDGPU::SCC, &TRI))
      SCCReaders.push_back(LIS.getInstructionIndex(Def));
}

unsigned GCNRecomputeExpressions::countDwords(const MachineOperand &MO) const {
  return TRI.getNumCoveredRegs(TRI.getSubRegIndexLaneMask(MO.getSubReg()) &
                               MRI.getMaxLaneMaskForVReg(MO.getReg()));
}

/// Return the number of values, live where registers are short, that could be
/// recomputed from what \p Root reads.
unsigned
GCNRecomputeExpressions::countSharers(const MachineOperand &Root) const {
  // This bounds compile time. The share of each is small by then.
  constexpr unsigned MaxVisits = 32;
  SmallSetVector<const MachineInstr *, 16> Users;
  auto AddUsers = [&](const MachineOperand &Value) {
    LaneBitmask Lanes = TRI.getSubRegIndexLaneMask(Value.getSubReg());
    for (const MachineOperand &MO : MRI.use_nodbg_operands(Value.getReg())) {
      if (Users.size() == MaxVisits)
        break;
      if ((TRI.getSubRegIndexLaneMask(MO.getSubReg()) & Lanes).any() &&
          GCNExpression::isStep(*MO.getParent()) &&
          MO.getParent()->getNumExplicitDefs() &&
          Excess.counts(MO.getParent()->getOperand(0).getReg()))
        Users.insert(MO.getParent());
    }
  };
  AddUsers(Root);
  SmallSet<Register, 8> Values;
  for (unsigned I = 0; I != Users.size(); ++I) {
    const MachineOperand &Def = Users[I]->getOperand(0);
    if (isShort(LIS.getInterval(Def.getReg())))
      Values.insert(Def.getReg());
    else
      AddUsers(Def);
  }
  return Values.size();
}

/// Return true if \p Reg is a root in this bank that only \p Steps read. A loop
/// may keep it live, but it is not free: it is the first to be spilled, and its
/// reload would then move to the use, and wait for the loads in flight there.
bool GCNRecomputeExpressions::isPrivateRoot(Register Reg,
                                            const StepSet &Steps) const {
  auto IsStep = [&](const MachineInstr &MI) { return Steps.contains(&MI); };
  return Excess.counts(Reg) && none_of(MRI.def_instructions(Reg), IsStep) &&
         all_of(MRI.use_nodbg_instructions(Reg), IsStep);
}

bool GCNRecomputeExpressions::isShort(const LiveInterval &LI) const {
  return Excess.anyShortage(LI,
                            [](const GCNRegExcess::Peak &) { return true; });
}

SlotIndex GCNRecomputeExpressions::getIndex(const Site &S) const {
  return S.Pos == S.MBB->end() ? LIS.getMBBEndIdx(S.MBB).getPrevSlot()
                               : LIS.getInstructionIndex(*S.Pos);
}

/// Return true if it costs little to keep a value from \p From until \p To.
bool GCNRecomputeExpressions::isNear(SlotIndex From, SlotIndex To) const {
  return From <= To &&
         (From.getApproxInstrDistance(To) <= GCNRegExcess::InstrsPerPeak ||
          !Excess.anyShortage(From, To));
}

/// Return true if all threads that are active at \p Read are so at \p S too.
bool GCNRecomputeExpressions::hasAllThreads(const Site &S,
                                            const MachineInstr &Read) const {
  SlotIndex End = S.MBB == Read.getParent() ? LIS.getInstructionIndex(Read)
                                            : LIS.getMBBEndIdx(S.MBB);
  return lower_bound(ExecRestores, getIndex(S)) ==
         lower_bound(ExecRestores, End);
}

/// Return the place to compute a value for the single reader \p MI.
Site GCNRecomputeExpressions::getSiteFor(
    MachineInstr &MI, const MachineBasicBlock *DefMBB) const {
  // A loop with room to spare gets the value before it starts.
  MachineBasicBlock *MBB = MI.getParent();
  for (const MachineLoop *Loop = Loops.getLoopFor(MBB);
       Loop && !TightLoops.contains(Loop) && !Loop->contains(DefMBB) &&
       Loop->getLoopPreheader();
       Loop = Loop->getParentLoop())
    MBB = Loop->getLoopPreheader();
  if (MBB == MI.getParent() && !MI.isTerminator())
    return {MBB, MI, {}};
  return {MBB, MBB->getFirstTerminator(), {}};
}

/// Move \p S up to where SCC is free, which most scalar steps write.
void GCNRecomputeExpressions::moveUpForScalars(Site &S) const {
  // The start of a branch has to stay together to become one instruction.
  if (S.Pos != S.MBB->end())
    if (MachineInstr *Save = AMDGPU::getExecSaveAbove(*S.Pos))
      S.Pos = Save;

  const LiveRange &SCC = GCNExpression::getSCCRange(MF, LIS);
  while (const VNInfo *VNI = SCC.getVNInfoAt(getIndex(S))) {
    MachineInstr *Def = LIS.getInstructionFromIndex(VNI->def);
    if (!Def || Def->getParent() != S.MBB || Def->isTerminator() ||
        getIndex(S) < VNI->def)
      return;
    S.Pos = Def;
  }
}

/// Let \p S stand in for the later site \p Next too, if that costs little.
bool GCNRecomputeExpressions::tryShare(Site &S, const Site &Next) const {
  SlotIndex LastRead = LIS.getInstructionIndex(*S.Reads.back()->getParent());
  MachineBasicBlock *MBB = DT.findNearestCommonDominator(S.MBB, Next.MBB);
  const MachineLoop *Loop = Loops.getLoopFor(MBB);
  if (Loop != Loops.getLoopFor(S.MBB) || Loop != Loops.getLoopFor(Next.MBB) ||
      !isNear(std::min(LastRead, getIndex(Next)), getIndex(Next)) ||
      getIndex(Next) < getIndex(S))
    return false;
  if (MBB == S.MBB)
    return true;

  Site Above{MBB, MBB->getFirstTerminator(), {}};
  if (!isNear(getIndex(Above), getIndex(S)) ||
      getFrequency(MBB) > getFrequency(S.MBB) + getFrequency(Next.MBB))
    return false;
  S.MBB = MBB;
  S.Pos = Above.Pos;
  return true;
}

/// Group the reads of \p LI, except for those that are close to their defs.
SmallVector<Site, 4>
GCNRecomputeExpressions::chooseSites(const LiveInterval &LI) const {
  auto GetIndex = [&](const MachineOperand *MO) {
    return LIS.getInstructionIndex(*MO->getParent());
  };
  SmallVector<MachineOperand *, 8> Reads;
  for (MachineOperand &MO : MRI.use_nodbg_operands(LI.reg()))
    if (MO.readsReg() && LI.liveAt(GetIndex(&MO)) &&
        DT.isReachableFromEntry(MO.getParent()->getParent()))
      Reads.push_back(&MO);
  stable_sort(Reads, [&](const MachineOperand *A, const MachineOperand *B) {
    return GetIndex(A) < GetIndex(B);
  });

  SmallVector<Site, 4> Sites;
  const VNInfo *Value = nullptr;
  // How far the register keeps that value, and the sites of other values.
  SlotIndex KeptUntil;
  size_t NumOthers = 0;
  for (MachineOperand *MO : Reads) {
    if (const VNInfo *VNI = LI.getVNInfoAt(GetIndex(MO)); VNI != Value) {
      Value = VNI;
      KeptUntil = VNI->def;
      NumOthers = Sites.size();
    }
    const MachineBasicBlock *DefMBB = LIS.getMBBFromIndex(Value->def);
    Site Next =
        getSiteFor(*getBundleStart(MO->getParent()->getIterator()), DefMBB);
    const MachineLoop *Loop = Loops.getLoopFor(Next.MBB);
    if (Sites.size() == NumOthers && (!Loop || Loop->contains(DefMBB)) &&
        isNear(std::min(KeptUntil, getIndex(Next)), getIndex(Next)) &&
        Value->def <= getIndex(Next)) {
      KeptUntil = GetIndex(MO);
      continue;
    }
    if (Sites.size() == NumOthers || !tryShare(Sites.back(), Next))
      Sites.push_back(Next);
    Sites.back().Reads.push_back(MO);
  }
  if (IsScalar)
    for (Site &S : Sites)
      moveUpForScalars(S);
  return Sites;
}

/// Return true if \p LI is live at a shortage that none of \p Sites spans.
bool GCNRecomputeExpressions::relievesExcess(const LiveInterval &LI,
                                             ArrayRef<Site> Sites) const {
  return Excess.anyShortage(LI, [&](const GCNRegExcess::Peak &P) {
    return none_of(Sites, [&](const Site &S) {
      return getIndex(S) <= P.Idx &&
             P.Idx < LIS.getInstructionIndex(*S.Reads.back()->getParent());
    });
  });
}

double GCNRecomputeExpressions::getSpillPrice(const LiveInterval &LI,
                                              ArrayRef<Site> Sites) const {
  double Accesses = 0;
  for (const MachineInstr &MI : MRI.def_instructions(LI.reg()))
    Accesses += getFrequency(MI.getParent());
  for (const Site &S : Sites)
    Accesses += getFrequency(S.MBB);
  // A flat scratch instruction takes up to four dwords.
  unsigned Dwords = TRI.getNumCoveredRegs(MRI.getMaxLaneMaskForVReg(LI.reg()));
  bool IsWide = !IsScalar && TII.getSubtarget().hasFlatScratchEnabled();
  return Accesses * AccessCost / (IsWide ? std::min(Dwords, 4U) : 1);
}

/// Return true if \p E needs no vector register that is not there anyway.
bool GCNRecomputeExpressions::suitsScalarBank(const GCNExpression &E) const {
  auto IsVector = [&](const MachineOperand &MO) {
    return MO.isReg() && MO.getReg().isVirtual() && !Excess.counts(MO.getReg());
  };
  return none_of(make_pointee_range(E.getExtendedRoots()), IsVector) &&
         none_of(E.getSteps(), [&](const MachineInstr *Step) {
           return any_of(VGPRsFit ? Step->defs() : Step->operands(), IsVector);
         });
}

/// Plan with those roots of this bank kept alive for which \p IsShared holds.
std::optional<Plan> GCNRecomputeExpressions::planRecompute(
    ArrayRef<Site> Sites, GCNExpression::RootPredicate IsShared) const {
  auto IsWorthKeeping = [&](const MachineOperand &Root) {
    // A move of a constant is cheaper than any register, and so is a carry.
    const MachineInstr *Def = MRI.getUniqueVRegDef(Root.getReg());
    if (Def && Def->isMoveImmediate() && Def->getOperand(1).isImm())
      return false;
    if (!Excess.counts(Root.getReg()))
      return !Def || Def->getNumExplicitDefs() == 1;
    return IsShared(Root);
  };
  Plan P;
  LaneBitmask Freed;
  unsigned NumReads = 0;
  SmallMapVector<std::pair<Register, unsigned>, const MachineOperand *, 4>
      Roots;
  for (const Site &S : Sites) {
    if (S.MBB->mayHaveInlineAsmBr() ||
        (IsScalar && S.Pos != S.MBB->end() && TII.isBasicBlockPrologue(*S.Pos)))
      return std::nullopt;
    GCNExpression &E =
        P.Expressions.emplace_back(*S.MBB, S.Pos, LIS, DT, Loops);
    for (MachineOperand *MO : S.Reads) {
      if (MO->isTied() || MO->getParent()->isBundled() ||
          !E.addRead(*MO, IsWorthKeeping) ||
          ((!IsScalar || E.dependsOnExec()) &&
           !hasAllThreads(S, *MO->getParent())))
        return std::nullopt;
      Freed |= TRI.getSubRegIndexLaneMask(MO->getSubReg()) &
               MRI.getMaxLaneMaskForVReg(MO->getReg());
      ++NumReads;
    }
    if (IsScalar && !suitsScalarBank(E))
      return std::nullopt;
    for (const MachineInstr *Step : E.getSteps())
      P.Price +=
          getFrequency(S.MBB) * TII.getSchedModel().computeInstrLatency(Step);
    for (const MachineOperand *Root : E.getExtendedRoots())
      if (Excess.counts(Root->getReg()))
        Roots[{Root->getReg(), Root->getSubReg()}] = Root;
  }

  // A step must stay as it is until all its clones have been made.
  StepSet Steps;
  for (const GCNExpression &E : P.Expressions)
    Steps.insert_range(E.getSteps());
  for (const Site &S : Sites)
    for (const MachineOperand *MO : S.Reads)
      if (Steps.contains(MO->getParent()))
        return std::nullopt;

  for (const MachineInstr *Step : Steps)
    for (const MachineOperand &MO : Step->explicit_uses())
      if (MO.isReg() && isPrivateRoot(MO.getReg(), Steps))
        Roots[{MO.getReg(), MO.getSubReg()}] = &MO;

  // A scalar step costs as much as a reload, so it matters if the old one goes.
  Register Reg = Sites.front().Reads.front()->getReg();
  if (IsScalar && hasNItems(MRI.use_nodbg_operands(Reg), NumReads))
    for (const MachineInstr &Def : MRI.def_instructions(Reg))
      P.Price -= getFrequency(Def.getParent()) *
                 TII.getSchedModel().computeInstrLatency(&Def);

  // The values that share a root also share the registers that it takes.
  double Gain = TRI.getNumCoveredRegs(Freed);
  for (const MachineOperand *Root : make_second_range(Roots))
    Gain -= static_cast<double>(countDwords(*Root)) /
            std::max(countSharers(*Root), 1U);
  if (Gain <= 0)
    return std::nullopt;
  P.Price /= Gain;
  return P;
}

/// Return the cheaper way to free the registers of \p Reg, if that helps.
std::optional<Plan> GCNRecomputeExpressions::plan(Register Reg) const {
  if (!LIS.hasInterval(Reg) || Spilled.contains(Reg) || !Excess.counts(Reg) ||
      !isShort(LIS.getInterval(Reg)))
    return std::nullopt;
  const LiveInterval &LI = LIS.getInterval(Reg);
  SmallVector<Site, 4> Sites = chooseSites(LI);
  if (Sites.empty() || !relievesExcess(LI, Sites))
    return std::nullopt;

  Plan Best{{}, getSpillPrice(LI, Sites)};
  // The scheduler may shorten this range without adding an instruction.
  if (IsBeforeScheduling && LIS.intervalIsInOneMBB(LI))
    return Best;
  auto Try = [&](GCNExpression::RootPredicate IsShared) {
    if (std::optional<Plan> P = planRecompute(Sites, IsShared);
        P && P->Price < Best.Price)
      Best = std::move(*P);
  };
  bool AnyShared = false;
  Try([&](const MachineOperand &Root) {
    bool IsShared = countSharers(Root) > 1;
    AnyShared |= IsShared;
    return IsShared;
  });
  if (AnyShared)
    Try([](const MachineOperand &) { return false; });
  return Best;
}

void GCNRecomputeExpressions::report(Register Reg, const Plan &P) const {
  const MachineInstr &Def = *P.Expressions.front().getSteps().back();
  MachineOptimizationRemarkEmitter(MF, nullptr).emit([&] {
    return MachineOptimizationRemark("regalloc-remat", "Recomputed",
                                     Def.getDebugLoc(), Def.getParent())
           << "recomputed a value of class "
           << ore::NV("Class", TRI.getRegClassName(MRI.getRegClass(Reg)))
           << " from " << ore::NV("Opcode", TII.getName(Def.getOpcode()))
           << " at " << ore::NV("NumPlaces", P.Expressions.size())
           << " place(s): it was live where "
           << (IsScalar ? "scalar" : "vector") << " registers are short";
  });
}

void GCNRecomputeExpressions::recompute(Register Reg, Plan &P) {
  report(Reg, P);
  ++NumRecomputed;
  willChange(Reg);
  SmallSetVector<Register, 4> Roots;
  for (GCNExpression &E : P.Expressions) {
    NumSteps += E.getSteps().size();
    for (const MachineOperand *Root : E.getExtendedRoots())
      Roots.insert(Root->getReg());
    for (Register New : E.emit()) {
      LIS.createAndComputeVirtRegInterval(New);
      Changing.insert(New);
    }
  }
  for (Register Root : Roots) {
    willChange(Root);
    MRI.clearKillFlags(Root);
    for (MachineOperand &Def : MRI.def_operands(Root))
      Def.setIsDead(false);
    LIS.recomputeVirtRegInterval(LIS.getInterval(Root));
    Queue.emplace(0, Root.id());
  }

  SmallVector<Register, 4> NewRegs;
  SmallVector<MachineInstr *, 4> Dead;
  SmallVector<LiveInterval *, 2> Parts;
  LIS.shrinkToUses(&LIS.getInterval(Reg), &Dead);
  LIS.splitSeparateComponents(LIS.getInterval(Reg), Parts);
  for (const LiveInterval *Part : Parts)
    Changing.insert(Part->reg());
  LiveRangeEdit Edit(nullptr, NewRegs, MF, LIS, nullptr, this);
  while (!Dead.empty()) {
    // This leaves a KILL in place of what reads a physical register.
    Edit.eliminateDeadDefs(Dead);
    for (SlotIndex Idx : SCCReaders)
      if (MachineInstr *MI = LIS.getInstructionFromIndex(Idx);
          MI && MI->isKill())
        GCNExpression::eraseSCCReader(*MI, LIS, Dead);
  }

  for (Register Changed : Changing)
    if (LIS.hasInterval(Changed))
      Excess.add(LIS.getInterval(Changed));
  Changing.clear();
  SCCReaders.clear();
}

/// Return true if \p MI selects the threads for one side of a branch.
static bool startsBranch(const MachineInstr &MI) {
  switch (MI.getOpcode()) {
  case AMDGPU::S_MOV_B32_term:
  case AMDGPU::S_MOV_B64_term:
  case AMDGPU::S_XOR_B32_term:
  case AMDGPU::S_XOR_B64_term:
  case AMDGPU::S_ANDN2_B32_term:
  case AMDGPU::S_ANDN2_B64_term:
    return true;
  default:
    return false;
  }
}

/// Return false if the function computes values for inactive threads.
bool GCNRecomputeExpressions::scanFunction() {
  for (const MachineBasicBlock &MBB : MF) {
    for (const MachineInstr &MI : MBB) {
      if (is_contained({AMDGPU::STRICT_WWM, AMDGPU::STRICT_WQM},
                       MI.getOpcode()))
        return false;
      if (MI.modifiesRegister(AMDGPU::EXEC, &TRI) && !startsBranch(MI) &&
          !AMDGPU::savesExec(MI))
        ExecRestores.push_back(LIS.getInstructionIndex(MI));
    }
    if (Excess.anyShortage(LIS.getMBBStartIdx(&MBB), LIS.getMBBEndIdx(&MBB)))
      for (const MachineLoop *Loop = Loops.getLoopFor(&MBB); Loop;
           Loop = Loop->getParentLoop())
        TightLoops.insert(Loop);
  }
  return true;
}

bool GCNRecomputeExpressions::run() {
  if (Excess.empty() || !TII.getSchedModel().hasInstrSchedModel() ||
      !scanFunction())
    return false;
  MBFI.calculate(MF, MachineBranchProbabilityInfo(), Loops);

  // While one wave waits, the others that fit on the SIMD can run.
  const GCNSubtarget &ST = TII.getSubtarget();
  unsigned Waves = ST.getOccupancyWithNumVGPRs(
      ST.getMaxNumVGPRs(MF),
      MF.getInfo<SIMachineFunctionInfo>()->getDynamicVGPRBlockSize());
  const TargetSchedModel &Model = TII.getSchedModel();
  AccessCost = IsScalar
                   ? Model.computeInstrLatency(AMDGPU::V_READLANE_B32)
                   : ScratchShare *
                         Model.computeInstrLatency(AMDGPU::SCRATCH_LOAD_DWORD) /
                         Waves;

  for (unsigned I : seq(MRI.getNumVirtRegs())) {
    Register Reg = Register::index2VirtReg(I);
    if (std::optional<Plan> P = plan(Reg))
      Queue.emplace(-P->Price, Reg.id());
  }

  bool Changed = false;
  while (!Queue.empty()) {
    auto [Priority, Reg] = Queue.top();
    Queue.pop();
    // What has been done since may have raised its price, or met the need.
    std::optional<Plan> P = plan(Reg);
    if (!P)
      continue;
    if (-P->Price < Priority) {
      Queue.emplace(-P->Price, Reg);
      continue;
    }
    LLVM_DEBUG(dbgs() << "Price " << format("%.1f", P->Price) << " with "
                      << P->Expressions.size()
                      << " expressions: " << *MRI.def_instr_begin(Reg));
    if (P->Expressions.empty()) {
      Excess.remove(LIS.getInterval(Reg));
      Spilled.insert(Reg);
    } else {
      recompute(Reg, *P);
      Changed = true;
    }
  }
  return Changed;
}

static bool recomputeExpressions(MachineFunction &MF, LiveIntervals &LIS,
                                 const MachineLoopInfo &Loops,
                                 const MachineDominatorTree &DT, bool IsEarly) {
  GCNRecomputeExpressions Vectors(MF, LIS, Loops, DT, GCNRegExcess::Vector,
                                  /*VGPRsFit=*/false, IsEarly);
  bool Changed = Vectors.run();
  if (IsEarly)
    return Changed;
  GCNRecomputeExpressions Scalars(MF, LIS, Loops, DT, GCNRegExcess::Scalar,
                                  Vectors.fits(), IsEarly);
  return Scalars.run() || Changed;
}

static PreservedAnalyses runPass(MachineFunction &MF,
                                 MachineFunctionAnalysisManager &MFAM,
                                 bool IsEarly) {
  if (!MF.getSubtarget().getInstrInfo()->enableRematSlices() ||
      !recomputeExpressions(MF, MFAM.getResult<LiveIntervalsAnalysis>(MF),
                            MFAM.getResult<MachineLoopAnalysis>(MF),
                            MFAM.getResult<MachineDominatorTreeAnalysis>(MF),
                            IsEarly))
    return PreservedAnalyses::all();
  PreservedAnalyses PA = getMachineFunctionPassPreservedAnalyses();
  PA.preserveSet<CFGAnalyses>();
  PA.preserve<LiveIntervalsAnalysis>();
  PA.preserve<SlotIndexesAnalysis>();
  return PA;
}

PreservedAnalyses
GCNRecomputeExpressionsPass::run(MachineFunction &MF,
                                 MachineFunctionAnalysisManager &MFAM) {
  return runPass(MF, MFAM, /*IsEarly=*/false);
}

PreservedAnalyses
GCNRecomputeExpressionsEarlyPass::run(MachineFunction &MF,
                                      MachineFunctionAnalysisManager &MFAM) {
  return runPass(MF, MFAM, /*IsEarly=*/true);
}

namespace {

template <bool IsEarly> class RecomputeLegacy : public MachineFunctionPass {
public:
  static inline char ID = 0;

  RecomputeLegacy() : MachineFunctionPass(ID) {}

protected:
  void getAnalysisUsage(AnalysisUsage &AU) const override {
    AU.addRequired<LiveIntervalsWrapperPass>();
    AU.addRequired<MachineLoopInfoWrapperPass>();
    AU.addRequired<MachineDominatorTreeWrapperPass>();
    AU.setPreservesAll();
    MachineFunctionPass::getAnalysisUsage(AU);
  }

  bool runOnMachineFunction(MachineFunction &MF) override {
    return !skipFunction(MF.getFunction()) &&
           MF.getSubtarget().getInstrInfo()->enableRematSlices() &&
           recomputeExpressions(
               MF, getAnalysis<LiveIntervalsWrapperPass>().getLIS(),
               getAnalysis<MachineLoopInfoWrapperPass>().getLI(),
               getAnalysis<MachineDominatorTreeWrapperPass>().getDomTree(),
               IsEarly);
  }
};

using GCNRecomputeExpressionsLegacy = RecomputeLegacy<false>;
using GCNRecomputeExpressionsEarlyLegacy = RecomputeLegacy<true>;

} // end anonymous namespace

char &llvm::GCNRecomputeExpressionsLegacyID = GCNRecomputeExpressionsLegacy::ID;
char &llvm::GCNRecomputeExpressionsEarlyLegacyID =
    GCNRecomputeExpressionsEarlyLegacy::ID;

INITIALIZE_PASS_BEGIN(GCNRecomputeExpressionsLegacy, DEBUG_TYPE,
                      "AMDGPU Recompute Expressions", false, false)
INITIALIZE_PASS_DEPENDENCY(LiveIntervalsWrapperPass)
INITIALIZE_PASS_DEPENDENCY(MachineLoopInfoWrapperPass)
INITIALIZE_PASS_DEPENDENCY(MachineDominatorTreeWrapperPass)
INITIALIZE_PASS_END(GCNRecomputeExpressionsLegacy, DEBUG_TYPE,
                    "AMDGPU Recompute Expressions", false, false)

INITIALIZE_PASS_BEGIN(GCNRecomputeExpressionsEarlyLegacy, DEBUG_TYPE "-early",
                      "AMDGPU Recompute Expressions Early", false, false)
INITIALIZE_PASS_DEPENDENCY(LiveIntervalsWrapperPass)
INITIALIZE_PASS_DEPENDENCY(MachineLoopInfoWrapperPass)
INITIALIZE_PASS_DEPENDENCY(MachineDominatorTreeWrapperPass)
INITIALIZE_PASS_END(GCNRecomputeExpressionsEarlyLegacy, DEBUG_TYPE "-early",
                    "AMDGPU Recompute Expressions Early", false, false)
