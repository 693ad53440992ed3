#include "pdesc/desc/shape.h"

#include <algorithm>
#include <ostream>

#include <absl/strings/str_join.h>

namespace pdesc {

bool Shape::IsStatic() const {
  return std::all_of(dims_.begin(), dims_.end(), [](int64_t dim) { return dim >= 0; });
}

std::optional<Shape> Shape::Merge(const Shape& other) const {
  if (rank() != other.rank()) return std::nullopt;
  Shape merged = *this;
  for (size_t axis = 0; axis < rank(); ++axis) {
    if (dims_[axis] >= 0 && other[axis] >= 0 && dims_[axis] != other[axis]) return std::nullopt;
    merged.dims_[axis] = std::max(dims_[axis], other[axis]);
  }
  return merged;
}

std::string Shape::ToString() const { return "[" + absl::StrJoin(dims_, ", ") + "]"; }

std::ostream& operator<<(std::ostream& out, const Shape& shape) { return out << shape.ToString(); }

}  // namespace pdesc
