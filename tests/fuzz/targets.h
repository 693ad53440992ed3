#pragma once

#include <map>
#include <string_view>

namespace pdesc::fuzz {

// Each takes any bytes, and aborts if the library breaks a promise on them.
using Target = void (*)(std::string_view);
const std::map<std::string_view, Target>& Targets();

}  // namespace pdesc::fuzz
