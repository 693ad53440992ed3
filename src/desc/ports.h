#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "desc/slots.h"
#include "pdesc/desc/program_desc.h"

namespace pdesc {

// One input or output of a program.
struct Port {
  int64_t column = 0;
  size_t op = 0;         // Its position in block 0.
  std::string name;      // What a runtime calls it.
  std::string variable;  // Where its value is.
};

bool IsPortType(std::string_view op_type, Side side);
inline bool IsPortOp(const OpDesc& op, Side side) { return IsPortType(op.Type(), side); }

// In column order.
std::vector<Port> Ports(const ProgramDesc& program, Side side);

// AddFeedTarget or AddFetchTarget, for many at once.
void AddLegacyPorts(ProgramDesc& program, Side side, const std::vector<std::string>& names);

}  // namespace pdesc
