/// \file
/// The instructions of a linked code object.

#ifndef EMULATOR_PROGRAM_H
#define EMULATOR_PROGRAM_H

#include "Instruction.h"

class Program {
  SemanticsTable Table;
  std::unordered_map<U64, size_t> Indices;

  Instruction decode(const std::string &Text, U64 Address, U32 Encoding) const;

public:
  const Target GPU;
  /// In the order of their addresses.
  std::vector<Instruction> Code;

  /// Reads the output of llvm-objdump -d from the file \p Path.
  Program(const Target &GPU, const std::string &Path);
  Program(const Program &) = delete;

  /// Throws if no instruction starts at \p Address.
  size_t getIndex(U64 Address) const;
};

#endif // EMULATOR_PROGRAM_H
