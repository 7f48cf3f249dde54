//===----------------------------------------------------------------------===//
//
// Part of the LLVM Project, under the Apache License v2.0 with LLVM Exceptions.
// See https://llvm.org/LICENSE.txt for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// The defaults of getSliceDef and reMaterialize, which ask a target that only
/// overrides getRematSlice.
///
//===----------------------------------------------------------------------===//

#ifndef LLVM_LIB_CODEGEN_REMATSLICECOMPAT_H
#define LLVM_LIB_CODEGEN_REMATSLICECOMPAT_H

#include "llvm/CodeGen/MachineBasicBlock.h"
#include "llvm/CodeGen/RematUse.h"

namespace llvm {

class TargetInstrInfo;

/// Such a target names no costs. Any one slice is cheaper than the whole
/// result, and any two are dearer.
constexpr unsigned WholeRematSliceCost = 2 * LaneBitmask::BitWidth;

std::optional<SliceDef> getSliceDefFromRematSlice(const TargetInstrInfo &TII,
                                                  const MachineInstr &Orig,
                                                  unsigned Part);

void emitRematSlice(const TargetInstrInfo &TII, MachineBasicBlock &MBB,
                    MachineBasicBlock::iterator I, Register DestReg,
                    unsigned SubIdx, const MachineInstr &Orig, unsigned Part);

} // namespace llvm

#endif // LLVM_LIB_CODEGEN_REMATSLICECOMPAT_H
