#pragma once

#include <map>

#include "analysis/draw/sketch.h"

namespace pdesc {

// With no more than about `boxes_shown`, the rest being folded as FoldOf does.
std::string WriteDot(const Graph& graph, const Sketch& sketch, size_t boxes_shown,
                     const std::map<std::string, std::string>& keys);

// "1×3×?×?", or "scalar".
std::string ShapeText(absl::Span<const int64_t> dims);

}  // namespace pdesc
