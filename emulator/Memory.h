/// \file
/// Global memory, in which every address is valid.

#ifndef EMULATOR_MEMORY_H
#define EMULATOR_MEMORY_H

#include "Numbers.h"
#include <array>
#include <functional>
#include <string>
#include <unordered_map>
#include <vector>

/// Dwords and their addresses.
using Image = std::vector<std::pair<U64, U32>>;

/// A file is a series of runs: an address and a size in bytes, both of 64 bits
/// and multiples of 4, and then those bytes. All is little-endian.
Image readImage(const std::string &Path);
void writeImage(const std::string &Path, Image Dwords);

class Memory {
  static constexpr unsigned LineDwords = 16;
  struct Line {
    std::array<U32, LineDwords> Data, Writers;
    U16 Known = 0;
    U16 Written = 0;
  };
  std::unordered_map<U64, Line> Lines;
  U64 LastKey = ~U64(0);
  Line *LastLine = nullptr;

  Line &getLine(U64 Address);
  U32 &getDword(U64 Address, U64 Reader);

public:
  /// Gives a dword its value when it is first read.
  std::function<U32(U64 Address, U64 Reader)> Invent;
  /// Names the instruction that is running.
  U32 Writer = 0;

  /// Names dword \p Dword of the result of the instruction at \p PC.
  static U64 getReader(U64 PC, unsigned Dword) { return PC << 4 | Dword; }

  void load(const Image &Dwords);
  /// \p Bytes is at most 4.
  U32 read(U64 Address, unsigned Bytes, U64 Reader);
  void write(U64 Address, unsigned Bytes, U32 Value);
  /// The dwords that have changed, or with \p Writers, who last wrote each.
  Image getWritten(bool Writers) const;
};

#endif // EMULATOR_MEMORY_H
