#pragma once

#include <optional>
#include <string>

#include "tensor/number.h"

namespace pdesc {

// Elements are followed only in tensors this small, which is what shapes are.
inline constexpr int64_t kMostElements = 64;
inline constexpr int64_t kLargestSize = int64_t{1} << 48;

// What is known of a tensor before the model runs.
struct Fact {
  DataType type = proto::VarType::FP32;
  std::optional<Dims> dims = {};  // Nothing if even the rank is unknown.
  std::optional<Numbers> elements = {};
  // It rests on a declaration that no rule could confirm.
  bool is_guess = false;

  // Each -1 becomes a new symbol.
  static Fact Of(DataType type, absl::Span<const int64_t> declared);

  friend bool operator==(const Fact&, const Fact&) = default;
};

// What holds of both. Sizes that differ become those of `owner`.
Fact Either(Fact a, const Fact& b, const void* owner);

Ints Declared(const Dims& dims);
std::string ToString(const Dims& dims);

Dim Product(const Dims& dims, size_t begin = 0, size_t end = SIZE_MAX);
Dims Joined(Dims a, const Dims& b);
Dims Part(const Dims& dims, size_t begin, size_t end = SIZE_MAX);
// So many sizes, none of them known.
Dims UnknownSizes(size_t rank);

}  // namespace pdesc
