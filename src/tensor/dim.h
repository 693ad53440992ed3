#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

namespace pdesc {

// An integer that may be known only at run time: a constant plus a sum of products of symbols, such
// as 24*n + 1. What does not fit that form, or 64 bits, is one more symbol, the same for the same
// operands. Equal Dims are equal at run time; unequal ones may be. There is no solver.
class Dim {
 public:
  Dim(int64_t value = 0) : constant_(value) {}

  // A new symbol, for a size or for any integer.
  static Dim Size();
  static Dim Integer();
  // The symbol that is the size of this axis of `owner`.
  static Dim SizeOf(const void* owner, size_t axis);

  std::optional<int64_t> fixed() const { return terms_ ? std::nullopt : std::optional(constant_); }
  // As a file declares it: -1 unless it is fixed.
  int64_t declared() const { return fixed().value_or(-1); }
  // Whether it is worked out from sizes alone, and not from data.
  bool IsFromSizes() const;
  // True only if that is so whatever the sizes are.
  bool IsAtLeast(const Dim& other) const;

  uint64_t Hash() const;

  friend bool operator==(const Dim& a, const Dim& b);
  friend Dim operator+(const Dim& a, const Dim& b);
  friend Dim operator-(const Dim& a, const Dim& b) { return a + b * -1; }
  friend Dim operator*(const Dim& a, const Dim& b);
  // Rounds down. A divisor is taken not to be 0.
  friend Dim FloorDiv(const Dim& a, const Dim& b);
  friend Dim Min(const Dim& a, const Dim& b);
  friend Dim Max(const Dim& a, const Dim& b);

 private:
  struct Term;
  struct Terms;

  static Dim Symbol(uint64_t id, bool is_size);
  static Dim Opaque(char operation, const Dim& a, const Dim& b, bool is_size);
  static std::optional<Dim> Sum(Terms terms);
  Terms AllTerms() const;

  int64_t constant_;
  std::shared_ptr<const Terms> terms_;  // Sorted, and null in place of empty.
};

using Dims = std::vector<Dim>;
using Ints = std::vector<int64_t>;

}  // namespace pdesc
