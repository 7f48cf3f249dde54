//===----------------------------------------------------------------------===//
//
// Part of the LLVM Project, under the Apache License v2.0 with LLVM Exceptions.
// See https://llvm.org/LICENSE.txt for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Works out which instructions to emit for a use, and into which registers,
/// without changing anything. RematSlicer carries the plans out.
///
//===----------------------------------------------------------------------===//

#ifndef LLVM_LIB_CODEGEN_REMATPLAN_H
#define LLVM_LIB_CODEGEN_REMATPLAN_H

#include "RematSources.h"
#include "llvm/CodeGen/RematSlice.h"

namespace llvm {

/// One instruction to emit.
struct RematPiece {
  const MachineInstr *Orig;
  RematUsePoint Use;
  RematSlice Slice;

  /// The part of the wide register that it computes.
  unsigned getSubReg() const { return Slice ? Slice.SubReg : Use.DefSubReg; }
};

/// One register to write.
struct RematDest {
  /// The part of the wide register that it stands for. 0 is all of it.
  unsigned SubReg = 0;
  const TargetRegisterClass *RC = nullptr;
  /// Its defs, in the order in which to emit them.
  SmallVector<RematPiece, 1> Pieces;

  /// Whether this is just a clone of an instruction that writes all lanes.
  bool isWhole() const { return !SubReg && !Pieces.front().getSubReg(); }
};

/// Plan to compute \p Sources into the lanes of one register of class \p Use.RC
/// or a subclass. \p Use supplies what is common to all queries.
std::optional<RematDest> planRematInPlace(ArrayRef<RematSource> Sources,
                                          RematUsePoint Use);

/// Plan to compute \p Sources into new registers that are as small as possible.
/// Each of \p Use.Reads lies within one of them. Return none on failure.
SmallVector<RematDest, 2> planRematForReads(ArrayRef<RematSource> Sources,
                                            const RematUsePoint &Use);

/// Return true if \p MO is the source of a copy that depends on the lanes of
/// source and destination lining up. A split copy is usually free because they
/// do, and the copies of a bundle may overwrite each other's sources if not.
bool needsSameLanes(const MachineOperand *MO);

} // namespace llvm

#endif // LLVM_LIB_CODEGEN_REMATPLAN_H
