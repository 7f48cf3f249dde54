//===----------------------------------------------------------------------===//
//
// Part of the LLVM Project, under the Apache License v2.0 with LLVM Exceptions.
// See https://llvm.org/LICENSE.txt for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Reloads invariant data near its uses in functions that would spill SGPRs.
///
/// Kernel arguments, descriptors and constant tables are loaded early, and
/// their address dies right there. The allocator can then only spill them: it
/// never extends a live range. This pass runs just before it and repeats the
/// part of a load that each block reads. It keeps the address alive for that,
/// or recomputes it if it is relative to the PC. The copy of a preloaded
/// argument counts as a load that was free.
///
/// A scalar load is slower than the v_readlane of one dword, but not than those
/// of many. With the latencies of the scheduling model, weighted by frequency,
/// a load goes into a block if it costs no more there than the unavoidable
/// restores or the original load. Otherwise it stops ahead of the enclosing
/// loops.
///
//===----------------------------------------------------------------------===//

#include "GCNSinkInvariantLoads.h"
#include "GCNPreloadedArgs.h"
#include "GCNRegExcess.h"
#include "GCNSubtarget.h"
#include "MCTargetDesc/AMDGPUMCTargetDesc.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/Statistic.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/CodeGen/LiveIntervals.h"
#include "llvm/CodeGen/MachineBlockFrequencyInfo.h"
#include "llvm/CodeGen/MachineDominators.h"
#include "llvm/CodeGen/MachineFunctionPass.h"
#include "llvm/CodeGen/MachineLoopInfo.h"
#include "llvm/CodeGen/RematSlicer.h"
#include "llvm/CodeGen/TargetSchedule.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/IntrinsicsAMDGPU.h"
#include "llvm/InitializePasses.h"

using namespace llvm;

#define DEBUG_TYPE "amdgpu-sink-invariant-loads"

STATISTIC(NumSunk, "Number of invariant loads moved to their uses");

/// How much more than spilling the loads outside loops may cost by latency.
/// Neighboring loads overlap, and spilling takes a VGPR as well.
static constexpr double LoadAllowance = 1.5;

/// The size of an image descriptor. Neighbors in a table are merged into one
/// load, but one would hold many registers while it waits for the other's use.
static constexpr unsigned MinDwordsToLoadAlone = 8;

namespace {

/// A place to load again, and the operands that will read from there.
struct Site {
  MachineInstr *Before = nullptr;
  MachineBasicBlock *MBB = nullptr;
  SmallVector<MachineOperand *, 4> Reads;
  /// The cost of restoring what they read instead.
  double RestoreCost = 0;
};

struct Candidate {
  MachineInstr *Load;
  /// What moving it adds to the cost of a function that does not spill.
  double ExtraCostPerByte;
};

class GCNSinkInvariantLoads {
  MachineFunction &MF;
  MachineRegisterInfo &MRI;
  const SIInstrInfo &TII;
  const SIRegisterInfo &TRI;
  LiveIntervals &LIS;
  const MachineLoopInfo &Loops;
  const MachineDominatorTree &DT;
  const MachineBlockFrequencyInfo &MBFI;
  GCNRegExcess Excess;

  /// Decided once, before any load has moved into the loop.
  mutable DenseMap<const MachineLoop *, bool> MustRestore;

  /// The instructions at which an LDS read is in flight that a wait for a
  /// scalar load would wait for too.
  SmallPtrSet<const MachineInstr *, 16> DuringLDSRead;

  /// The new loads.
  SmallVector<SlotIndex> Emitted;

  /// Latencies in cycles.
  double LoadLatency = 0, LaneLatency = 0, ALULatency = 0, LDSLatency = 0;

  double getFrequency(const MachineBasicBlock *MBB) const {
    return MBFI.getBlockFreqRelativeToEntryBlock(MBB);
  }
  unsigned countDwords(ArrayRef<MachineOperand *> Reads) const;
  unsigned getWideSubReg(MachineInstr &MI, Register Reg) const;
  bool readsFinalValue(const MachineOperand &MO) const;
  bool isCandidate(const MachineInstr &MI) const;
  MachineInstr *getPCRelativeBase(const MachineInstr &Load) const;
  void findLDSReads(const MachineBasicBlock &MBB);
  double getLoadCost(const MachineInstr &Load,
                     const MachineInstr *Reader = nullptr) const;
  bool mustRestoreIn(const MachineLoop *Loop) const;
  MachineBasicBlock *chooseBlock(const MachineInstr &Load, MachineInstr &Reader,
                                 double RestoreCost) const;
  SmallVector<Site, 4> chooseSites(const MachineInstr &Load) const;
  bool spansPeak(const Site &S, const GCNRegExcess::Peak &P) const;
  bool relievesExcess(const MachineInstr &Load, ArrayRef<Site> Sites) const;
  void recomputeBase(MachineInstr &NewLoad, const MachineInstr &Base);
  void updateInterval(Register Reg);
  void eraseIfUnused(MachineInstr &MI);
  SmallVector<SlotIndex, 4> emitLoads(const MachineInstr &Load,
                                      ArrayRef<Site> Sites);
  void reloadArgument(MachineInstr &Copy, ArrayRef<Site> Sites);
  void sink(MachineInstr &Load, ArrayRef<Site> Sites);
  bool canPass(const MachineInstr &Load, const MachineInstr &MI) const;
  void hideLatency();

public:
  GCNSinkInvariantLoads(MachineFunction &MF, LiveIntervals &LIS,
                        const MachineLoopInfo &Loops,
                        const MachineDominatorTree &DT,
                        const MachineBlockFrequencyInfo &MBFI)
      : MF(MF), MRI(MF.getRegInfo()),
        TII(*MF.getSubtarget<GCNSubtarget>().getInstrInfo()),
        TRI(TII.getRegisterInfo()), LIS(LIS), Loops(Loops), DT(DT), MBFI(MBFI),
        Excess(MF, LIS, GCNRegExcess::Scalar) {}

  bool run();
};

} // end anonymous namespace

unsigned
GCNSinkInvariantLoads::countDwords(ArrayRef<MachineOperand *> Reads) const {
  LaneBitmask Lanes;
  for (const MachineOperand *MO : Reads)
    Lanes |= TRI.getSubRegIndexLaneMask(MO->getSubReg()) &
             MRI.getMaxLaneMaskForVReg(MO->getReg());
  return TRI.getNumCoveredRegs(Lanes);
}

/// If \p MI reads a part of \p Reg that deserves a load of its own, return
/// that.
unsigned GCNSinkInvariantLoads::getWideSubReg(MachineInstr &MI,
                                              Register Reg) const {
  if (MI.isBundled())
    return 0;
  for (MachineOperand &MO : MI.all_uses())
    if (MO.getReg() == Reg && countDwords(&MO) >= MinDwordsToLoadAlone)
      return MO.getSubReg();
  return 0;
}

/// Return true if all defs of the register that \p MO reads lie in one block,
/// and dominate the read. Whatever the read dominates then sees the same value.
/// A pointer has two defs if it arrives in halves, as a shader's arguments do.
bool GCNSinkInvariantLoads::readsFinalValue(const MachineOperand &MO) const {
  if (!MO.getReg().isVirtual() || MO.isUndef())
    return false;
  const LiveInterval &LI = LIS.getInterval(MO.getReg());
  const VNInfo *Read =
      LI.Query(LIS.getInstructionIndex(*MO.getParent())).valueIn();
  return Read && all_of(LI.vnis(), [&](const VNInfo *VNI) {
           return VNI->isUnused() ||
                  (!VNI->isPHIDef() && VNI->def <= Read->def &&
                   LIS.getMBBFromIndex(VNI->def) ==
                       LIS.getMBBFromIndex(Read->def));
         });
}

/// Return true if \p MMO reads the dispatch packet or the queue. The host
/// shares that memory, so a load from it is far slower than the model says.
static bool readsQueueMemory(const MachineMemOperand *MMO) {
  if (!MMO->getValue())
    return false;
  const auto *Base =
      dyn_cast<IntrinsicInst>(getUnderlyingObject(MMO->getValue()));
  return Base && (Base->getIntrinsicID() == Intrinsic::amdgcn_dispatch_ptr ||
                  Base->getIntrinsicID() == Intrinsic::amdgcn_queue_ptr);
}

bool GCNSinkInvariantLoads::isCandidate(const MachineInstr &MI) const {
  auto CanLoadAgain = [&] {
    return SIInstrInfo::isSMRD(MI) && TII.isReMaterializable(MI) &&
           !MI.hasOrderedMemoryRef() &&
           none_of(MI.memoperands(), readsQueueMemory) &&
           all_of(MI.all_uses(), [&](const MachineOperand &MO) {
             return readsFinalValue(MO);
           });
  };
  if (MI.isBundled() || !(CanLoadAgain() || copiesPreloadedArg(MI)))
    return false;
  Register Reg = MI.getOperand(0).getReg();
  if (!Reg.isVirtual() || !MRI.hasOneDef(Reg) ||
      !LIS.getInterval(Reg).containsOneValue())
    return false;
  return none_of(MRI.use_nodbg_operands(Reg),
                 std::mem_fn(&MachineOperand::isUndef));
}

MachineInstr *
GCNSinkInvariantLoads::getPCRelativeBase(const MachineInstr &Load) const {
  if (Load.isCopy())
    return nullptr;
  const MachineOperand &Base =
      *TII.getNamedOperand(Load, AMDGPU::OpName::sbase);
  MachineInstr *Def = MRI.getUniqueVRegDef(Base.getReg());
  if (!Def || Base.getSubReg())
    return nullptr;
  bool IsPCRelative = Def->getOpcode() == AMDGPU::SI_PC_ADD_REL_OFFSET ||
                      Def->getOpcode() == AMDGPU::SI_PC_ADD_REL_OFFSET64;
  return IsPCRelative ? Def : nullptr;
}

void GCNSinkInvariantLoads::findLDSReads(const MachineBasicBlock &MBB) {
  // They return in order, so all have arrived once the last one is used.
  Register Last;
  for (const MachineInstr &MI :
       instructionsWithoutDebug(MBB.instr_begin(), MBB.instr_end())) {
    if (Last && (MI.isCall() || any_of(MI.all_uses(), [&](const auto &MO) {
                   return MO.getReg() == Last;
                 })))
      Last = Register();
    if (Last)
      DuringLDSRead.insert(&MI);
    if (SIInstrInfo::isDS(MI) && MI.getNumExplicitDefs())
      Last = MI.getOperand(0).getReg();
  }
}

/// Return the cost of repeating \p Load, right before \p Reader if that is set.
double GCNSinkInvariantLoads::getLoadCost(const MachineInstr &Load,
                                          const MachineInstr *Reader) const {
  // A PC-relative address takes s_getpc and two additions.
  return LoadLatency + (getPCRelativeBase(Load) ? 3 * ALULatency : 0) +
         (DuringLDSRead.contains(Reader) ? LDSLatency : 0);
}

/// The allocator spills what a loop does not read before what it does. Return
/// true if it has no such choice, as \p Loop reads more than fits from outside.
bool GCNSinkInvariantLoads::mustRestoreIn(const MachineLoop *Loop) const {
  if (!Loop)
    return false;
  auto [It, IsNew] = MustRestore.try_emplace(Loop);
  if (!IsNew)
    return It->second;

  SlotIndex Header = LIS.getMBBStartIdx(Loop->getHeader());
  DenseMap<Register, SmallVector<MachineOperand *, 4>> Reads;
  for (MachineBasicBlock *MBB : Loop->blocks())
    for (MachineInstr &MI :
         instructionsWithoutDebug(MBB->instr_begin(), MBB->instr_end()))
      for (MachineOperand &MO : MI.all_uses())
        if (MO.getReg().isVirtual() && TRI.isSGPRReg(MRI, MO.getReg()) &&
            LIS.getInterval(MO.getReg()).liveAt(Header))
          Reads[MO.getReg()].push_back(&MO);
  int Dwords = 0;
  for (const auto &Entry : Reads)
    Dwords += static_cast<int>(countDwords(Entry.second));
  return It->second = Dwords > Excess.getAvailable();
}

/// Return the last block on the way to \p Reader in which a load pays off.
MachineBasicBlock *GCNSinkInvariantLoads::chooseBlock(
    const MachineInstr &Load, MachineInstr &Reader, double RestoreCost) const {
  const MachineBasicBlock *DefMBB = Load.getParent();
  double MaxFrequency =
      std::max(getFrequency(DefMBB), RestoreCost / getLoadCost(Load, &Reader));
  MachineBasicBlock *MBB = Reader.getParent();
  while (MBB != DefMBB && getFrequency(MBB) > MaxFrequency) {
    const MachineLoop *Loop = Loops.getLoopFor(MBB);
    if (Loop && !Loop->contains(DefMBB))
      MBB = Loop->getHeader();
    MBB = DT.getNode(MBB)->getIDom()->getBlock();
  }
  return MBB;
}

/// Return the places to load again, or none if spilling would be cheaper.
SmallVector<Site, 4>
GCNSinkInvariantLoads::chooseSites(const MachineInstr &Load) const {
  SmallVector<MachineOperand *, 8> Reads(
      make_pointer_range(MRI.use_nodbg_operands(Load.getOperand(0).getReg())));
  // The start of a kernel is what preloading speeds up.
  if (Load.isCopy())
    erase_if(Reads, [](const MachineOperand *MO) {
      return MO->getParent()->getParent()->isEntryBlock();
    });
  stable_sort(Reads, [&](const MachineOperand *A, const MachineOperand *B) {
    return LIS.getInstructionIndex(*A->getParent()) <
           LIS.getInstructionIndex(*B->getParent());
  });
  // A block, and the subregister if that is wide enough for a load of its own.
  // The operands of one instruction stay together. If each got a load, they
  // could need more registers at once than there are.
  using Key = std::pair<MachineBasicBlock *, unsigned>;
  SmallMapVector<Key, SmallVector<MachineOperand *, 4>, 4> Groups;
  for (MachineOperand *MO : Reads) {
    MachineInstr &MI = *MO->getParent();
    Groups[{MI.getParent(), getWideSubReg(MI, MO->getReg())}].push_back(MO);
  }

  SmallMapVector<Key, Site, 4> Sites;
  for (auto &[Group, BlockReads] : Groups) {
    MachineBasicBlock *UseMBB = Group.first;
    if (!DT.isReachableFromEntry(UseMBB))
      return {};
    double RestoreCost =
        getFrequency(UseMBB) * countDwords(BlockReads) * LaneLatency;
    MachineInstr &Reader =
        *getBundleStart(BlockReads.front()->getParent()->getIterator());
    MachineBasicBlock *MBB =
        chooseBlock(Load, Reader,
                    mustRestoreIn(Loops.getLoopFor(UseMBB)) ? RestoreCost : 0);
    // A load is slower than the restores of an argument, and all that makes up
    // for it is the one save.
    if (Load.isCopy() && (MBB->isEntryBlock() ||
                          (!Sites.empty() && Sites.front().second.MBB != MBB)))
      return {};
    Site &S = Sites[MBB == UseMBB ? Group : Key(MBB, 0)];
    S.MBB = MBB;
    if (MBB == UseMBB)
      S.Before = &Reader;
    append_range(S.Reads, BlockReads);
    S.RestoreCost += RestoreCost;
  }

  double SpillCost = getFrequency(Load.getParent()) *
                     ((Load.isCopy() ? 0 : getLoadCost(Load)) +
                      countDwords(Reads) * LaneLatency);
  double ReloadCost = 0;
  SmallVector<Site, 4> Result;
  for (Site &S : make_second_range(Sites)) {
    SpillCost += S.RestoreCost;
    ReloadCost += getFrequency(S.MBB) * getLoadCost(Load, S.Before) /
                  (Loops.getLoopFor(S.MBB) ? 1 : LoadAllowance);
    Result.push_back(std::move(S));
  }
  if (ReloadCost > SpillCost)
    return {};
  return Result;
}

/// Return true if the load at \p S would occupy registers at the peak \p P.
bool GCNSinkInvariantLoads::spansPeak(const Site &S,
                                      const GCNRegExcess::Peak &P) const {
  SlotIndex Start =
      S.Before ? LIS.getInstructionIndex(*S.Before) : LIS.getMBBEndIdx(S.MBB);
  return any_of(S.Reads, [&](const MachineOperand *MO) {
    const MachineInstr &Use = *MO->getParent();
    // The value is live all through the loops that it enters.
    for (const MachineLoop *Loop = Loops.getLoopFor(Use.getParent());
         Loop && !Loop->contains(S.MBB); Loop = Loop->getParentLoop())
      if (Loop->contains(P.MBB))
        return true;
    return Start <= P.Idx && P.Idx < LIS.getInstructionIndex(Use);
  });
}

/// Return true if the result of \p Load occupies registers that are short at a
/// point where it would not after sinking.
bool GCNSinkInvariantLoads::relievesExcess(const MachineInstr &Load,
                                           ArrayRef<Site> Sites) const {
  const LiveInterval &LI = LIS.getInterval(Load.getOperand(0).getReg());
  return Excess.anyShortage(LI, [&](const GCNRegExcess::Peak &P) {
    return none_of(Sites, [&](const Site &S) { return spansPeak(S, P); });
  });
}

/// Give \p NewLoad an address of its own, if SCC is free for computing that.
void GCNSinkInvariantLoads::recomputeBase(MachineInstr &NewLoad,
                                          const MachineInstr &Base) {
  MachineBasicBlock &MBB = *NewLoad.getParent();
  MachineBasicBlock::iterator Pos = NewLoad;
  LiveRange &SCC = LIS.getRegUnit(*TRI.regunits(AMDGPU::SCC).begin());
  if (SCC.liveAt(LIS.getInstructionIndex(*Pos))) {
    // Any further up, the addresses of many loads could be live at once.
    Pos = prev_nodbg(Pos, MBB.begin());
    if (Pos->isDebugInstr() || SCC.liveAt(LIS.getInstructionIndex(*Pos)))
      return;
  }

  MachineOperand &Address =
      *TII.getNamedOperand(NewLoad, AMDGPU::OpName::sbase);
  Register Reg = MRI.cloneVirtualRegister(Address.getReg());
  TII.reMaterialize(MBB, Pos, Reg, 0, Base);
  MachineInstr &NewBase = *std::prev(Pos);
  LiveRangeEdit::joinBlockPrologue(NewBase);
  SlotIndex Idx = LIS.InsertMachineInstrInMaps(NewBase);
  if (NewBase.addRegisterDead(AMDGPU::SCC, &TRI))
    SCC.createDeadDef(Idx.getRegSlot(), LIS.getVNInfoAllocator());
  Address.setReg(Reg);
  Excess.add(LIS.createAndComputeVirtRegInterval(Reg));
}

/// Follow a change in the readers of \p Reg.
void GCNSinkInvariantLoads::updateInterval(Register Reg) {
  LiveInterval &LI = LIS.getInterval(Reg);
  Excess.remove(LI);
  MRI.clearKillFlags(Reg);
  LIS.recomputeVirtRegInterval(LI);
  Excess.add(LI);
}

void GCNSinkInvariantLoads::eraseIfUnused(MachineInstr &MI) {
  Register Def = MI.getOperand(0).getReg();
  if (!MRI.use_nodbg_empty(Def))
    return;
  Excess.remove(LIS.getInterval(Def));
  MRI.markUsesInDebugValueAsUndef(Def);
  if (MI.definesRegister(AMDGPU::SCC, &TRI))
    LIS.removePhysRegDefAt(AMDGPU::SCC,
                           LIS.getInstructionIndex(MI).getRegSlot());
  LIS.RemoveMachineInstrFromMaps(MI);
  DuringLDSRead.erase(&MI);
  MI.eraseFromParent();
  LIS.removeInterval(Def);
}

/// Return the point for the load at \p S. One that serves later blocks must be
/// above each exit, and an INLINEASM_BR is an exit though it is no terminator.
static MachineBasicBlock::iterator getInsertPoint(const Site &S,
                                                  const MachineInstr &Load) {
  MachineBasicBlock::iterator Pos = S.MBB->getFirstTerminator();
  if (S.Before && !S.Before->isTerminator())
    Pos = S.Before;
  if (S.MBB->mayHaveInlineAsmBr())
    for (MachineInstr &MI : reverse(make_range(S.MBB->begin(), Pos))) {
      if (&MI == &Load)
        break;
      if (MI.getOpcode() == TargetOpcode::INLINEASM_BR)
        return MI;
    }
  return Pos;
}

/// Give each of \p Sites its own load, and return where those are.
SmallVector<SlotIndex, 4>
GCNSinkInvariantLoads::emitLoads(const MachineInstr &Load,
                                 ArrayRef<Site> Sites) {
  const MachineInstr *Base = getPCRelativeBase(Load);
  RematSlicer Slicer(MF, LIS);
  SmallVector<SlotIndex, 4> NewLoads;
  for (const Site &S : Sites) {
    for (Register NewReg : Slicer.rematerializeForReads(
             Load, S.Reads, {*S.MBB, getInsertPoint(S, Load)})) {
      MRI.clearKillFlags(NewReg);
      for (MachineInstr &NewLoad : MRI.def_instructions(NewReg)) {
        LiveRangeEdit::joinBlockPrologue(NewLoad);
        if (Base)
          recomputeBase(NewLoad, *Base);
        NewLoads.push_back(LIS.getInstructionIndex(NewLoad));
      }
      Excess.add(LIS.createAndComputeVirtRegInterval(NewReg));
    }
  }
  append_range(Emitted, NewLoads);
  ++NumSunk;
  return NewLoads;
}

void GCNSinkInvariantLoads::reloadArgument(MachineInstr &Copy,
                                           ArrayRef<Site> Sites) {
  MachineInstr &Load = buildPreloadedArgLoad(Copy, LIS);
  Register Address = TII.getNamedOperand(Load, AMDGPU::OpName::sbase)->getReg();
  emitLoads(Load, Sites);
  Load.eraseFromParent();
  MRI.def_begin(Address)->setIsDead(false);
  updateInterval(Address);
  updateInterval(Copy.getOperand(0).getReg());
}

void GCNSinkInvariantLoads::sink(MachineInstr &Load, ArrayRef<Site> Sites) {
  Register Reg = Load.getOperand(0).getReg();
  MachineInstr *Base = getPCRelativeBase(Load);
  SmallVector<SlotIndex, 4> NewLoads = emitLoads(Load, Sites);
  SmallVector<Register, 2> Sources;
  for (const MachineOperand &MO : Load.all_uses()) {
    // A table's address has many readers. Its interval stays as it is if it
    // reaches the new loads already.
    const LiveInterval &LI = LIS.getInterval(MO.getReg());
    LaneBitmask Lanes = LI.getLiveLanesAt(LIS.getInstructionIndex(Load));
    if (Base || any_of(NewLoads, [&](SlotIndex Idx) {
          return (Lanes & ~LI.getLiveLanesAt(Idx)).any();
        }))
      Sources.push_back(MO.getReg());
  }
  eraseIfUnused(Load);
  if (Base && (!Base->definesRegister(AMDGPU::SCC, &TRI) ||
               Base->registerDefIsDead(AMDGPU::SCC, &TRI)))
    eraseIfUnused(*Base);
  Sources.push_back(Reg);
  for (Register Changed : Sources)
    if (LIS.hasInterval(Changed))
      updateInterval(Changed);
}

/// Return true if the new \p Load may move above \p MI.
bool GCNSinkInvariantLoads::canPass(const MachineInstr &Load,
                                    const MachineInstr &MI) const {
  if (MI.isDebugInstr() || MI.isCall() || MI.isInlineAsm() ||
      MI.hasUnmodeledSideEffects() || MI.hasOrderedMemoryRef() ||
      TII.isBasicBlockPrologue(MI) ||
      TII.isSchedulingBoundary(MI, MI.getParent(), MF))
    return false;
  return none_of(Load.operands(), [&](const MachineOperand &MO) {
    return MO.isReg() && MI.definesRegister(MO.getReg(), &TRI);
  });
}

/// The scheduler has run, so start the new loads ahead of their readers here.
void GCNSinkInvariantLoads::hideLatency() {
  // A hit in the scalar cache takes about twice the latency of the model.
  const double Distance = 2 * LoadLatency;
  sort(Emitted);
  SmallVector<MachineInstr *> Loads(map_range(Emitted, [&](SlotIndex Idx) {
    return LIS.getInstructionFromIndex(Idx);
  }));
  // The dwords of the loads that have moved above each instruction.
  DenseMap<const MachineInstr *, int> InFlight;
  for (MachineInstr *Load : Loads) {
    MachineBasicBlock &MBB = *Load->getParent();
    int Dwords = static_cast<int>(TII.getOpSize(*Load, 0) / 4);
    MachineBasicBlock::iterator Pos = Load;
    for (unsigned Passed = 0; Passed < Distance && Pos != MBB.begin();
         ++Passed) {
      MachineBasicBlock::iterator Prev = prev_nodbg(Pos, MBB.begin());
      if (!canPass(*Load, *Prev) ||
          InFlight[&*Prev] + Dwords > Excess.getSlack())
        break;
      InFlight[&*Prev] += Dwords;
      Pos = Prev;
    }
    if (&*Pos == Load)
      continue;
    MBB.splice(Pos, &MBB, Load);
    LIS.handleMove(*Load, /*UpdateFlags=*/true);
  }
}

bool GCNSinkInvariantLoads::run() {
  const TargetSchedModel &Model = TII.getSchedModel();
  if (Excess.empty() || !Model.hasInstrSchedModel())
    return false;
  LoadLatency = Model.computeInstrLatency(AMDGPU::S_LOAD_DWORD_IMM);
  LaneLatency = Model.computeInstrLatency(AMDGPU::V_READLANE_B32);
  ALULatency = Model.computeInstrLatency(AMDGPU::S_ADD_U32);
  LDSLatency = Model.computeInstrLatency(AMDGPU::DS_READ_B32);

  // Before gfx12, scalar loads share their counter with LDS. They return out
  // of order, so a wait for one is a wait for all.
  if (!TII.getSubtarget().hasExtendedWaitCounts())
    for (const MachineBasicBlock &MBB : MF)
      findLDSReads(MBB);

  SmallVector<Candidate> Candidates;
  for (MachineBasicBlock &MBB : MF) {
    for (MachineInstr &MI : MBB) {
      if (!isCandidate(MI))
        continue;
      SmallVector<Site, 4> Sites = chooseSites(MI);
      if (Sites.empty())
        continue;
      double Frequency = MI.isCopy() ? 0 : -getFrequency(&MBB);
      for (const Site &S : Sites)
        Frequency += getFrequency(S.MBB);
      Candidates.push_back(
          {&MI, Frequency * getLoadCost(MI) / TII.getOpSize(MI, 0)});
    }
  }
  stable_sort(Candidates, [](const Candidate &A, const Candidate &B) {
    return A.ExtraCostPerByte < B.ExtraCostPerByte;
  });

  bool Changed = false;
  for (const Candidate &C : Candidates) {
    // The sites above served only for ranking. Moving a load changes the
    // readers of its address, and the registers of the loads that it supplies
    // one to.
    if (!isCandidate(*C.Load))
      continue;
    SmallVector<Site, 4> Sites = chooseSites(*C.Load);
    if (Sites.empty() || !relievesExcess(*C.Load, Sites))
      continue;
    if (C.Load->isCopy())
      reloadArgument(*C.Load, Sites);
    else
      sink(*C.Load, Sites);
    Changed = true;
  }
  hideLatency();
  return Changed;
}

PreservedAnalyses
GCNSinkInvariantLoadsPass::run(MachineFunction &MF,
                               MachineFunctionAnalysisManager &MFAM) {
  if (!MF.getSubtarget().getInstrInfo()->enableRematSlices() ||
      !GCNSinkInvariantLoads(MF, MFAM.getResult<LiveIntervalsAnalysis>(MF),
                             MFAM.getResult<MachineLoopAnalysis>(MF),
                             MFAM.getResult<MachineDominatorTreeAnalysis>(MF),
                             MFAM.getResult<MachineBlockFrequencyAnalysis>(MF))
           .run())
    return PreservedAnalyses::all();
  PreservedAnalyses PA = getMachineFunctionPassPreservedAnalyses();
  PA.preserveSet<CFGAnalyses>();
  PA.preserve<LiveIntervalsAnalysis>();
  PA.preserve<SlotIndexesAnalysis>();
  return PA;
}

namespace {

class GCNSinkInvariantLoadsLegacy : public MachineFunctionPass {
public:
  static char ID;

  GCNSinkInvariantLoadsLegacy() : MachineFunctionPass(ID) {}

protected:
  void getAnalysisUsage(AnalysisUsage &AU) const override {
    AU.addRequired<LiveIntervalsWrapperPass>();
    AU.addRequired<MachineLoopInfoWrapperPass>();
    AU.addRequired<MachineDominatorTreeWrapperPass>();
    AU.addRequired<MachineBlockFrequencyInfoWrapperPass>();
    AU.setPreservesAll();
    MachineFunctionPass::getAnalysisUsage(AU);
  }

  bool runOnMachineFunction(MachineFunction &MF) override {
    return !skipFunction(MF.getFunction()) &&
           MF.getSubtarget().getInstrInfo()->enableRematSlices() &&
           GCNSinkInvariantLoads(
               MF, getAnalysis<LiveIntervalsWrapperPass>().getLIS(),
               getAnalysis<MachineLoopInfoWrapperPass>().getLI(),
               getAnalysis<MachineDominatorTreeWrapperPass>().getDomTree(),
               getAnalysis<MachineBlockFrequencyInfoWrapperPass>().getMBFI())
               .run();
  }
};

} // end anonymous namespace

char GCNSinkInvariantLoadsLegacy::ID = 0;
char &llvm::GCNSinkInvariantLoadsLegacyID = GCNSinkInvariantLoadsLegacy::ID;

INITIALIZE_PASS_BEGIN(GCNSinkInvariantLoadsLegacy, DEBUG_TYPE,
                      "AMDGPU Sink Invariant Loads", false, false)
INITIALIZE_PASS_DEPENDENCY(LiveIntervalsWrapperPass)
INITIALIZE_PASS_DEPENDENCY(MachineLoopInfoWrapperPass)
INITIALIZE_PASS_DEPENDENCY(MachineDominatorTreeWrapperPass)
INITIALIZE_PASS_DEPENDENCY(MachineBlockFrequencyInfoWrapperPass)
INITIALIZE_PASS_END(GCNSinkInvariantLoadsLegacy, DEBUG_TYPE,
                    "AMDGPU Sink Invariant Loads", false, false)
