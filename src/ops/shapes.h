#pragma once

#include <initializer_list>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include <absl/functional/function_ref.h>

#include "ops/numbers.h"
#include "ops/op_spec.h"

namespace pdesc::ops {

inline constexpr int64_t kUnknown = -1;
// Values are followed only for tensors this small, which is what shapes are.
inline constexpr size_t kMostValues = 64;

// What is known of a tensor before the model runs.
struct Known {
  std::optional<Dims> dims = {};       // Nothing if even the rank is unknown.
  std::optional<Numbers> values = {};  // NaN for an element that is unknown.
  DataType type = proto::VarType::FP32;
  std::vector<Known> elements = {};  // Of a PIR vector.

  friend bool operator==(const Known& a, const Known& b);
};

// A rule leaves by throwing one of these, and Infer catches them.
struct CannotTell {};
struct Mismatch {
  std::string why;
};

// One op, as its shape rule sees it. Slots and attributes go by their legacy names whichever
// spelling the op has, and a value that may arrive as an attribute, a tensor or a list of tensors
// is asked for by the attribute's name.
class Shapes {
 public:
  using Lookup = absl::FunctionRef<const Known&(const std::string&)>;

  Shapes(const OpDesc& op, const OpSpec& spec, Lookup lookup);

  const OpDesc& op() const { return op_; }

  bool Has(std::string_view slot) const { return !Inputs(slot).empty(); }
  std::vector<Known> Inputs(std::string_view slot) const;
  Known Input(std::string_view slot = "X") const;
  Dims In(std::string_view slot = "X") const;
  // Also checks the rank.
  Dims In(std::string_view slot, size_t rank) const;

  // With NaN for what is known only at run time.
  Numbers Values(std::string_view attr) const;
  // These give up on such a value.
  Dims Ints(std::string_view attr, Dims fallback = {}) const;
  int64_t Int(std::string_view attr, int64_t fallback = 0) const;
  bool Flag(std::string_view attr, bool fallback = false) const { return Int(attr, fallback) != 0; }
  std::string Text(std::string_view attr, std::string_view fallback = "") const;

  size_t ResultCount(std::string_view slot) const;
  DataType ResultType() const;
  // As the program declares it, for the few results whose rank differs between Paddle's versions.
  size_t DeclaredRank(std::string_view slot) const;

  void Out(Dims dims, std::optional<Numbers> values = {}) {
    Set("Out", std::move(dims), std::move(values));
  }
  // Adds the next tensor of the slot.
  void Set(std::string_view slot, Dims dims, std::optional<Numbers> values = {});
  // The op's multiply-accumulates are the product of these.
  void Cost(std::initializer_list<int64_t> factors);

  // What the rule found, by the op's own slot names.
  std::map<std::string, std::vector<Known>, std::less<>> results;
  std::optional<int64_t> cost;  // kUnknown if a factor was.

 private:
  std::string ResultSlot(std::string_view slot) const;
  std::string_view AttrName(std::string_view attr) const;
  std::vector<Known> InSlot(std::string_view own_slot) const;

  const OpDesc& op_;
  const OpSpec& spec_;
  Lookup lookup_;
  bool pir_;
};

// Arithmetic on dimensions, in which kUnknown spreads. Overflow is a Mismatch.
int64_t Plus(int64_t a, int64_t b);
int64_t Times(int64_t a, int64_t b);
int64_t Product(const Dims& dims, size_t begin = 0, size_t end = SIZE_MAX);
int64_t DimOf(double value);
Dims DimsOf(const Numbers& values);

void Require(bool holds, std::string_view why);
// Counts a negative axis from the end.
size_t Axis(int64_t axis, size_t rank);
// The dimension that both must be.
int64_t Agree(int64_t a, int64_t b, std::string_view why);
Dims Broadcast(Dims a, Dims b);
Dims Joined(Dims a, const Dims& b);
Dims Part(const Dims& dims, size_t begin, size_t end = SIZE_MAX);

// The rule of every op whose "Out" is shaped as its "X".
void SameShape(Shapes& s);

}  // namespace pdesc::ops
