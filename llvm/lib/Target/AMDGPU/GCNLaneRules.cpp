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
#include "SIMachineFunctionInfo.h"
#include "llvm/ADT/SetVector.h"

using namespace llvm;

using Effects = ArrayRef<GCNLaneEffect>;

void GCNLaneReport::add(const MachineBasicBlock &MBB, const Twine &Subject,
                        const Twine &Problem) {
  if (!isFull())
    raw_string_ostream(Errors.emplace_back())
        << "wrong lane in function '" << MBB.getParent()->getName() << "', "
        << printMBBReference(MBB) << ": " << Subject << "\n  " << Problem;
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
      // A whole-wave copy saves EXEC. What that writes is checked by value.
      if (Effect.HasSideEffects && !Effect.RestoresExec)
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

/// Terms do not tell the threads of a wave apart. What the allocator can get
/// wrong about them is to put vector code above the start of a join block,
/// where only the threads from one predecessor are active.
static void checkPrologue(Effects Before, Effects After,
                          const SIRegisterInfo &TRI, GCNLaneReport &Report) {
  const GCNLaneEffect *First = find_if(Before, [](const GCNLaneEffect &Effect) {
    return Effect.Tag || Effect.IsPerThread;
  });
  if (First == Before.end() || !First->RestoresExec)
    return;

  bool IsWholeWave = false;
  for (const GCNLaneEffect &Effect : After) {
    if (Effect.Tag)
      return;
    if (Effect.MI->modifiesRegister(AMDGPU::EXEC, &TRI))
      IsWholeWave = !IsWholeWave;
    if (Effect.IsPerThread && !IsWholeWave)
      Report.add(*Effect.MI, "it runs before EXEC is restored");
  }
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

  auto IsExec = [&](const MachineOperand &Src) {
    if (!Src.isReg())
      return false;
    Register Reg = Src.getReg();
    if (Reg.isVirtual())
      if (const MachineInstr *Def =
              MI.getMF()->getRegInfo().getUniqueVRegDef(Reg);
          Def && Def->isFullCopy())
        Reg = Def->getOperand(1).getReg();
    return Reg == TII.getRegisterInfo().getExec();
  };
  return Name.starts_with("S_AND_B")
             ? any_of(MI.explicit_uses(), IsExec)
             : Name.starts_with("S_ANDN2_B") && IsExec(MI.getOperand(1));
}

/// Terms also take a repeated compare or carry for equal to the first one,
/// though it is zero for the threads that are now inactive.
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

/// Frame lowering will write these registers without regard to their contents.
static void checkArguments(const MachineFunction &MF, Effects Entry,
                           const SIRegisterInfo &TRI, GCNLaneReport &Report) {
  auto IsCopied = [&](MCRegister Argument) {
    return any_of(Entry, [&](const GCNLaneEffect &Effect) {
      return any_of(make_second_range(Effect.Writes), [&](GCNLaneTermRef T) {
        return T->isVariable() && T->getSpace() == GCNLaneTerm::Reg &&
               TRI.regsOverlap(Lo_32(T->Id), Argument);
      });
    });
  };

  const SIMachineFunctionInfo &Info = *MF.getInfo<SIMachineFunctionInfo>();
  Register Descriptor = Info.getScratchRSrcReg();
  for (MCRegister Argument : make_first_range(MF.getRegInfo().liveins())) {
    for (Register Reserved : {Descriptor, Info.getSGPRForEXECCopy()}) {
      // The descriptor may be an argument itself.
      if (Reserved && Descriptor != Argument &&
          TRI.regsOverlap(Reserved, Argument) && IsCopied(Argument))
        Report.add(MF.front(), TRI.getName(Argument),
                   Twine("this argument overlaps the reserved ") +
                       TRI.getName(Reserved));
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

  const SIRegisterInfo &TRI =
      *MF.getSubtarget<GCNSubtarget>().getRegisterInfo();
  checkArguments(MF, Before[MF.front().getNumber()].Effects, TRI, Report);
  checkNewMasks(After, MF, Report);
  for (const MachineBasicBlock &MBB : MF) {
    Effects Old = Before[MBB.getNumber()].Effects;
    Effects New = After[MBB.getNumber()].Effects;
    checkSideEffects(MBB, Old, New, MayReorder, Report);
    checkPrologue(Old, New, TRI, Report);
  }
  return true;
}
