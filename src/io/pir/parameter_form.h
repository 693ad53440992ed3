#pragma once

#include <array>

namespace pdesc {

// The parameter op has a short form, "p", that lists these flags by position.
inline constexpr std::array kParameterFlags = {"is_distributed", "is_parameter", "need_clip"};
inline constexpr std::array kParameterResultFlags = {"persistable", "stop_gradient", "trainable"};

}  // namespace pdesc
