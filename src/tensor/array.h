#pragma once

#include <functional>
#include <string>
#include <vector>

#include <absl/functional/function_ref.h>

#include "pdesc/io/blob.h"
#include "tensor/fact.h"

namespace pdesc {

// Thrown when the data of an array is in a file that can no longer be read.
struct Unreadable {
  absl::Status status;
};

// The elements of a larger array are put in another order only while they are being read.
inline constexpr int64_t kMostBytesMovedAtOnce = 256 << 10;

// A tensor whose elements are all known. They stay where they are until they are asked for.
struct Array {
  // Nothing if an element is unknown, or is not one of that type.
  static std::optional<Array> Of(DataType type, Ints dims,
                                 absl::FunctionRef<Number(int64_t)> element);
  static Array OfFloats(Ints dims, const std::vector<float>& elements);

  int64_t size() const { return ElementCount(dims).value_or(0); }
  std::string Bytes() const;
  // It must be of float32.
  std::vector<float> Floats() const;

  // These share the data where they can.
  Array Reshaped(Ints new_dims) const { return {type, std::move(new_dims), data}; }
  // The elements from `first` on, with a step in elements for each of the new axes.
  Array Strided(int64_t first, Ints new_dims, const Ints& steps) const;
  Array BroadcastTo(const Ints& new_dims) const;
  // Of float32. Nothing is held: as each part is read, `change` gets the place of its first
  // element, and its bytes, which need not be aligned.
  using Change = std::function<void(int64_t first, absl::Span<char> part)>;
  Array Changed(Change change) const;

  DataType type;
  Ints dims;
  Blob data;
};

// Whether an Array of this type has Numbers for its elements.
bool IsReal(DataType type);
// The steps of a tensor that has its elements in order.
Ints StepsOf(const Ints& dims);
// The parts must be alike but for that axis.
Array Concatenated(const std::vector<Array>& parts, size_t axis);

// An array's elements, in memory.
class Elements {
 public:
  explicit Elements(const Array& array) : type_(array.type), bytes_(array.Bytes()) {}
  Number operator[](int64_t index) const;

 private:
  DataType type_;
  std::string bytes_;
};

}  // namespace pdesc
