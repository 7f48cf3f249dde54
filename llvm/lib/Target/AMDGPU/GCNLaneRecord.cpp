//===----------------------------------------------------------------------===//
//
// Part of the LLVM Project, under the Apache License v2.0 with LLVM Exceptions.
// See https://llvm.org/LICENSE.txt for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "GCNLaneRecord.h"
#include "GCNLaneMemory.h"
#include "GCNSubtarget.h"
#include "MCTargetDesc/AMDGPUMCTargetDesc.h"
#include "SIInstrInfo.h"
#include "SIMachineFunctionInfo.h"
#include "Utils/AMDGPUBaseInfo.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/CodeGen/LiveIntervals.h"

using namespace llvm;

using Term = GCNLaneTerm;
using Halves = SmallVector<GCNLaneTermRef, 4>;

/// Far above the numbers that debug info uses.
static constexpr unsigned FirstTag = 1U << 30;
/// A meta instruction may not carry a number. Those that name registers are
/// neither added nor removed, so they are counted instead, from here.
static constexpr unsigned FirstMetaTag = 1U << 29;
/// For the instructions without a number in an input that was written by hand.
static constexpr unsigned FirstSpareTag = 1U << 28;

namespace {

/// Describes the instructions of one of the two functions.
class Describer {
  const GCNSubtarget &ST;
  const SIInstrInfo &TII;
  const SIRegisterInfo &TRI;
  const MachineRegisterInfo &MRI;
  const LiveIntervals *LIS;
  GCNLaneTermPool &Terms;
  const Term::KindTy Side;
  mutable GCNLaneMemory Memory;

  Halves getRange(uint64_t Id, unsigned First, unsigned Count,
                  bool IsVector) const;
  Halves getLocation(Register Reg, unsigned SubReg = 0) const;
  Halves getLocation(const MachineOperand &MO) const {
    return getLocation(MO.getReg(), MO.getSubReg());
  }
  Halves getConstant(uint64_t Value, unsigned Size) const;
  Halves read(const MachineOperand &MO) const;
  void write(GCNLaneEffect &Effect, const MachineOperand &Def,
             ArrayRef<GCNLaneTermRef> Value) const;

  Halves evaluate(const MachineInstr &MI, unsigned OpNo, unsigned Size) const;
  Halves evaluateLoad(const MachineInstr &MI, unsigned Size) const;
  Halves evaluateByDword(const MachineInstr &MI) const;
  Halves evaluateOnImmediates(const MachineInstr &MI) const;

  bool describeTransfer(const MachineInstr &MI, GCNLaneEffect &Effect) const;
  void describeSpill(const MachineInstr &MI, GCNLaneEffect &Effect) const;
  void describeInserted(const MachineInstr &MI, GCNLaneEffect &Effect) const;
  void describeOriginal(const MachineInstr &MI, GCNLaneEffect &Effect) const;

public:
  Describer(const MachineFunction &MF, GCNLaneTermPool &Terms,
            Term::KindTy Side, const LiveIntervals *LIS = nullptr)
      : ST(MF.getSubtarget<GCNSubtarget>()), TII(*ST.getInstrInfo()),
        TRI(*ST.getRegisterInfo()), MRI(MF.getRegInfo()), LIS(LIS),
        Terms(Terms), Side(Side), Memory(TII, MF.getDataLayout(), Terms, Side) {
  }

  /// \p Original is the description that was recorded for it, if any.
  GCNLaneEffect describe(const MachineInstr &MI, unsigned Tag,
                         const GCNLaneEffect *Original, bool IsWholeWave) const;
};

} // end anonymous namespace

static bool isIgnored(const MachineInstr &MI) {
  return MI.isDebugInstr() || MI.isBundle() ||
         (MI.isMetaInstruction() &&
          none_of(MI.operands(), std::mem_fn(&MachineOperand::isReg)));
}

/// Hash the opcode, and the first \p NumOperands operands of \p MI.
static uint64_t getSignature(const MachineInstr &MI, unsigned NumOperands) {
  // The opcode of an MFMA changes with the bank of its registers.
  int WithAGPRs = AMDGPU::getMFMASrcCVDstAGPROp(MI.getOpcode());
  hash_code Hash = hash_value(
      WithAGPRs == -1 ? MI.getOpcode() : static_cast<unsigned>(WithAGPRs));
  for (const MachineOperand &MO : MI.operands()) {
    if (MO.getOperandNo() == NumOperands)
      return hash_combine(Hash, MO.isReg() && MO.isImplicit());
    if (MO.isReg())
      Hash = hash_combine(Hash, MO.isDef());
    else if (MO.isMBB())
      Hash = hash_combine(Hash, MO.getMBB()->getNumber());
    else
      Hash = hash_combine(Hash, MO);
  }
  return hash_combine(Hash, true);
}

static bool isVector(Register Reg, const MachineRegisterInfo &MRI) {
  const auto &TRI =
      *static_cast<const SIRegisterInfo *>(MRI.getTargetRegisterInfo());
  const TargetRegisterClass *RC = TRI.getRegClassForReg(MRI, Reg);
  return RC && SIRegisterInfo::hasVectorRegisters(RC);
}

static LaneBitmask getLaneOfHalf(const TargetRegisterInfo &TRI, unsigned Half) {
  return TRI.getSubRegIndexLaneMask(
      TRI.composeSubRegIndices(SIRegisterInfo::getSubRegFromChannel(Half / 2),
                               Half % 2 ? AMDGPU::hi16 : AMDGPU::lo16));
}

Halves Describer::getRange(uint64_t Id, unsigned First, unsigned Count,
                           bool IsVector) const {
  Halves Result;
  for (unsigned Half : seq(First, First + Count))
    Result.push_back(Terms.get(Side, Id, Half, IsVector));
  return Result;
}

Halves Describer::getLocation(Register Reg, unsigned SubReg) const {
  if (!Reg)
    return {};
  const TargetRegisterClass *RC = TRI.getRegClassForReg(MRI, Reg);
  auto Get = [&](Register Whole, unsigned First, unsigned Count) {
    return getRange(Whole.id(), First, Count, isVector(Whole, MRI));
  };
  if (SubReg)
    return Get(Reg, TRI.getSubRegIdxOffset(SubReg) / 16,
               TRI.getSubRegIdxSize(SubReg) / 16);

  unsigned Size = RC ? divideCeil(TRI.getRegSizeInBits(*RC), 16) : 1;
  if (Reg.isVirtual() || Size == 2)
    return Get(Reg, 0, Size);

  // Physical registers overlap, so name them all by their dwords.
  if (Size == 1) {
    for (MCPhysReg Dword : TRI.superregs(Reg))
      if (unsigned Half = TRI.getSubRegIndex(Dword, Reg);
          !TRI.getSubReg(Dword, AMDGPU::sub0) &&
          (Half == AMDGPU::lo16 || Half == AMDGPU::hi16))
        return Get(Dword, Half == AMDGPU::hi16, 1);
    return Get(Reg, 0, 1);
  }
  Halves Result;
  for (unsigned I : seq(Size / 2)) {
    MCRegister Dword = TRI.getSubReg(Reg, TRI.getSubRegFromChannel(I));
    Result.append(Dword ? Get(Dword, 0, 2) : Get(Reg, 2 * I, 2));
  }
  return Result;
}

Halves Describer::getConstant(uint64_t Value, unsigned Size) const {
  Halves Result;
  for (unsigned Half : seq(Size))
    Result.push_back(Terms.get(
        Term::Constant, Half < 2 ? Lo_32(Value) : Hi_32(Value), Half % 2));
  return Result;
}

Halves Describer::read(const MachineOperand &MO) const {
  if (!MO.isReg())
    return {Terms.get(Term::Symbol, hash_value(MO))};

  Halves Value = getLocation(MO);
  GCNLaneTermRef Undefined = Terms.get(Term::Undefined);
  if (MO.isUndef())
    return Halves(Value.size(), Undefined);

  // After coalescing, a lane that the program left undefined can share its name
  // with an unrelated def. Only the live interval still tells them apart.
  if (LIS && MO.getReg().isVirtual() && !MO.isInternalRead() &&
      LIS->hasInterval(MO.getReg())) {
    const LiveInterval &LI = LIS->getInterval(MO.getReg());
    if (LI.hasSubRanges()) {
      SlotIndex Idx = LIS->getInstructionIndex(*MO.getParent());
      LaneBitmask Live = LI.getLiveLanesAt(Idx);
      for (GCNLaneTermRef &Half : Value)
        if ((getLaneOfHalf(TRI, Half->Half) & Live).none())
          Half = Undefined;
    }
  }

  // An early clobber is written before the sources are read.
  if (Side == Term::After && !MO.isTied() && !MO.isImplicit())
    for (const MachineOperand &Def : MO.getParent()->all_defs())
      if (Def.isEarlyClobber())
        for (GCNLaneTermRef Half : getLocation(Def))
          replace(Value, Half, Undefined);
  return Value;
}

void Describer::write(GCNLaneEffect &Effect, const MachineOperand &Def,
                      ArrayRef<GCNLaneTermRef> Value) const {
  // A result is written to the null register in order to drop it.
  if (Def.getReg().isPhysical() && TRI.isConstantPhysReg(Def.getReg()))
    return;
  GCNLaneTermRef Undefined = Terms.get(Term::Undefined);
  // The last write to a variable counts, so these go first.
  if (Def.isUndef() && Def.getSubReg())
    for (GCNLaneTermRef Half : getLocation(Def.getReg()))
      Effect.Writes.insert(Effect.Writes.begin(), {Half, Undefined});
  for (auto [I, Half] : enumerate(getLocation(Def)))
    Effect.Writes.emplace_back(Half, I < Value.size() ? Value[I] : Undefined);
}

Halves Describer::evaluateLoad(const MachineInstr &MI, unsigned Size) const {
  Halves Address = read(*TII.getNamedOperand(MI, AMDGPU::OpName::sbase));
  if (const MachineOperand *MO =
          TII.getNamedOperand(MI, AMDGPU::OpName::soffset))
    Address.append(read(*MO));

  const MachineOperand *Imm = TII.getNamedOperand(MI, AMDGPU::OpName::offset);
  if (Imm && !Imm->isImm())
    return {};
  int64_t Offset = Imm ? Imm->getImm() : 0;
  if (ST.getGeneration() < AMDGPUSubtarget::VOLCANIC_ISLANDS)
    Offset *= 4;

  // With scale_offset the address depends on the size. A buffer load differs
  // from a plain one in the length of its address.
  uint32_t Policy = TII.getNamedImmOperand(MI, AMDGPU::OpName::cpol);
  uint64_t Mode = Make_64(Policy & AMDGPU::CPol::SCAL ? Size : 0, Policy);
  Halves Value;
  for (int64_t Half : seq<int64_t>(Size)) {
    Halves Args = Address;
    Args.append(Memory.getReads(MI, Half / 2));
    Value.push_back(
        Terms.get(Term::Memory, Mode, Half % 2, Offset + 4 * (Half / 2), Args));
  }
  return Value;
}

/// Evaluate a 64-bit scalar operation whose sources are all immediates.
Halves Describer::evaluateOnImmediates(const MachineInstr &MI) const {
  if (!all_of(MI.explicit_uses(), std::mem_fn(&MachineOperand::isImm)))
    return {};
  auto Src = [&](unsigned I) {
    return APInt(64, MI.getOperand(I + 1).getImm());
  };

  APInt Value(64, 0);
  switch (MI.getOpcode()) {
  case AMDGPU::S_BREV_B64:
    Value = Src(0).reverseBits();
    break;
  case AMDGPU::S_BFM_B64:
    Value = APInt::getLowBitsSet(64, Src(0).urem(64)).shl(Src(1).urem(64));
    break;
  case AMDGPU::S_BITREPLICATE_B64_B32:
    for (unsigned Bit : seq(64U))
      Value.setBitVal(Bit, Src(0)[Bit / 2]);
    break;
  case AMDGPU::S_ADD_U64:
    Value = Src(0) + Src(1);
    break;
  case AMDGPU::S_SUB_U64:
    Value = Src(0) - Src(1);
    break;
  case AMDGPU::S_MUL_U64:
  case AMDGPU::S_MUL_U64_U32_PSEUDO:
  case AMDGPU::S_MUL_I64_I32_PSEUDO:
    Value = Src(0) * Src(1);
    break;
  default:
    return {};
  }
  return getConstant(Value.getZExtValue(), 4);
}

/// Evaluate the operations in which a dword of the result is a 32-bit operation
/// on one dword of each source, and those 32-bit operations themselves.
Halves Describer::evaluateByDword(const MachineInstr &MI) const {
  Halves Value;
  auto Append = [&](unsigned Opcode, unsigned Dword, unsigned NumDwords = 1) {
    Halves Args;
    for (const MachineOperand &MO : MI.explicit_uses()) {
      Halves Src = MO.isImm() ? getConstant(MO.getImm(), 4) : read(MO);
      Src.resize(4, Src.front());
      append_range(Args, ArrayRef(Src).slice(2 * Dword, 2 * NumDwords));
    }
    for (unsigned Half : {0, 1})
      Value.push_back(Terms.get(Term::Operation, Opcode, Half, 0, Args));
  };

  switch (unsigned Opcode = MI.getOpcode()) {
  case AMDGPU::S_BREV_B32:
  case AMDGPU::S_MUL_I32:
  case AMDGPU::S_MUL_HI_U32:
  case AMDGPU::S_MUL_HI_I32:
    Append(Opcode, 0);
    break;
  case AMDGPU::S_BREV_B64:
    Append(AMDGPU::S_BREV_B32, 1);
    Append(AMDGPU::S_BREV_B32, 0);
    break;
  case AMDGPU::S_MUL_U64:
    Append(AMDGPU::S_MUL_I32, 0);
    Append(Opcode, 0, 2);
    break;
  case AMDGPU::S_MUL_U64_U32_PSEUDO:
    Append(AMDGPU::S_MUL_I32, 0);
    Append(AMDGPU::S_MUL_HI_U32, 0);
    break;
  case AMDGPU::S_MUL_I64_I32_PSEUDO:
    Append(AMDGPU::S_MUL_I32, 0);
    Append(AMDGPU::S_MUL_HI_I32, 0);
    break;
  default:
    break;
  }
  return Value;
}

/// Return true if \p MI takes vector operands from threads that are not active.
static bool readsOtherThreads(const MachineInstr &MI) {
  return (MI.isConvergent() && !MI.isCompare() &&
          MI.getOpcode() != AMDGPU::V_READFIRSTLANE_B32) ||
         SIInstrInfo::isDPP(MI) || SIInstrInfo::isMFMAorWMMA(MI) ||
         SIInstrInfo::isWQM(MI) || SIInstrInfo::isVINTERP(MI) ||
         AMDGPU::hasNamedOperand(MI.getOpcode(), AMDGPU::OpName::scale_sel);
}

/// Return true if, by its description, the results of \p MI depend only on its
/// operands and on the memory that it reads.
static bool isPure(const MachineInstr &MI) {
  const MCInstrDesc &Desc = MI.getDesc();
  // With M0, an instruction may name other registers than its operands.
  return (SIInstrInfo::isSALU(MI) || SIInstrInfo::isSMRD(MI) ||
          SIInstrInfo::isVALU(MI, /*AllowLDSDMA=*/false) ||
          Desc.isRematerializable()) &&
         (!MI.mayLoad() || Desc.isRematerializable()) && !MI.mayStore() &&
         !MI.hasUnmodeledSideEffects() && !MI.hasOrderedMemoryRef() &&
         !MI.isTerminator() && !MI.isConvergent() && !readsOtherThreads(MI) &&
         !Desc.hasImplicitUseOfPhysReg(AMDGPU::M0) &&
         !Desc.hasImplicitDefOfPhysReg(AMDGPU::EXEC);
}

static bool isMove(const MachineInstr &MI) {
  switch (MI.getOpcode()) {
  case AMDGPU::S_MOV_B32:
  case AMDGPU::S_MOV_B64:
  case AMDGPU::S_MOV_B64_IMM_PSEUDO:
  case AMDGPU::V_MOV_B32_e32:
  case AMDGPU::V_MOV_B64_e32:
  case AMDGPU::V_MOV_B64_e64:
  case AMDGPU::V_MOV_B64_PSEUDO:
  case AMDGPU::AV_MOV_B32_IMM_PSEUDO:
  case AMDGPU::AV_MOV_B64_IMM_PSEUDO:
    return MI.getOperand(1).isImm() || MI.getOperand(1).isReg();
  default:
    return false;
  }
}

/// Return true if \p MI adds a pair to a product or to a shifted pair, and the
/// sum wraps around.
static bool isWideSum(const MachineInstr &MI, const SIInstrInfo &TII) {
  StringRef Name = TII.getName(MI.getOpcode());
  return (Name.starts_with("V_MAD_U64_U32") ||
          Name.starts_with("V_MAD_I64_I32") ||
          Name.starts_with("V_LSHL_ADD_U64")) &&
         !TII.hasModifiersSet(MI, AMDGPU::OpName::clamp);
}

/// Return a formula for the \p Size halves of operand \p OpNo, or nothing.
Halves Describer::evaluate(const MachineInstr &MI, unsigned OpNo,
                           unsigned Size) const {
  if (!isPure(MI) || (OpNo >= MI.getNumExplicitDefs() &&
                      MI.getOperand(OpNo).getReg() != AMDGPU::SCC))
    return {};
  if (isMove(MI)) {
    const MachineOperand &Src = MI.getOperand(1);
    return Src.isImm() ? getConstant(Src.getImm(), Size) : read(Src);
  }
  StringRef Name = TII.getName(MI.getOpcode());
  if (Name.starts_with("S_LOAD_DWORD") ||
      Name.starts_with("S_BUFFER_LOAD_DWORD"))
    return evaluateLoad(MI, Size);
  if (Halves Value = evaluateOnImmediates(MI); !Value.empty())
    return Value;
  if (Halves Value = evaluateByDword(MI); !Value.empty())
    return Value;

  // EXEC selects the threads that get a result, it does not enter into it. The
  // operands that the rewriter appends only tell about liveness.
  const MCInstrDesc &Desc = MI.getDesc();
  Halves Args;
  for (const MachineOperand &MO : MI.explicit_uses())
    Args.append(read(MO));
  for (MCPhysReg Reg : Desc.implicit_uses())
    if (Reg != AMDGPU::EXEC || SIInstrInfo::isSALU(MI))
      Args.append(getLocation(Reg));
  for (unsigned Dword : seq<unsigned>(divideCeil(Size, 2)))
    Args.append(Memory.getReads(MI, Dword));
  Halves Value;
  for (unsigned Half : seq(Size))
    Value.push_back(Terms.get(Term::Operation, Desc.Opcode, Half, OpNo, Args));

  // No carry runs downwards.
  if (OpNo == 0 && isWideSum(MI, TII)) {
    Args.clear();
    for (const MachineOperand &MO : MI.explicit_uses())
      append_range(Args, ArrayRef<GCNLaneTermRef>(read(MO)).take_front(2));
    for (unsigned Half : {0, 1})
      Value[Half] = Terms.get(Term::Operation, Desc.Opcode, Half, OpNo, Args);
  }
  return Value;
}

void Describer::describeSpill(const MachineInstr &MI,
                              GCNLaneEffect &Effect) const {
  const MachineOperand &Data = MI.getOperand(0);
  Halves Slot = getRange(Make_64(Term::Slot, MI.getOperand(1).getIndex()),
                         TII.getSpillOffset(MI) / 2, getLocation(Data).size(),
                         isVector(Data.getReg(), MRI));
  Halves Value = Data.isDef() ? Slot : read(Data);
  if (Side == Term::After && Effect.IsPerThread)
    for (GCNLaneTermRef &Half : Value)
      Half = Terms.get(Term::ActiveThreads, 0, 0, 0, Half);
  if (Data.isDef())
    write(Effect, Data, Value);
  else
    for (auto [Half, Saved] : zip_equal(Slot, Value))
      Effect.Writes.emplace_back(Half, Saved);
}

/// Describe \p MI if it does nothing but move or forget values.
bool Describer::describeTransfer(const MachineInstr &MI,
                                 GCNLaneEffect &Effect) const {
  Halves Value;
  switch (MI.getOpcode()) {
  case AMDGPU::IMPLICIT_DEF:
    break;
  case AMDGPU::KILL:
    // It emits no code, so no physical register changes.
    if (!MI.getNumOperands() || !MI.getOperand(0).isReg() ||
        !MI.getOperand(0).isDef() || !MI.getOperand(0).getReg().isVirtual())
      return true;
    break;
  case AMDGPU::COPY:
  case AMDGPU::WWM_COPY:
    Value = read(MI.getOperand(1));
    break;
  case AMDGPU::V_ADD_U32_e32:
  case AMDGPU::V_ADD_U32_e64: {
    unsigned Zero = MI.getOperand(1).isImm() ? 1 : 2;
    if (!MI.getOperand(Zero).isImm() || MI.getOperand(Zero).getImm() ||
        !MI.getOperand(3 - Zero).isReg())
      return false;
    Value = read(MI.getOperand(3 - Zero));
    break;
  }
  case AMDGPU::SI_RESTORE_S32_FROM_VGPR:
    for (GCNLaneTermRef Half : read(MI.getOperand(1)))
      Value.push_back(
          Terms.get(Term::ReadThread, MI.getOperand(2).getImm(), 0, 0, Half));
    break;
  case AMDGPU::SI_SPILL_S32_TO_VGPR:
    for (auto [Old, New] : zip(read(MI.getOperand(3)), read(MI.getOperand(1))))
      Value.push_back(Terms.get(Term::WriteThread, MI.getOperand(2).getImm(), 0,
                                0, {Old, New}));
    break;
  default:
    if (!SIInstrInfo::isSpill(MI) || !MI.getOperand(1).isFI())
      return false;
    describeSpill(MI, Effect);
    return true;
  }
  write(Effect, MI.getOperand(0), Value);
  return true;
}

void Describer::describeInserted(const MachineInstr &MI,
                                 GCNLaneEffect &Effect) const {
  GCNLaneTermRef Unknown = Terms.get(Term::Unknown, MI.getOpcode());
  for (const MachineOperand &Def : MI.all_defs()) {
    unsigned Size = getLocation(Def).size();
    Halves Value;
    if (Def.getOperandNo() == 0) {
      // A whole-wave copy is wrapped in a save and a restore of EXEC.
      if (MI.getOpcode() == AMDGPU::S_OR_SAVEEXEC_B32)
        Value = getLocation(AMDGPU::EXEC_LO);
      else if (MI.getOpcode() == AMDGPU::S_OR_SAVEEXEC_B64)
        Value = getLocation(AMDGPU::EXEC);
      else
        Value = evaluate(MI, 0, Size);
    } else if (!Def.isImplicit() || Def.getReg() == AMDGPU::SCC) {
      Value = evaluate(MI, Def.getOperandNo(), Size);
    } else if (Def.getReg().isVirtual() ||
               !MI.getDesc().hasImplicitDefOfPhysReg(Def.getReg().asMCReg(),
                                                     &TRI)) {
      continue;
    } else if (Def.getReg() == AMDGPU::EXEC && ST.isWave32()) {
      // EXEC_HI is not a part of the mask, and stays as it is.
      Value = getLocation(Def);
      Value[0] = Value[1] = Unknown;
    }
    Value.resize(Size, Unknown);
    write(Effect, Def, Value);
  }
}

void Describer::describeOriginal(const MachineInstr &MI,
                                 GCNLaneEffect &Effect) const {
  for (auto [OpNo, MO] : enumerate(MI.operands())) {
    if (MO.isRegMask()) {
      Effect.RegMask = MO.getRegMask();
      // No mask lists these, but a callee returns with the threads that it got.
      // It also keeps the FP mode, unless the caller is prepared for a change.
      Halves Kept = getLocation(AMDGPU::EXEC);
      if (!MI.getMF()->getFunction().hasFnAttribute(Attribute::StrictFP))
        append_range(Kept, getLocation(AMDGPU::MODE));
      // Frame lowering restores a scratch descriptor that the callee clobbers.
      const auto &Info = *MI.getMF()->getInfo<SIMachineFunctionInfo>();
      if (Info.isEntryFunction())
        append_range(Kept, getLocation(Info.getScratchRSrcReg()));
      for (GCNLaneTermRef Half : Kept)
        Effect.Writes.insert(Effect.Writes.begin(), {Half, Half});
    }
    if (!MO.isReg() || !MO.getReg() || OpNo >= Effect.NumOperands)
      continue;
    if (MO.isUse()) {
      if (Side == Term::After || !MO.isUndef())
        Effect.Reads.push_back({static_cast<unsigned>(OpNo), read(MO)});
      continue;
    }

    unsigned Size = getLocation(MO).size();
    Halves Formula = evaluate(MI, OpNo, Size), Value;
    for (unsigned Half : seq(Size))
      Value.push_back(Terms.get(Term::Result, Effect.getResultId(), Half,
                                static_cast<int64_t>(OpNo)));
    for (auto [Half, How] : zip(Value, Formula))
      Effect.Formulas.emplace_back(Half, How);
    write(Effect, MO, Value);
  }
  for (GCNLaneTermRef Location : Memory.getWrites(MI))
    Effect.Writes.emplace_back(Location,
                               Terms.get(Term::Changed, Effect.getResultId(), 0,
                                         Location->getSpace()));
}

/// Return true if \p MI runs for all threads, whatever EXEC is.
static bool ignoresExec(const MachineInstr &MI) {
  return SIInstrInfo::isSGPRSpill(MI) ||
         SIInstrInfo::isWWMRegSpillOpcode(MI.getOpcode()) ||
         MI.getOpcode() == AMDGPU::WWM_COPY;
}

GCNLaneEffect Describer::describe(const MachineInstr &MI, unsigned Tag,
                                  const GCNLaneEffect *Original,
                                  bool IsWholeWave) const {
  GCNLaneEffect Effect;
  if (Side == Term::After)
    Effect.MI = &MI;
  Effect.Opcode = MI.getOpcode();
  Effect.IsPerThread = !IsWholeWave && !ignoresExec(MI);
  if (!GCNLaneThreads::endsSegment(MI) && describeTransfer(MI, Effect))
    return Effect;

  Effect.NeedsThread =
      Effect.IsPerThread && SIInstrInfo::isVALU(MI, /*AllowLDSDMA=*/false);
  Effect.ReadsOtherThreads = readsOtherThreads(MI);
  Effect.MayLoad = MI.mayLoad();
  Effect.HasSideEffects = MI.mayStore() || MI.isCall() || MI.isTerminator() ||
                          MI.hasOrderedMemoryRef() ||
                          MI.hasUnmodeledSideEffects();
  if (Side == Term::After &&
      (!Original ||
       Original->Signature != getSignature(MI, Original->NumOperands))) {
    describeInserted(MI, Effect);
    return Effect;
  }

  Effect.Tag = Tag;
  if (Original)
    Effect.Opcode = Original->Opcode;
  Effect.NumOperands = Original ? Original->NumOperands : MI.getNumOperands();
  Effect.Signature = getSignature(MI, Effect.NumOperands);
  describeOriginal(MI, Effect);
  return Effect;
}

/// Return true if the write of EXEC \p MI makes all threads active.
static bool startsWholeWave(const MachineInstr &MI) {
  return is_contained({AMDGPU::S_MOV_B32, AMDGPU::S_MOV_B64,
                       AMDGPU::S_OR_SAVEEXEC_B32, AMDGPU::S_OR_SAVEEXEC_B64},
                      MI.getOpcode()) &&
         MI.getOperand(1).isImm() && MI.getOperand(1).getImm() == -1;
}

/// \p Recorded is empty while the record is being made.
static std::vector<GCNLaneRecord::Block>
describeBlocks(const MachineFunction &MF, const Describer &D,
               ArrayRef<GCNLaneRecord::Block> Recorded = {}) {
  std::vector<GCNLaneRecord::Block> Blocks(MF.getNumBlockIDs());
  unsigned NextMetaTag = FirstMetaTag, NextSpareTag = FirstSpareTag;
  for (const MachineBasicBlock &MBB : MF) {
    unsigned Number = MBB.getNumber();
    DenseMap<unsigned, const GCNLaneEffect *> Originals;
    if (Number < Recorded.size())
      for (const GCNLaneEffect &Effect : Recorded[Number].Effects)
        if (Effect.Tag)
          Originals[Effect.Tag] = &Effect;

    GCNLaneRecord::Block &Block = Blocks[Number];
    for (const MachineBasicBlock *Succ : MBB.successors())
      Block.Successors.push_back(Succ->getNumber());
    bool IsWholeWave = false, IsStrict = false;
    for (const MachineInstr &MI : MBB.instrs()) {
      if (isIgnored(MI))
        continue;
      unsigned Tag = MI.peekDebugInstrNum();
      if (MI.isMetaInstruction() && !MI.isKill() && !MI.isImplicitDef())
        Tag = NextMetaTag++;
      else if (!Tag && Recorded.empty())
        Tag = NextSpareTag++;
      unsigned Segment = Block.NumSegments - 1;
      const GCNLaneEffect *Original = Originals.lookup(Tag);
      if (Original && Original->Segment != Segment)
        Original = nullptr;
      GCNLaneEffect &Effect = Block.Effects.emplace_back(
          D.describe(MI, Tag, Original, IsWholeWave));
      Effect.Segment = Segment;
      Effect.IsStrict = IsStrict;
      // A second instruction with that number is a new one.
      Originals.erase(Tag);

      if (!GCNLaneThreads::writesExec(MI))
        continue;
      if (Effect.Tag) {
        Block.NumSegments += GCNLaneThreads::endsSegment(MI);
        IsStrict = MI.getOpcode() == AMDGPU::ENTER_STRICT_WWM ||
                   MI.getOpcode() == AMDGPU::ENTER_STRICT_WQM;
      } else {
        // A new write may only start or end a whole-wave copy. What it leaves
        // in EXEC is checked by value.
        bool Ends = std::exchange(IsWholeWave, startsWholeWave(MI));
        Effect.HasSideEffects = !IsWholeWave && !Ends;
      }
    }
  }
  return Blocks;
}

/// Return the blocks that \p SR is not live out of, though it is live into one
/// of their successors. Its lanes are undefined on those edges.
static SmallSetVector<const MachineBasicBlock *, 4>
findUndefinedExits(const LiveRange &SR, const LiveIntervals &LIS) {
  SmallSetVector<const MachineBasicBlock *, 4> Exits;
  const SlotIndexes &Indexes = *LIS.getSlotIndexes();
  for (const LiveRange::Segment &Seg : SR)
    for (SlotIndexes::MBBIndexIterator I = Indexes.getMBBLowerBound(Seg.start);
         I != Indexes.MBBIndexEnd() && I->first < Seg.end; ++I)
      for (const MachineBasicBlock *Pred : I->second->predecessors())
        if (!LIS.isLiveOutOfMBB(SR, Pred))
          Exits.insert(Pred);
  return Exits;
}

GCNLaneRecord::GCNLaneRecord(const MachineFunction &MF,
                             const LiveIntervals *LIS)
    : Blocks(describeBlocks(MF, Describer(MF, Terms, Term::Before, LIS))),
      Threads(MF) {
  if (!LIS)
    return;

  // A lane that a join takes from only some predecessors may hold an unrelated
  // value in the others. Forget that value at their ends.
  const MachineRegisterInfo &MRI = MF.getRegInfo();
  const TargetRegisterInfo &TRI = *MRI.getTargetRegisterInfo();
  for (unsigned I : seq(MRI.getNumVirtRegs())) {
    Register Reg = Register::index2VirtReg(I);
    if (!LIS->hasInterval(Reg))
      continue;
    for (const LiveInterval::SubRange &SR : LIS->getInterval(Reg).subranges()) {
      for (const MachineBasicBlock *MBB : findUndefinedExits(SR, *LIS)) {
        GCNLaneEffect &Effect = Blocks[MBB->getNumber()].Exit;
        for (unsigned Half :
             seq<unsigned>(TRI.getRegSizeInBits(Reg, MRI) / 16)) {
          if ((getLaneOfHalf(TRI, Half) & SR.LaneMask).any())
            Effect.Writes.emplace_back(
                Terms.get(Term::Before, Reg.id(), Half, isVector(Reg, MRI)),
                Terms.get(Term::Undefined));
        }
      }
    }
  }
}

std::vector<GCNLaneRecord::Block>
GCNLaneRecord::describeResult(const MachineFunction &MF) {
  return describeBlocks(MF, Describer(MF, Terms, Term::After), Blocks);
}

void GCNLaneRecord::addTags(MachineFunction &MF) {
  unsigned Tag = FirstTag;
  for (MachineBasicBlock &MBB : MF)
    for (MachineInstr &MI : MBB.instrs())
      if (!MI.isMetaInstruction() && !MI.isBundle() &&
          (!MI.isCopy() || GCNLaneThreads::endsSegment(MI)) &&
          !MI.peekDebugInstrNum())
        MI.setDebugInstrNum(Tag++);
}

void GCNLaneRecord::removeTags(MachineFunction &MF) {
  for (MachineBasicBlock &MBB : MF)
    for (MachineInstr &MI : MBB.instrs())
      if (MI.peekDebugInstrNum() >= FirstTag)
        MI.dropDebugNumber();
}
