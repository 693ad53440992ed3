#pragma once

#include <string>
#include <vector>

#include "graph/graph.h"

// The form of an op: all about one use of it that may decide whether a runtime gets it right, and
// nothing that is particular to one model. Evidence is kept in these terms.

namespace pdesc {

// "X: rank 3", "axis: negative".
struct Trait {
  std::string ToString() const { return Cat(subject, ": ", value); }
  // Whether ToString would give that.
  bool Is(std::string_view text) const {
    return text.size() == subject.size() + 2 + value.size() && text.ends_with(value) &&
           text.starts_with(subject) && text[subject.size()] == ':';
  }

  std::string_view subject;
  std::string value;
  // It is about the op's neighbours. It may explain a failure, but need not have been seen.
  bool is_context = false;
};

// None for a node that only holds the program together. Its graph must have been inferred.
std::vector<Trait> TraitsOf(const Node& node);

}  // namespace pdesc
