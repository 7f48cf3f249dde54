/// \file
/// Searches for inputs on which a kernel ends, and which together run as much
/// of it as they can. The same arguments always give the same inputs.

#ifndef EMULATOR_SEARCH_H
#define EMULATOR_SEARCH_H

#include "Launch.h"
#include "Program.h"

struct Findings {
  std::vector<Image> Inputs;
  /// How often each reason made a run useless.
  std::map<std::string, unsigned> Rejections;
};

/// \p Budget counts the instructions of all the runs.
Findings searchInputs(const Program &P, const Launch &L, U64 Budget);

#endif // EMULATOR_SEARCH_H
