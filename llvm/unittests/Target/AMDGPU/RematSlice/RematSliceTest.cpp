//===----------------------------------------------------------------------===//
//
// Part of the LLVM Project, under the Apache License v2.0 with LLVM Exceptions.
// See https://llvm.org/LICENSE.txt for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "llvm/CodeGen/RematSlice.h"
#include "CodeGenTestBase.h"
#include "GCNSubtarget.h"
#include "MCTargetDesc/AMDGPUMCTargetDesc.h"
#include "llvm/CodeGen/LiveIntervals.h"
#include "llvm/CodeGen/RematSlicer.h"
#include "llvm/Support/TargetSelect.h"

using namespace llvm;

namespace {

class RematSliceTest : public CodeGenTestBase {
protected:
  MachineFunction *MF = nullptr;
  const SIInstrInfo *TII = nullptr;
  MachineInstr *Move = nullptr, *Load = nullptr, *Reader = nullptr;

  void SetUp() override {
    LLVMInitializeAMDGPUTargetInfo();
    LLVMInitializeAMDGPUTarget();
    LLVMInitializeAMDGPUTargetMC();
    setUpImpl("amdgcn--", "gfx900", "");
    ASSERT_TRUE(parseMIR(R"(
---
name: f
tracksRegLiveness: true
body: |
  bb.0:
    %0:sreg_64 = S_MOV_B64_IMM_PSEUDO 8589934593
    %1:sgpr_512 = S_LOAD_DWORDX16_IMM %0, 0, 0 :: (invariant load (s512), addrspace 4)
    S_NOP 0, implicit %1.sub1, implicit %1.sub14
    S_ENDPGM 0, implicit %0
...
)"));
    MF = &getMF("f");
    TII = MF->getSubtarget<GCNSubtarget>().getInstrInfo();
    Move = &MF->front().front();
    Load = Move->getNextNode();
    Reader = Load->getNextNode();
  }

  LaneBitmask getLanes(unsigned SubReg) const {
    return TII->getRegisterInfo().getSubRegIndexLaneMask(SubReg);
  }
};

/// A target that knows only getRematSlice, and offers the high half of a move.
class HighHalfInstrInfo : public TargetInstrInfo {
  const SIInstrInfo &Real;

public:
  HighHalfInstrInfo(const SIInstrInfo &Real)
      : TargetInstrInfo(Real.getRegisterInfo()), Real(Real) {}

  bool enableRematSlices() const override { return true; }

  RematSlice getRematSlice(const MachineInstr &,
                           const RematUsePoint &Use) const override {
    if (Use.Lanes != TRI.getSubRegIndexLaneMask(AMDGPU::sub1))
      return RematSlice();
    return {AMDGPU::sub1, &AMDGPU::SReg_32RegClass};
  }

  using TargetInstrInfo::reMaterialize;
  void reMaterialize(MachineBasicBlock &MBB, MachineBasicBlock::iterator I,
                     Register DestReg, unsigned SubIdx,
                     const MachineInstr &Orig, const RematUsePoint &Use,
                     const RematSlice &Slice) const override {
    if (!Slice)
      return TargetInstrInfo::reMaterialize(MBB, I, DestReg, SubIdx, Orig, Use,
                                            Slice);
    BuildMI(MBB, I, DebugLoc(), Real.get(AMDGPU::S_MOV_B32))
        .addDef(DestReg, getUndefRegState(SubIdx), SubIdx)
        .addImm(Hi_32(Orig.getOperand(1).getImm()));
  }
};

TEST_F(RematSliceTest, CallerAsksForDistantLanes) {
  const MachineOperand *Reads[] = {&Reader->getOperand(1),
                                   &Reader->getOperand(2)};
  RematUsePoint Use;
  Use.RC = &AMDGPU::SGPR_512RegClass;
  Use.Lanes = getLanes(AMDGPU::sub1) | getLanes(AMDGPU::sub14);
  Use.Reads = Reads;
  EXPECT_FALSE(TII->getRematSlice(*Load, Use));

  Use.MaySplit = true;
  EXPECT_EQ(TII->getRematSlice(*Load, Use).SubReg, AMDGPU::sub1);

  Use.Lanes = getLanes(AMDGPU::sub14);
  Use.MaySplit = false;
  Use.IsRest = true;
  RematSlice Slice = TII->getRematSlice(*Load, Use);
  ASSERT_EQ(Slice.SubReg, AMDGPU::sub14);

  Register Reg = MF->getRegInfo().createVirtualRegister(Slice.DefRC);
  TII->reMaterialize(MF->front(), Reader, Reg, 0, *Load, Use, Slice);
  const MachineInstr &New = *Reader->getPrevNode();
  EXPECT_EQ(New.getOpcode(), AMDGPU::S_LOAD_DWORD_IMM);
  EXPECT_EQ(New.getOperand(2).getImm(), 56);
}

TEST_F(RematSliceTest, GenericCodeAsksTarget) {
  HighHalfInstrInfo Target(*TII);
  Register Reg =
      MF->getRegInfo().createVirtualRegister(&AMDGPU::SGPR_64RegClass);
  Target.reMaterialize(MF->front(), Reader, Reg, 0, *Move,
                       getLanes(AMDGPU::sub1));
  const MachineInstr &High = *Reader->getPrevNode();
  EXPECT_EQ(High.getOpcode(), AMDGPU::S_MOV_B32);
  EXPECT_EQ(High.getOperand(0).getSubReg(), AMDGPU::sub1);
  EXPECT_EQ(High.getOperand(1).getImm(), 2);

  Target.reMaterialize(MF->front(), Reader, Reg, 0, *Move,
                       getLanes(AMDGPU::sub0));
  EXPECT_EQ(Reader->getPrevNode()->getOpcode(), Move->getOpcode());
}

TEST_F(RematSliceTest, CallerUsesSlicer) {
  MachineOperand *Read = &Reader->getOperand(2);
  SmallVector<Register, 2> Regs =
      RematSlicer(*MF, MFAM.getResult<LiveIntervalsAnalysis>(*MF))
          .rematerializeForReads(*Load, Read, *Reader);
  ASSERT_EQ(Regs.size(), 1U);
  EXPECT_EQ(Read->getReg(), Regs.front());
  EXPECT_EQ(Reader->getPrevNode()->getOpcode(), AMDGPU::S_LOAD_DWORD_IMM);
}

} // end anonymous namespace
