//===----------------------------------------------------------------------===//
//
// Part of the LLVM Project, under the Apache License v2.0 with LLVM Exceptions.
// See https://llvm.org/LICENSE.txt for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Loads some of the dwords of a scalar load. Buffer loads are range checked
/// dword by dword, so a part of one reads the same values as the whole.
///
//===----------------------------------------------------------------------===//

#include "GCNSubtarget.h"
#include "MCTargetDesc/AMDGPUMCTargetDesc.h"
#include "SIInstrInfo.h"
#include "SIRematDef.h"
#include "Utils/AMDGPUBaseInfo.h"

using namespace llvm;

namespace {

enum class AddressForm : uint8_t { IMM, SGPR, SGPR_IMM };

struct ScalarLoad {
  unsigned Opcode;
  bool IsBuffer;
  AddressForm Form;
  uint8_t Width;
  bool IsEarlyClobber;
};

} // end anonymous namespace

#define WIDE_LOAD(Name, IsBuffer, Form, Width)                                 \
  {AMDGPU::Name##X##Width##_##Form, IsBuffer, AddressForm::Form, Width,        \
   false},                                                                     \
  {                                                                            \
    AMDGPU::Name##X##Width##_##Form##_ec, IsBuffer, AddressForm::Form, Width,  \
        true                                                                   \
  }
#define ALL_WIDTHS(Name, IsBuffer, Form)                                       \
  {AMDGPU::Name##_##Form, IsBuffer, AddressForm::Form, 1, false},              \
      WIDE_LOAD(Name, IsBuffer, Form, 2), WIDE_LOAD(Name, IsBuffer, Form, 3),  \
      WIDE_LOAD(Name, IsBuffer, Form, 4), WIDE_LOAD(Name, IsBuffer, Form, 8),  \
      WIDE_LOAD(Name, IsBuffer, Form, 16)

static constexpr ScalarLoad ScalarLoads[] = {
    ALL_WIDTHS(S_LOAD_DWORD, false, IMM),
    ALL_WIDTHS(S_LOAD_DWORD, false, SGPR),
    ALL_WIDTHS(S_LOAD_DWORD, false, SGPR_IMM),
    ALL_WIDTHS(S_BUFFER_LOAD_DWORD, true, IMM),
    ALL_WIDTHS(S_BUFFER_LOAD_DWORD, true, SGPR),
    ALL_WIDTHS(S_BUFFER_LOAD_DWORD, true, SGPR_IMM)};

#undef ALL_WIDTHS
#undef WIDE_LOAD

/// Return true if the memory operands of \p MI describe exactly its \p Width
/// dwords, and allow an access of another size.
static bool canSplitAccess(const MachineInstr &MI, unsigned Width) {
  return !MI.memoperands_empty() &&
         all_of(MI.memoperands(), [&](const MachineMemOperand *MMO) {
           return !MMO->isVolatile() && !MMO->isAtomic() &&
                  MMO->getSize() == LocationSize::precise(4 * Width);
         });
}

static bool isLegalOffset(const GCNSubtarget &ST, const ScalarLoad &Load,
                          int64_t Offset) {
  // Only an SGPR offset can make up for a negative immediate.
  if (Offset < 0)
    return Load.Form == AddressForm::SGPR_IMM &&
           AMDGPU::isLegalSMRDEncodedSignedOffset(ST, Offset, Load.IsBuffer);
  return AMDGPU::isLegalSMRDEncodedUnsignedOffset(ST, Offset);
}

std::optional<AMDGPU::RematDef> AMDGPU::narrowScalarLoad(const SIInstrInfo &TII,
                                                         const MachineInstr &MI,
                                                         unsigned First,
                                                         unsigned Width) {
  const GCNSubtarget &ST = TII.getSubtarget();
  const ScalarLoad *Wide = find_if(ScalarLoads, [&](const ScalarLoad &Load) {
    return Load.Opcode == MI.getOpcode();
  });
  if (Wide == std::end(ScalarLoads) || !canSplitAccess(MI, Wide->Width) ||
      (Width == 3 && !ST.hasScalarDwordx3Loads()))
    return std::nullopt;

  // scale_offset multiplies the SGPR offset by the size of the access.
  const MachineOperand &Policy = *TII.getNamedOperand(MI, OpName::cpol);
  if (Policy.getImm() & CPol::SCAL)
    return std::nullopt;

  AddressForm Form = Wide->Form;
  if (First && Form == AddressForm::SGPR) {
    if (ST.getGeneration() < AMDGPUSubtarget::GFX9)
      return std::nullopt;
    Form = AddressForm::SGPR_IMM;
  }

  // A part of an aligned load need not be aligned to its own size.
  // Whoever chose an early clobber without XNACK had a reason that is not known
  // here, so that is kept.
  bool IsEarlyClobber =
      Width > 1 &&
      (ST.isXNACKEnabled()
           ? TII.needsConstrainedOpcode(MI.memoperands(), Width, 4 * First)
           : Wide->IsEarlyClobber);
  const ScalarLoad *Narrow = find_if(ScalarLoads, [&](const ScalarLoad &Load) {
    return Load.IsBuffer == Wide->IsBuffer && Load.Form == Form &&
           Load.Width == Width && Load.IsEarlyClobber == IsEarlyClobber;
  });
  if (Narrow == std::end(ScalarLoads))
    return std::nullopt;

  RematDef Def{Narrow->Opcode, {*TII.getNamedOperand(MI, OpName::sbase)}};
  if (Form != AddressForm::IMM)
    Def.Inputs.push_back(*TII.getNamedOperand(MI, OpName::soffset));
  if (Form != AddressForm::SGPR) {
    const MachineOperand *OldOffset = TII.getNamedOperand(MI, OpName::offset);
    if (OldOffset && !OldOffset->isImm())
      return std::nullopt;
    int64_t Offset = OldOffset ? OldOffset->getImm() : 0;
    Offset += static_cast<int64_t>(convertSMRDOffsetUnits(ST, 4 * First));
    if (First && !isLegalOffset(ST, *Narrow, Offset))
      return std::nullopt;
    Def.Inputs.push_back(MachineOperand::CreateImm(Offset));
  }
  Def.Inputs.push_back(Policy);
  return Def;
}
