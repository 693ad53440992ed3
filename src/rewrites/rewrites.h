#pragma once

#include <string_view>
#include <vector>

#include "graph/editor.h"

// What a target's quirks refer to by name. Nothing here names a runtime or a dialect.

namespace pdesc::rewrites {

// Other ops that compute the same.
struct NamedMend {
  std::string_view name;
  ops::Words op_types;  // That it takes.
  Mend mend;
};

// A question about a node that a quirk's `when` cannot ask. It may throw CannotTell.
struct NamedTest {
  std::string_view name;
  ops::Words op_types;
  bool (*holds)(const Node&, const ops::Call&);
};

// The groups, one to a file.
struct Group {
  std::vector<NamedMend> mends;
  std::vector<NamedTest> tests;
};
Group Arithmetic();
Group Images();
Group Operands();

const Group& All();

}  // namespace pdesc::rewrites
