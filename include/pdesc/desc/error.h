#pragma once

#include <stdexcept>

namespace pdesc {

// Thrown where Paddle's descriptors throw: when an accessor is asked for something that is not
// there, such as the shape of a reader or a missing slot. The Builder throws it for a mistake in a
// call, and ProgramDesc(bytes) for bytes that are no program. Nothing else in pdesc does.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace pdesc
