#pragma once

#include <stdexcept>

namespace pdesc {

// Thrown where Paddle's descriptors throw: when an accessor is asked for something that is not
// there, such as the shape of a reader or a missing slot. The Builder throws it for a mistake in a
// call. Nothing else in pdesc does, and no file can cause it.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace pdesc
