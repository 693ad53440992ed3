#include "tensor/fact.h"

#include <algorithm>

#include "pdesc/desc/shape.h"

namespace pdesc {

Fact Fact::Of(DataType type, absl::Span<const int64_t> declared) {
  Dims dims;
  dims.reserve(declared.size());
  for (const int64_t dim : declared)
    dims.push_back(dim < 0 || dim > kLargestSize ? Dim::Size() : dim);
  return {type, std::move(dims)};
}

Fact Either(Fact a, const Fact& b, const void* owner) {
  a.is_guess |= b.is_guess;
  if (a.dims != b.dims || a.elements != b.elements) a.elements.reset();
  if (!a.dims || !b.dims || a.dims->size() != b.dims->size()) return {a.type, {}, {}, a.is_guess};
  for (size_t i = 0; i < a.dims->size(); ++i) {
    if ((*a.dims)[i] != (*b.dims)[i]) (*a.dims)[i] = Dim::SizeOf(owner, i);
  }
  return a;
}

Ints Declared(const Dims& dims) {
  Ints sizes(dims.size());
  std::transform(dims.begin(), dims.end(), sizes.begin(), std::mem_fn(&Dim::declared));
  return sizes;
}

std::string ToString(const Dims& dims) { return Shape(Declared(dims)).ToString(); }

Dim Product(const Dims& dims, size_t begin, size_t end) {
  Dim product = 1;
  for (size_t i = begin; i < std::min(end, dims.size()); ++i) product = product * dims[i];
  return product;
}

Dims Joined(Dims a, const Dims& b) {
  a.insert(a.end(), b.begin(), b.end());
  return a;
}

Dims Part(const Dims& dims, size_t begin, size_t end) {
  end = std::min(end, dims.size());
  return {dims.data() + std::min(begin, end), dims.data() + end};
}

Dims UnknownSizes(size_t rank) {
  Dims dims(rank);
  std::generate(dims.begin(), dims.end(), Dim::Size);
  return dims;
}

}  // namespace pdesc
