/// \file
/// Invents the dwords that a kernel reads, so that any kernel can run.
///
/// A value suits its type: that of the argument, or what the first instruction
/// to use it takes it for. A recipe can choose another kind of value for a
/// site, which is an argument or a dword of a load instruction.

#ifndef EMULATOR_INVENTOR_H
#define EMULATOR_INVENTOR_H

#include "Launch.h"
#include "Program.h"

struct Recipe {
  U64 Seed = 0;
  /// A random number for some sites, which decides their kind of value.
  std::unordered_map<U64, U32> Choices;
};

class Inventor {
  const Launch &L;
  std::unordered_map<U64, Guess> Readers;

public:
  Inventor(const Program &P, const Launch &L);

  U64 getSite(U64 Address, U64 Reader) const {
    return L.Fields.contains(Address) ? Address : Reader;
  }
  U32 invent(const Recipe &R, U64 Address, U64 Reader) const;
};

#endif // EMULATOR_INVENTOR_H
