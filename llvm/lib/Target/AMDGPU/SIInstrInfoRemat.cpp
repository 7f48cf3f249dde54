//===----------------------------------------------------------------------===//
//
// Part of the LLVM Project, under the Apache License v2.0 with LLVM Exceptions.
// See https://llvm.org/LICENSE.txt for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Chooses and emits the smallest def for the lanes that a use reads.
///
//===----------------------------------------------------------------------===//

#include "GCNSubtarget.h"
#include "MCTargetDesc/AMDGPUMCTargetDesc.h"
#include "SIInstrInfo.h"
#include "SIRematDef.h"
#include "llvm/ADT/Statistic.h"
#include "llvm/CodeGen/RematSlice.h"
#include "llvm/Support/CommandLine.h"

using namespace llvm;

#define DEBUG_TYPE "amdgpu-remat"

STATISTIC(NumNarrowed, "Number of narrowed defs");
STATISTIC(NumDwordsSaved, "Number of dwords saved by narrowing defs");

static cl::opt<bool> EnableRematSlices(
    "amdgpu-remat-slices",
    cl::desc("Rematerialize only the lanes of a value that are read"),
    cl::init(true), cl::Hidden);

static cl::opt<bool> EnableRestoreSlices(
    "amdgpu-restore-slices",
    cl::desc(
        "Save and restore only the lanes of a spilled value that are read"),
    cl::init(true), cl::Hidden);

/// A second load costs up to eight bytes of code and an issue slot, but shares
/// the wait with the first. It is worth that if it halves a load this wide.
static constexpr unsigned MinWidthToSplit = 8;

namespace {

/// Consecutive dwords of the register that is read.
struct DwordRange {
  unsigned First;
  unsigned Width;

  unsigned end() const { return First + Width; }
  unsigned getSubReg() const {
    return SIRegisterInfo::getSubRegFromChannel(First, Width);
  }
};

class SliceFinder {
  const SIInstrInfo &TII;
  const SIRegisterInfo &TRI;
  const MachineInstr &Orig;
  const RematUsePoint &Use;

  bool suitsReads(unsigned SubReg, LaneBitmask Lanes,
                  const TargetRegisterClass *RC) const;

public:
  /// What the result of Orig fills.
  const DwordRange Result;

  SliceFinder(const SIInstrInfo &TII, const MachineInstr &Orig,
              const RematUsePoint &Use)
      : TII(TII), TRI(TII.getRegisterInfo()), Orig(Orig), Use(Use),
        Result(getRange(Use.DefSubReg)) {}

  DwordRange getRange(unsigned SubReg) const {
    if (!SubReg)
      return {0, TRI.getNumCoveredRegs(Use.RC->getLaneMask())};
    return {TRI.getChannelFromSubReg(SubReg),
            TRI.getNumChannelsFromSubReg(SubReg)};
  }

  std::optional<AMDGPU::RematDef> getDef(DwordRange Range) const;
  RematSlice getSlice(DwordRange Range) const;
  RematSlice findSmallest(LaneBitmask Lanes) const;
  RematSlice findFirstOfTwo(unsigned SpanWidth) const;
};

} // end anonymous namespace

std::optional<AMDGPU::RematDef> SliceFinder::getDef(DwordRange Range) const {
  unsigned First = Range.First - Result.First;
  if (SIInstrInfo::isSMRD(Orig))
    return AMDGPU::narrowScalarLoad(TII, Orig, First, Range.Width);
  if (Result.Width != 2)
    return std::nullopt;
  return AMDGPU::narrowToHalf(TII, Orig, First ? AMDGPU::sub1 : AMDGPU::sub0,
                              Use.LIS);
}

/// Return the class for restoring \p Width dwords of a register of class \p RC.
static const TargetRegisterClass *getRestoreClass(const SIRegisterInfo &TRI,
                                                  const TargetRegisterClass *RC,
                                                  unsigned Width) {
  if (TRI.isSGPRClass(RC)) {
    if (Width <= 2)
      return Width == 1 ? &AMDGPU::SReg_32_XM0_XEXECRegClass
                        : &AMDGPU::SReg_64_XEXECRegClass;
    return TRI.getSGPRClassForBitWidth(32 * Width);
  }
  if (TRI.isVectorSuperClass(RC))
    return TRI.getVectorSuperClassForBitWidth(32 * Width);
  return TRI.isAGPRClass(RC) ? TRI.getAGPRClassForBitWidth(32 * Width)
                             : TRI.getVGPRClassForBitWidth(32 * Width);
}

RematSlice SliceFinder::getSlice(DwordRange Range) const {
  if (SIInstrInfo::isSpill(Orig))
    return {Range.getSubReg(), getRestoreClass(TRI, Use.RC, Range.Width)};

  std::optional<AMDGPU::RematDef> Def = getDef(Range);
  if (!Def)
    return RematSlice();
  const MCInstrDesc &Desc = TII.get(Def->Opcode);
  return {Range.getSubReg(), TII.getRegClass(Desc, 0),
          Desc.getOperandConstraint(0, MCOI::EARLY_CLOBBER) != -1};
}

/// Return true if the readers of \p Lanes can get them from a def of class
/// \p RC that computes \p SubReg.
bool SliceFinder::suitsReads(unsigned SubReg, LaneBitmask Lanes,
                             const TargetRegisterClass *RC) const {
  bool FitsInPlace = TRI.isSubRegValidForRegClass(Use.RC, SubReg);
  if (Use.Reads.empty())
    return FitsInPlace;

  LaneBitmask SliceLanes = TRI.getSubRegIndexLaneMask(SubReg);
  return all_of(Use.Reads, [&](const MachineOperand *Read) {
    LaneBitmask ReadLanes = TRI.getSubRegIndexLaneMask(Read->getSubReg());
    if ((ReadLanes & Lanes).none() || ReadLanes == SliceLanes)
      return true;
    // The other lanes of this reader are undefined, or come from other defs.
    if ((ReadLanes & ~SliceLanes).any())
      return FitsInPlace;
    unsigned Inner = TRI.reverseComposeSubRegIndices(SubReg, Read->getSubReg());
    return Inner && TRI.getSubClassWithSubReg(RC, Inner);
  });
}

RematSlice SliceFinder::findSmallest(LaneBitmask Lanes) const {
  // A dword has two lanes.
  unsigned Low = countr_zero(Lanes.getAsInteger()) / 2;
  unsigned High = Lanes.getHighestLane() / 2;

  for (unsigned Width : {1, 2, 3, 4, 8, 16}) {
    if (Width >= Result.Width)
      break;
    // Prefer the start that is best aligned, and then the lowest. It is the
    // least likely to need an early clobber, or a larger offset.
    SmallVector<DwordRange, 8> Ranges;
    for (DwordRange Range{Result.First, Width};
         Range.First <= Low && Range.end() <= Result.end(); ++Range.First)
      if (High < Range.end())
        Ranges.push_back(Range);
    std::stable_partition(Ranges.begin(), Ranges.end(), [&](DwordRange Range) {
      return (Range.First - Result.First) % PowerOf2Ceil(Width) == 0;
    });

    for (DwordRange Range : Ranges) {
      RematSlice Slice = getSlice(Range);
      if (Slice && suitsReads(Slice.SubReg, Lanes, Slice.DefRC))
        return Slice;
    }
  }
  return RematSlice();
}

/// If two slices are cheaper than one of \p SpanWidth dwords, return the lower.
RematSlice SliceFinder::findFirstOfTwo(unsigned SpanWidth) const {
  RematSlice Best;
  unsigned MaxWidth = SpanWidth / 2;
  LaneBitmask LowLanes;
  for (unsigned Dword = Result.First; Dword != Result.end(); ++Dword) {
    LaneBitmask Next =
        Use.Lanes & TRI.getSubRegIndexLaneMask(TRI.getSubRegFromChannel(Dword));
    LowLanes |= Next;
    if (Next.none() || LowLanes == Use.Lanes)
      continue;

    RematSlice Low = findSmallest(LowLanes);
    RematSlice High = findSmallest(Use.Lanes & ~LowLanes);
    if (!Low || !High)
      continue;
    // An operand reads one register, so the cut cannot go through it.
    if (any_of(Use.Reads, [&](const MachineOperand *Read) {
          LaneBitmask Lanes = TRI.getSubRegIndexLaneMask(Read->getSubReg());
          return (Lanes & LowLanes).any() &&
                 (Lanes & Use.Lanes & ~LowLanes).any();
        }))
      continue;
    DwordRange A = getRange(Low.SubReg), B = getRange(High.SubReg);
    if (A.end() <= B.First && A.Width + B.Width <= MaxWidth) {
      Best = Low;
      MaxWidth = A.Width + B.Width - 1;
    }
  }
  return Best;
}

bool SIInstrInfo::enableRematSlices() const { return EnableRematSlices; }

RematSlice SIInstrInfo::getRematSlice(const MachineInstr &Orig,
                                      const RematUsePoint &Use) const {
  // Extra implicit operands mean something that a new instruction would lose.
  // That of an SGPR restore is the stack pointer, which a new one gets too.
  if (!EnableRematSlices ||
      (isSpill(Orig) ? !EnableRestoreSlices
                     : Orig.getNumImplicitOperands() !=
                           Orig.getDesc().implicit_uses().size()))
    return RematSlice();

  SliceFinder Finder(*this, Orig, Use);
  RematSlice Span = Finder.findSmallest(Use.Lanes);
  unsigned SpanWidth =
      (Span ? Finder.getRange(Span.SubReg) : Finder.Result).Width;
  if (Use.MaySplit && SpanWidth >= MinWidthToSplit)
    if (RematSlice First = Finder.findFirstOfTwo(SpanWidth))
      return First;
  return Span;
}

void SIInstrInfo::reMaterialize(MachineBasicBlock &MBB,
                                MachineBasicBlock::iterator I, Register DestReg,
                                unsigned SubIdx, const MachineInstr &Orig,
                                const RematUsePoint &Use,
                                const RematSlice &Slice) const {
  if (!Slice) {
    TargetInstrInfo::reMaterialize(MBB, I, DestReg, SubIdx, Orig, Use, Slice);
    return;
  }

  SliceFinder Finder(*this, Orig, Use);
  DwordRange Range = Finder.getRange(Slice.SubReg);
  int FI;
  if (isLoadFromStackSlot(Orig, FI)) {
    loadRegFromStackSlot(MBB, I, DestReg, FI, Slice.DefRC, Register());
  } else {
    std::optional<AMDGPU::RematDef> Def = Finder.getDef(Range);
    assert(Def && "Not a slice that getRematSlice offers");
    BuildMI(MBB, I, Orig.getDebugLoc(), get(Def->Opcode), DestReg)
        .add(Def->Sources)
        .setMIFlags(Orig.getFlags());
  }

  MachineInstr &New = *std::prev(I);
  New.getOperand(0).setSubReg(SubIdx);
  New.getOperand(0).setIsUndef(SubIdx);
  New.clearKillInfo();
  MachineFunction &MF = *MBB.getParent();
  New.dropMemRefs(MF);
  for (const MachineMemOperand *MMO : Orig.memoperands())
    New.addMemOperand(MF, MF.getMachineMemOperand(
                              MMO, 4 * (Range.First - Finder.Result.First),
                              LLT::scalar(32 * Range.Width)));

  ++NumNarrowed;
  if (!Use.IsRest)
    NumDwordsSaved += Finder.Result.Width;
  NumDwordsSaved -= Range.Width;
}
