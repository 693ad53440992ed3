#pragma once

#include <cstdint>
#include <initializer_list>
#include <iosfwd>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <absl/types/span.h>

namespace pdesc {

// The dimensions of a tensor, some of which may be unknown. No dimensions is rank 0.
//
//   [-1, 3] == [8, 3]                   false
//   [-1, 3].IsCompatibleWith([8, 3])    true
//   [-1, 3].Merge([8, -1])              [8, 3]
class Shape {
 public:
  static constexpr int64_t kUnknown = -1;

  Shape() = default;
  Shape(std::initializer_list<int64_t> dims) : dims_(dims) {}
  explicit Shape(absl::Span<const int64_t> dims) : dims_(dims.begin(), dims.end()) {}

  const std::vector<int64_t>& dims() const { return dims_; }
  size_t rank() const { return dims_.size(); }
  int64_t operator[](size_t axis) const { return dims_[axis]; }

  // Every dimension is known.
  bool IsStatic() const;

  // One tensor could have both shapes. Unlike ==, this is not transitive.
  bool IsCompatibleWith(const Shape& other) const { return Merge(other).has_value(); }

  // All that the two say together; nothing if they contradict each other.
  std::optional<Shape> Merge(const Shape& other) const;

  // "[-1, 3, 48, 320]".
  std::string ToString() const;

  friend bool operator==(const Shape&, const Shape&) = default;
  friend std::ostream& operator<<(std::ostream& out, const Shape& shape);
  template <typename H>
  friend H AbslHashValue(H state, const Shape& shape) {
    return H::combine(std::move(state), shape.dims_);
  }

 private:
  std::vector<int64_t> dims_;
};

}  // namespace pdesc
