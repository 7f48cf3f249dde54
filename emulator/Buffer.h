/// \file
/// A buffer descriptor, as four SGPRs hold it.

#ifndef EMULATOR_BUFFER_H
#define EMULATOR_BUFFER_H

#include "Wave.h"

struct Buffer {
  U64 Base;
  U32 Stride;
  U32 Records;
  /// Only the descriptor of the stack interleaves the threads.
  bool IsStack;

  Buffer(const Wave &W, const Operand &Descriptor) {
    auto Dword = [&](unsigned N) { return W.SGPRs.at(Descriptor.First + N); };
    Base = Dword(0) | U64(U16(Dword(1))) << 32;
    Stride = extractBits(Dword(1), 16, 14);
    Records = Dword(2);
    IsStack = Dword(1) >> 31 && Dword(3) >> 23 & 1;
  }

  /// Beyond its end, a load gives 0 and a store is dropped.
  bool contains(U64 Offset, unsigned Bytes) const {
    return Offset + Bytes <= U64(Records) * std::max(Stride, 1U);
  }
};

#endif // EMULATOR_BUFFER_H
