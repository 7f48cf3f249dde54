/// \file
/// The one way in which reading an input or running a kernel fails.

#ifndef EMULATOR_FAULT_H
#define EMULATOR_FAULT_H

#include <stdexcept>

struct Fault : std::runtime_error {
  using std::runtime_error::runtime_error;
};

#endif // EMULATOR_FAULT_H
