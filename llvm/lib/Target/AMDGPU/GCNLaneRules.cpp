//===----------------------------------------------------------------------===//
//
// Part of the LLVM Project, under the Apache License v2.0 with LLVM Exceptions.
// See https://llvm.org/LICENSE.txt for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "GCNLaneRules.h"
#include "GCNSubtarget.h"
#include "MCTargetDesc/AMDGPUMCTargetDesc.h"
#include "llvm/ADT/SetVector.h"

using namespace llvm;

using Effects = ArrayRef<GCNLaneEffect>;

void GCNLaneReport::add(const MachineBasicBlock &MBB, const Twine &Subject,
                        const Twine &Problem) {
  if (!isFull())
    raw_string_ostream((Warns ? Warnings : Errors).emplace_back())
        << (Warns ? "unproven" : "wrong") << " lane in function '"
        << MBB.getParent()->getName() << "', " << printMBBReference(MBB) << ": "
        << Subject << "\n  " << Problem;
}

void GCNLaneReport::add(const MachineInstr &MI, const Twine &Problem) {
  std::string Text;
  raw_string_ostream OS(Text);
  MI.print(OS, /*IsStandalone=*/false, /*SkipOpers=*/false,
           /*SkipDebugLoc=*/true, /*AddNewLine=*/false);
  add(*MI.getParent(), Text, Problem);
}

static void checkSideEffects(const MachineBasicBlock &MBB, Effects Before,
                             Effects After, bool MayReorder,
                             GCNLaneReport &Report) {
  DenseMap<unsigned, const GCNLaneEffect *> Missing;
  for (const GCNLaneEffect &Effect : Before)
    if (Effect.HasSideEffects || Effect.MayLoad)
      Missing[Effect.Tag] = &Effect;

  const GCNLaneEffect *Previous = Before.begin();
  for (const GCNLaneEffect &Effect : After) {
    if (!Effect.Tag) {
      if (Effect.HasSideEffects)
        Report.add(*Effect.MI, "it has side effects, and is new or was edited");
    } else if (const GCNLaneEffect *Original = Missing.lookup(Effect.Tag)) {
      Missing.erase(Effect.Tag);
      if (std::exchange(Previous, Original) > Original && !MayReorder)
        Report.add(*Effect.MI, "it has changed places with an instruction that "
                               "touches memory or has side effects");
    }
  }

  const TargetInstrInfo &TII = *MBB.getParent()->getSubtarget().getInstrInfo();
  for (const GCNLaneEffect &Effect : Before)
    if (Effect.HasSideEffects && Missing.contains(Effect.Tag))
      Report.add(MBB, TII.getName(Effect.Opcode),
                 "it has side effects, and is gone");
}

/// Return true if the inactive threads' bits of the mask \p MO do not matter.
static bool ignoresInactiveBits(const MachineOperand &MO,
                                const SIInstrInfo &TII) {
  const MachineInstr &MI = *MO.getParent();
  StringRef Name = TII.getName(MI.getOpcode());
  if (Name.starts_with("V_CNDMASK") || Name.starts_with("V_ADDC") ||
      Name.starts_with("V_SUBB"))
    return &MO == TII.getNamedOperand(MI, AMDGPU::OpName::src2);

  if (Name.starts_with("S_AND_SAVEEXEC"))
    return true;

  // A copy of EXEC from further above may have more threads.
  auto IsCurrent = [&](const MachineInstr &Copy) {
    const MachineInstr *Above = MI.getPrevNode();
    while (Above && Above != &Copy && !GCNLaneThreads::writesExec(*Above))
      Above = Above->getPrevNode();
    return Above == &Copy;
  };
  auto IsExec = [&](const MachineOperand &Src) {
    if (!Src.isReg())
      return false;
    Register Reg = Src.getReg();
    if (Reg.isVirtual())
      if (const MachineInstr *Def =
              MI.getMF()->getRegInfo().getUniqueVRegDef(Reg);
          Def && Def->isFullCopy() && IsCurrent(*Def))
        Reg = Def->getOperand(1).getReg();
    return Reg == TII.getRegisterInfo().getExec();
  };
  return Name.starts_with("S_AND_B")
             ? any_of(MI.explicit_uses(), IsExec)
             : Name.starts_with("S_ANDN2_B") && IsExec(MI.getOperand(1));
}

/// Terms prove a repeated compare or carry for the threads that are active at
/// its reader. For the others, it may be zero where the first one was not.
static void checkNewMasks(ArrayRef<GCNLaneRecord::Block> After,
                          const MachineFunction &MF, GCNLaneReport &Report) {
  const SIInstrInfo &TII = *MF.getSubtarget<GCNSubtarget>().getInstrInfo();
  const MachineRegisterInfo &MRI = MF.getRegInfo();
  if (MRI.isConstantPhysReg(AMDGPU::EXEC))
    return;

  SmallPtrSet<const MachineInstr *, 16> NewBitwise;
  SmallSetVector<const MachineInstr *, 16> Masks;
  for (const GCNLaneRecord::Block &Block : After) {
    for (const GCNLaneEffect &Effect : Block.Effects) {
      if (Effect.Tag)
        continue;
      StringRef Name = TII.getName(Effect.Opcode).rsplit('_').first;
      if (is_contained({"S_AND", "S_ANDN2", "S_OR", "S_ORN2", "S_XOR"}, Name) &&
          Effect.MI->registerDefIsDead(AMDGPU::SCC, /*TRI=*/nullptr))
        NewBitwise.insert(Effect.MI);
      else if (SIInstrInfo::isVOP3(*Effect.MI))
        Masks.insert(Effect.MI);
    }
  }

  for (unsigned I = 0; I != Masks.size(); ++I) {
    for (const MachineOperand &Def : Masks[I]->defs()) {
      if (!Def.getReg().isVirtual() ||
          !TII.getRegisterInfo().isSGPRReg(MRI, Def.getReg()))
        continue;
      for (const MachineOperand &MO : MRI.use_nodbg_operands(Def.getReg())) {
        const MachineInstr &MI = *MO.getParent();
        if (ignoresInactiveBits(MO, TII))
          continue;
        if (NewBitwise.contains(&MI) && MI.getOperand(0).getReg().isVirtual())
          Masks.insert(&MI);
        else
          Report.add(MI, "it reads the bits of inactive threads from a mask "
                         "that was computed again");
      }
    }
  }
}

bool llvm::checkLaneRules(const MachineFunction &MF,
                          ArrayRef<GCNLaneRecord::Block> Before,
                          ArrayRef<GCNLaneRecord::Block> After, bool MayReorder,
                          GCNLaneReport &Report) {
  if (!equal(Before, After,
             [](const GCNLaneRecord::Block &A, const GCNLaneRecord::Block &B) {
               return A.Successors == B.Successors;
             })) {
    Report.add(MF.front(), "its blocks", "the control flow has changed");
    return false;
  }

  checkNewMasks(After, MF, Report);
  for (const MachineBasicBlock &MBB : MF) {
    const GCNLaneRecord::Block &Old = Before[MBB.getNumber()];
    const GCNLaneRecord::Block &New = After[MBB.getNumber()];
    if (Old.NumSegments != New.NumSegments) {
      Report.add(MBB, "its writes of EXEC", "one is gone, or was edited");
      return false;
    }
    checkSideEffects(MBB, Old.Effects, New.Effects, MayReorder, Report);
  }
  return true;
}
