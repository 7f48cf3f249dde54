//===----------------------------------------------------------------------===//
//
// Part of the LLVM Project, under the Apache License v2.0 with LLVM Exceptions.
// See https://llvm.org/LICENSE.txt for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "SpillSlotSplitter.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/Statistic.h"
#include "llvm/CodeGen/LiveIntervals.h"
#include "llvm/CodeGen/LiveRangeEdit.h"
#include "llvm/CodeGen/LiveRegMatrix.h"
#include "llvm/CodeGen/LiveStacks.h"
#include "llvm/CodeGen/MachineFrameInfo.h"
#include "llvm/CodeGen/MachineInstrBuilder.h"
#include "llvm/CodeGen/RematSlice.h"
#include "llvm/CodeGen/TargetInstrInfo.h"
#include "llvm/CodeGen/VirtRegMap.h"

using namespace llvm;

#define DEBUG_TYPE "regalloc"

STATISTIC(NumSlotsSplit, "Number of spill slots split into parts");

namespace {

/// A set of words of a slot. A word is the least that the target will restore.
using WordMask = uint64_t;

struct Access {
  MachineInstr *MI;
  bool IsSave;
  /// The register that is saved or restored.
  Register Reg;
  /// The word of the slot at which that register starts, and its size.
  int First = 0;
  unsigned Size = 0;
  /// The words that have to be transferred.
  WordMask Words = 0;
};

/// Consecutive words that each access transfers either all or none of.
struct Part {
  unsigned First;
  unsigned Size;
  int Slot = 0;

  WordMask getWords() const {
    return maskTrailingOnes<WordMask>(Size) << First;
  }
};

class SlotSplitter {
  MachineFunction &MF;
  MachineRegisterInfo &MRI;
  const TargetInstrInfo &TII;
  const TargetRegisterInfo &TRI;
  LiveIntervals &LIS;
  LiveStacks &LSS;
  VirtRegMap &VRM;
  LiveRegMatrix &Matrix;

  /// Subregister indices by their offset and size in bits.
  DenseMap<std::pair<unsigned, unsigned>, unsigned> SubRegs;

  /// The slot being split.
  const TargetRegisterClass *SlotRC = nullptr;
  unsigned WordBits = 0;

  const TargetRegisterClass *getClass(Register Reg) const {
    return Reg.isVirtual() ? MRI.getRegClass(Reg) : SlotRC;
  }
  unsigned getSubReg(int First, unsigned Size) const {
    return SubRegs.lookup({First * WordBits, Size * WordBits});
  }
  const TargetRegisterClass *getPartClass(const TargetRegisterClass *RC,
                                          int First, unsigned Size) const;

  unsigned getWordBits(ArrayRef<Access> Accesses) const;
  void measure(Access &A) const;
  void dropUnreadWords(MutableArrayRef<Access> Accesses) const;
  SmallVector<Part> chooseParts(ArrayRef<Access> Accesses) const;
  int createSlot(int OldSlot, const Part &P);
  MachineInstr &emit(const Access &A, const Part &P, MachineInstr &Before);
  void shrinkSubRanges(LiveInterval &LI);
  void moveDefs(LiveInterval &LI, SlotIndex OldIdx,
                ArrayRef<MachineInstr *> Defs);
  void replace(MachineInstr &Old, MachineInstr &New);
  void replacePhysical(const Access &A, ArrayRef<MachineInstr *> New);
  void rewrite(const Access &A, ArrayRef<Part> Parts,
               SmallVectorImpl<MachineInstr *> &Dead);

public:
  SlotSplitter(LiveIntervals &LIS, LiveStacks &LSS, VirtRegMap &VRM,
               LiveRegMatrix &Matrix)
      : MF(VRM.getMachineFunction()), MRI(MF.getRegInfo()),
        TII(*MF.getSubtarget().getInstrInfo()), TRI(TII.getRegisterInfo()),
        LIS(LIS), LSS(LSS), VRM(VRM), Matrix(Matrix) {
    for (unsigned Idx : seq(1U, TRI.getNumSubRegIndices()))
      SubRegs.try_emplace(
          {TRI.getSubRegIdxOffset(Idx), TRI.getSubRegIdxSize(Idx)}, Idx);
  }

  /// \p Accesses are in the order of the function.
  void split(int Slot, MutableArrayRef<Access> Accesses,
             SmallVectorImpl<MachineInstr *> &Dead);
};

} // end anonymous namespace

/// Return the class of some words of a register, if they can be spilled alone.
const TargetRegisterClass *
SlotSplitter::getPartClass(const TargetRegisterClass *RC, int First,
                           unsigned Size) const {
  if (First == 0 && Size * WordBits == TRI.getRegSizeInBits(*RC))
    return RC;
  unsigned SubReg = getSubReg(First, Size);
  if (!SubReg || !TRI.isSubRegValidForRegClass(RC, SubReg))
    return nullptr;
  // The spiller itself never saves a tuple that is less aligned than one at the
  // start of a register, so the target may not expect that.
  const TargetRegisterClass *PartRC = TRI.getSubRegisterClass(RC, SubReg);
  const TargetRegisterClass *AlignedRC =
      TRI.getSubRegisterClass(RC, getSubReg(0, Size));
  if (Size > 1 && PartRC && AlignedRC && PartRC->hasSubClass(AlignedRC))
    return nullptr;
  return PartRC;
}

/// Return the size of the smallest slice of a reload, or 0 if there is none.
unsigned SlotSplitter::getWordBits(ArrayRef<Access> Accesses) const {
  const Access *Restore =
      find_if(Accesses, [](const Access &A) { return !A.IsSave; });
  if (Restore == Accesses.end())
    return 0;
  RematUsePoint Use;
  Use.RC = SlotRC;
  Use.Lanes =
      LaneBitmask::getLane(countr_zero(SlotRC->getLaneMask().getAsInteger()));
  RematSlice Slice = TII.getRematSlice(*Restore->MI, Use);
  return Slice ? TRI.getSubRegIdxSize(Slice.SubReg) : 0;
}

/// Find the place of the register in the slot, and its words that are live.
void SlotSplitter::measure(Access &A) const {
  const MachineMemOperand &MMO = *A.MI->memoperands().front();
  unsigned SubReg = A.IsSave ? 0 : A.MI->getOperand(0).getSubReg();
  A.First = static_cast<int>(8 * MMO.getOffset() / WordBits);
  if (SubReg)
    A.First -= static_cast<int>(TRI.getSubRegIdxOffset(SubReg) / WordBits);
  A.Size = TRI.getRegSizeInBits(*getClass(A.Reg)) / WordBits;

  LaneBitmask Live = TRI.getSubRegIndexLaneMask(SubReg);
  if (A.Reg.isVirtual()) {
    SlotIndex Idx = LIS.getInstructionIndex(*A.MI);
    Live &= LIS.getInterval(A.Reg).getLiveLanesAt(A.IsSave ? Idx
                                                           : Idx.getDeadSlot());
  }
  for (int Word : seq<int>(A.Size)) {
    unsigned WordReg = A.Size == 1 ? 0 : getSubReg(Word, 1);
    if ((Live & TRI.getSubRegIndexLaneMask(WordReg)).any())
      A.Words |= WordMask(1) << (A.First + Word);
  }
}

/// Remove from each save the words that no restore reads from it.
void SlotSplitter::dropUnreadWords(MutableArrayRef<Access> Accesses) const {
  SmallPtrSet<const MachineBasicBlock *, 8> HasSave;
  SmallVector<std::pair<const MachineBasicBlock *, WordMask>> LiveIn;
  for (const Access &A : Accesses) {
    if (A.IsSave)
      HasSave.insert(A.MI->getParent());
    else if (!HasSave.contains(A.MI->getParent()))
      LiveIn.emplace_back(A.MI->getParent(), A.Words);
  }

  DenseMap<const MachineBasicBlock *, WordMask> LiveOut;
  while (!LiveIn.empty()) {
    auto [MBB, Words] = LiveIn.pop_back_val();
    for (const MachineBasicBlock *Pred : MBB->predecessors()) {
      WordMask &Out = LiveOut[Pred];
      if ((Words & ~Out) && !HasSave.contains(Pred))
        LiveIn.emplace_back(Pred, Words & ~Out);
      Out |= Words;
    }
  }

  for (Access &A : reverse(Accesses)) {
    WordMask &Live = LiveOut[A.MI->getParent()];
    if (A.IsSave)
      A.Words &= std::exchange(Live, 0);
    else
      Live |= A.Words;
  }
}

SmallVector<Part> SlotSplitter::chooseParts(ArrayRef<Access> Accesses) const {
  auto SuitsAll = [&](const Part &P) {
    return getPartClass(SlotRC, static_cast<int>(P.First), P.Size) &&
           all_of(Accesses, [&](const Access &A) {
             WordMask Common = A.Words & P.getWords();
             return !Common ||
                    (Common == P.getWords() &&
                     getPartClass(getClass(A.Reg),
                                  static_cast<int>(P.First) - A.First, P.Size));
           });
  };

  WordMask Left = 0;
  for (const Access &A : Accesses)
    Left |= A.Words;
  SmallVector<Part> Parts;
  while (Left) {
    unsigned First = countr_zero(Left);
    Part P{First, static_cast<unsigned>(countr_one(Left >> First))};
    while (P.Size > 1 && !SuitsAll(P))
      --P.Size;
    Parts.push_back(P);
    Left &= ~P.getWords();
  }
  return Parts;
}

int SlotSplitter::createSlot(int OldSlot, const Part &P) {
  MachineFrameInfo &MFI = MF.getFrameInfo();
  const TargetRegisterClass *RC =
      getPartClass(SlotRC, static_cast<int>(P.First), P.Size);
  int Slot = MFI.CreateSpillStackObject(
      TRI.getSpillSize(*RC),
      std::min(MFI.getObjectAlign(OldSlot), TRI.getSpillAlign(*RC)),
      TRI.getSpillStackID(*RC));
  LSS.getOrCreateInterval(Slot, RC).assign(LSS.getInterval(OldSlot),
                                           LSS.getVNInfoAllocator());
  return Slot;
}

/// Insert the part \p P of \p A before \p Before, and index it.
MachineInstr &SlotSplitter::emit(const Access &A, const Part &P,
                                 MachineInstr &Before) {
  int First = static_cast<int>(P.First) - A.First;
  unsigned SubReg = P.Size == A.Size ? 0 : getSubReg(First, P.Size);
  const TargetRegisterClass *RC = getPartClass(getClass(A.Reg), First, P.Size);
  Register Reg = A.Reg;
  if (Reg.isPhysical()) {
    Reg = SubReg ? TRI.getSubReg(Reg, std::exchange(SubReg, 0)) : Reg.asMCReg();
    RC = TRI.getMinimalPhysRegClass(Reg);
  }

  MachineBasicBlock &MBB = *Before.getParent();
  if (A.IsSave)
    TII.storeRegToStackSlot(MBB, Before, Reg, false, P.Slot, RC, Register());
  else
    TII.loadRegFromStackSlot(MBB, Before, Reg, P.Slot, RC, Register());
  MachineInstr &New = *Before.getPrevNode();
  for (MachineOperand &MO : New.operands())
    if (MO.isReg() && MO.getReg() == Reg)
      MO.setSubReg(SubReg);
  SlotIndex Idx = LIS.InsertMachineInstrInMaps(New);

  // The range of the slot may have begun at the old instruction.
  LiveInterval &SlotLI = LSS.getInterval(P.Slot);
  SlotLI.addSegment({Idx, LIS.getInstructionIndex(Before).getDeadSlot(),
                     SlotLI.getValNumInfo(0)});
  return New;
}

/// Define the value that starts with \p Seg at the earlier index \p Idx.
static void moveStart(LiveRange::Segment &Seg, SlotIndex Idx) {
  if (Seg.end == Seg.start.getDeadSlot())
    Seg.end = Idx.getDeadSlot();
  Seg.start = Seg.valno->def = Idx;
}

/// A subrange may end at an instruction that reads only some of its lanes. Once
/// it has been refined, the parts that are not read there have to end earlier.
void SlotSplitter::shrinkSubRanges(LiveInterval &LI) {
  for (LiveInterval::SubRange &SR : LI.subranges())
    LIS.shrinkToUses(SR, LI.reg());
  LI.removeEmptySubRanges();
}

/// Start the values of \p LI that were defined at \p OldIdx at \p Defs instead,
/// which come just before. Computing the interval anew could make more lanes
/// live than its assignment allows.
void SlotSplitter::moveDefs(LiveInterval &LI, SlotIndex OldIdx,
                            ArrayRef<MachineInstr *> Defs) {
  LaneBitmask Moved;
  for (const MachineInstr *Def : Defs) {
    SlotIndex Idx = LIS.getInstructionIndex(*Def).getRegSlot();
    LaneBitmask Lanes =
        TRI.getSubRegIndexLaneMask(Def->getOperand(0).getSubReg()) &
        MRI.getMaxLaneMaskForVReg(LI.reg());
    Moved |= Lanes;
    LI.refineSubRanges(
        LIS.getVNInfoAllocator(), Lanes,
        [&](LiveInterval::SubRange &SR) {
          LiveRange::iterator Seg = SR.FindSegmentContaining(OldIdx);
          if (Seg == SR.end())
            SR.createDeadDef(Idx, LIS.getVNInfoAllocator());
          else
            moveStart(*Seg, Idx);
        },
        *LIS.getSlotIndexes(), TRI);
  }
  for (LiveInterval::SubRange &SR : LI.subranges())
    if ((SR.LaneMask & Moved).none())
      if (VNInfo *VNI = SR.getVNInfoAt(OldIdx); VNI && VNI->def == OldIdx)
        SR.removeValNo(VNI);
  shrinkSubRanges(LI);
}

/// Erase \p Old, and give its index to \p New, which comes just before.
void SlotSplitter::replace(MachineInstr &Old, MachineInstr &New) {
  LIS.RemoveMachineInstrFromMaps(New);
  LIS.ReplaceMachineInstrInMaps(Old, New);
  Old.eraseFromParent();
}

/// Replace \p A with \p New. The ranges of its register units have to be kept,
/// because that of a live-in cannot be computed again.
void SlotSplitter::replacePhysical(const Access &A,
                                   ArrayRef<MachineInstr *> New) {
  MachineInstr &Old = *A.MI;
  if (A.IsSave) {
    // Let the whole register be read at the same index as before.
    MachineInstr *Last = New.empty() ? nullptr : New.back();
    if (!Last) {
      Last = BuildMI(*Old.getParent(), Old, Old.getDebugLoc(),
                     TII.get(TargetOpcode::KILL));
      LIS.InsertMachineInstrInMaps(*Last);
    }
    MachineInstrBuilder(MF, Last).addReg(A.Reg, RegState::Implicit);
    replace(Old, *Last);
    return;
  }

  SlotIndex OldIdx = LIS.getInstructionIndex(Old).getRegSlot();
  for (const MachineInstr *Def : New.drop_back())
    for (MCRegUnit Unit : TRI.regunits(Def->getOperand(0).getReg()))
      if (LiveRange *LR = LIS.getCachedRegUnit(Unit))
        if (LiveRange::Segment *Seg = LR->getSegmentContaining(OldIdx))
          moveStart(*Seg, LIS.getInstructionIndex(*Def).getRegSlot());
  replace(Old, *New.back());
}

void SlotSplitter::rewrite(const Access &A, ArrayRef<Part> Parts,
                           SmallVectorImpl<MachineInstr *> &Dead) {
  MachineInstr &Old = *A.MI;
  if (!A.IsSave && !A.Words) {
    LiveRangeEdit::reduceToLiveness(Old);
    return;
  }

  SmallVector<MachineInstr *> New;
  for (const Part &P : Parts)
    if (A.Words & P.getWords())
      New.push_back(&emit(A, P, Old));
  if (A.Reg.isPhysical()) {
    replacePhysical(A, New);
    return;
  }
  if (A.Size == 1 && !A.IsSave) {
    replace(Old, *New.front());
    return;
  }

  LiveInterval &LI = LIS.getInterval(A.Reg);
  MCRegister PhysReg = VRM.getPhys(A.Reg);
  Matrix.unassign(LI);
  if (!LI.hasSubRanges() && A.Size > 1)
    LI.createSubRangeFrom(LIS.getVNInfoAllocator(),
                          MRI.getMaxLaneMaskForVReg(A.Reg), LI);
  if (A.IsSave) {
    // Each part gets subranges of its own, to end where it is saved.
    for (const MachineInstr *Save : New)
      if (unsigned SubReg =
              Save->findRegisterUseOperand(A.Reg, nullptr)->getSubReg())
        LI.refineSubRanges(
            LIS.getVNInfoAllocator(), TRI.getSubRegIndexLaneMask(SubReg),
            [](LiveInterval::SubRange &) {}, *LIS.getSlotIndexes(), TRI);
    shrinkSubRanges(LI);
    Old.setDesc(TII.get(TargetOpcode::KILL));
    Old.dropMemRefs(MF);
    Dead.push_back(&Old);
  } else {
    MachineOperand &FirstDef = New.front()->getOperand(0);
    FirstDef.setIsUndef(FirstDef.getSubReg() && !Old.getOperand(0).readsReg());
    moveDefs(LI, LIS.getInstructionIndex(Old).getRegSlot(), New);
    LIS.RemoveMachineInstrFromMaps(Old);
    Old.eraseFromParent();
    LI.clear();
    LIS.constructMainRangeFromSubranges(LI);
  }
  Matrix.assign(LI, PhysReg);
}

void SlotSplitter::split(int Slot, MutableArrayRef<Access> Accesses,
                         SmallVectorImpl<MachineInstr *> &Dead) {
  SlotRC = LSS.getIntervalRegClass(Slot);
  WordBits = getWordBits(Accesses);
  if (!WordBits)
    return;

  for (Access &A : Accesses)
    measure(A);
  dropUnreadWords(Accesses);
  auto All =
      maskTrailingOnes<WordMask>(TRI.getRegSizeInBits(*SlotRC) / WordBits);
  if (all_of(Accesses, [&](const Access &A) { return A.Words == All; }))
    return;

  SmallVector<Part> Parts = chooseParts(Accesses);
  for (Part &P : Parts)
    P.Slot = createSlot(Slot, P);
  for (const Access &A : Accesses)
    rewrite(A, Parts, Dead);
  MF.getFrameInfo().RemoveStackObject(Slot);
  ++NumSlotsSplit;
}

void llvm::splitSpillSlots(LiveIntervals &LIS, LiveStacks &LSS, VirtRegMap &VRM,
                           LiveRegMatrix &Matrix,
                           SmallVectorImpl<MachineInstr *> &Dead) {
  MachineFunction &MF = VRM.getMachineFunction();
  const TargetInstrInfo &TII = *MF.getSubtarget().getInstrInfo();
  if (!LSS.getNumIntervals() || !TII.enableRematSlices())
    return;
  // Liveness is not to be trusted after an error.
  if (MF.getProperties().hasFailedRegAlloc())
    return;

  // A slot has an interval if the spiller made it, and so all its accesses.
  MapVector<int, SmallVector<Access, 4>> Slots;
  for (MachineBasicBlock &MBB : MF) {
    for (MachineInstr &MI : MBB) {
      int Slot;
      Register Saved = TII.isStoreToStackSlot(MI, Slot);
      Register Reg = Saved ? Saved : TII.isLoadFromStackSlot(MI, Slot);
      if (Reg && LSS.hasInterval(Slot))
        Slots[Slot].push_back({&MI, Saved.isValid(), Reg});
    }
  }

  // The slots of an earlier run have only physical registers by now.
  Slots.remove_if([&](const auto &Entry) {
    return none_of(Entry.second,
                   [](const Access &A) { return A.Reg.isVirtual(); }) ||
           any_of(Entry.second, [&](const Access &A) {
             return A.Reg.isVirtual() && !VRM.hasPhys(A.Reg);
           });
  });
  if (Slots.empty())
    return;
  SlotSplitter Splitter(LIS, LSS, VRM, Matrix);
  for (auto &[Slot, Accesses] : Slots)
    Splitter.split(Slot, Accesses, Dead);
}
