//===----------------------------------------------------------------------===//
//
// Part of the LLVM Project, under the Apache License v2.0 with LLVM Exceptions.
// See https://llvm.org/LICENSE.txt for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Finds, lane by lane, the instructions that can recompute a virtual register.
///
//===----------------------------------------------------------------------===//

#ifndef LLVM_LIB_CODEGEN_REMATSOURCES_H
#define LLVM_LIB_CODEGEN_REMATSOURCES_H

#include "RematPlan.h"
#include "llvm/CodeGen/Register.h"
#include "llvm/CodeGen/SlotIndexes.h"

namespace llvm {

class LiveInterval;
class VirtRegMap;

/// Why a lane cannot be recomputed.
struct RematObstacle {
  enum KindTy : uint8_t {
    SeveralDefs,
    NotRematerializable,
    OperandUnavailable
  };
  KindTy Kind = SeveralDefs;
  /// The def in question, if there is just one and it still exists.
  const MachineInstr *Def = nullptr;
};

/// Return the instructions that, repeated just before \p UseIdx, give the value
/// that \p Lanes of \p Reg have there. Return none unless that works for every
/// lane, and then set \p Obstacle.
SmallVector<RematSource, 4> findRematSources(Register Reg, LaneBitmask Lanes,
                                             SlotIndex UseIdx,
                                             const LiveIntervals &LIS,
                                             const VirtRegMap &VRM,
                                             RematObstacle *Obstacle = nullptr);

/// Likewise, but for as many of \p Lanes as possible.
SmallVector<RematSource, 4> findSomeRematSources(const LiveInterval &LI,
                                                 LaneBitmask Lanes,
                                                 SlotIndex UseIdx,
                                                 const LiveIntervals &LIS,
                                                 const VirtRegMap &VRM);

} // namespace llvm

#endif // LLVM_LIB_CODEGEN_REMATSOURCES_H
