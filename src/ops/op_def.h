#pragma once

#include <functional>
#include <optional>
#include <string_view>
#include <vector>

#include "ops/arg.h"

// The entries: all that pdesc knows of each op. An entry goes by the op's legacy names, as Paddle
// 2.6 registers them, and its PIR spellings list only what differs.

namespace pdesc::ops {

class Call;
class Defining;
class Emit;
class Onnx;

using Words = std::vector<std::string_view>;

// An input or an attribute.
struct Param {
  enum Kind {
    kData,       // A tensor of the op's own data type.
    kIndex,      // A tensor of int32 or int64.
    kCondition,  // A tensor of bool.
    kTensor,     // A tensor of any type.
    kAttribute,
    kDataType,  // An attribute that is one.
  };
  enum Flag : unsigned {
    kOptional = 1,   // Left out of the op unless it is given.
    kList = 2,       // Of tensors.
    kBound = 4,      // Any large number means "the end".
    kListFirst = 8,  // Paddle prefers `list_slot` to `tensor_slot`.
    kLegacyOnly = 16,
    kPirOnly = 32,    // Unless Paddle 3 wrote the legacy op.
    kFixed = 64,      // The entry covers only its default, which the legacy op goes by.
    kInternal = 128,  // Not for the builder's callers: Paddle 2.6 lacks it, or `finish` sets it.
    kIntArray = 256,  // In PIR it is an IntArray, not a plain list.
  };

  bool is_tensor() const { return kind < kAttribute; }
  bool Is(unsigned flag) const { return (flags & flag) != 0; }

  // Within 32 bits, if it is a bound.
  Number Saturated(const Number& number) const;
  // Why it does not take this word; empty if it does.
  std::string WhyNot(std::string_view word) const;

  Param&& With(unsigned more) && { return flags |= more, std::move(*this); }
  Param&& Optional() && { return std::move(*this).With(kOptional); }
  Param&& LegacyOnly() && { return std::move(*this).With(kLegacyOnly); }
  Param&& OneOf(Words all) && { return words = std::move(all), std::move(*this); }
  // The legacy slots for a value known only at run time: one tensor, or one for each element.
  Param&& OrFrom(std::string_view tensor, std::string_view list = {}) && {
    return tensor_slot = tensor, list_slot = list, std::move(*this);
  }
  // PIR stores it with 64 bits, from this version of the format on.
  Param&& WideInPir(int64_t version = 0) && { return wide_since = version, std::move(*this); }

  std::string_view name;
  Kind kind = kAttribute;
  proto::AttrType type = proto::INT;
  Arg fallback = {};  // The default.
  unsigned flags = 0;
  Words words = {};
  std::string_view tensor_slot = {};
  std::string_view list_slot = {};
  int64_t wide_since = INT64_MAX;
};

struct Result {
  enum Flag : unsigned {
    kList = 1,
    kScratch = 2,  // Paddle needs a place for it, and nobody reads it.
    kLegacyOnly = 4,
    kOptional = 8,  // A legacy op is written without it.
  };

  bool Is(unsigned flag) const { return (flags & flag) != 0; }

  std::string_view name;
  unsigned flags = 0;
  std::optional<DataType> type = {};  // Unless it is the op's own.
  std::string_view same_as = {};      // The input that a legacy op writes it back to.
};

// One PIR op. The params that are not its operands are its attributes, and results go by position.
struct Spelling {
  std::string_view name;
  Words operands = {"X"};
  std::vector<std::pair<std::string_view, std::string_view>> renamed = {};  // A param, and PIR's.
  Args implied = {};   // Params that it has no place for, with their values if it has any.
  Words ignored = {};  // Attributes that change nothing.
  bool has_place = false;
};

// Sets of data types. The 16-bit floats go with float32: other devices have kernels for them.
enum Types : unsigned {
  kBool = 1,
  kInt8 = 2,
  kUint8 = 4,
  kInt16 = 8,
  kInts = 16,  // int32 and int64
  kFloat32 = 32,
  kFloat64 = 64,
  kComplex = 128,
  kBytes = kInt8 | kUint8,
  kFloats = kFloat32 | kFloat64,
  kWide = kInts | kFloats,
  kReals = kBytes | kInt16 | kWide,
  kAllTypes = kBool | kReals | kComplex,
};

// The names of the types in a set.
std::vector<std::string> TypeNames(unsigned types);

// Gives what the first result is in ONNX, or declines. See ops/onnx.h.
struct OnnxRule {
  using Function = const Operand* (*)(Call&, Onnx&);

  OnnxRule() = default;
  // That operator, on the op's tensors.
  OnnxRule(const char* name) : type(name) {}
  OnnxRule(std::convertible_to<Function> auto rule) : function(rule) {}

  explicit operator bool() const { return function || !type.empty(); }

  std::string_view type;
  Function function = nullptr;
};

struct OpDef {
  // Null if it has none of that name.
  const Param* Find(std::string_view param) const;

  std::string_view name;
  std::vector<Param> params;  // Inputs first, in the order of Paddle's Python function.
  std::vector<Result> results = {{"Out"}};
  std::vector<Spelling> pir = {};
  unsigned types = kFloats;  // That Paddle 2.6 has a CPU kernel for; 0 if it cannot be asked.
  // Gives the results' shapes, the cost, and the elements where they can be followed. Without it,
  // they are those of the definition.
  void (*infer)(Call&) = nullptr;
  // The op's own data type. Without it, that of its first kData input.
  DataType (*type)(const Call&) = nullptr;
  // Whatever writing the legacy op needs beyond the lists above.
  void (*finish)(Call&, Emit&) = nullptr;
  // The builder does not offer it: Paddle 2.6 lacks it, or another call makes it.
  bool is_hidden = false;
  // The first result, whose sizes are fixed, if all operands are constants. See ops/fold.h.
  Array (*fold)(const Call&) = nullptr;
  OnnxRule onnx = {};
  // The first result, in other ops. It is written wherever this op, or this form of it, is lacking.
  // See ops/term.h.
  Term (*define)(Defining&) = nullptr;
  // As `finish`, for writing a PIR op from a Call that was not read from one.
  void (*for_pir)(Call&, Emit&) = nullptr;
  // Paddle may declare its results with other types than its kernel gives.
  bool is_misdeclared = false;
  bool is_random = false;  // Two uses of it give other values.
  // Its results after the first may name weights, which only training changes.
  bool leaves_weights = false;
};

using OpDefs = std::vector<std::reference_wrapper<const OpDef>>;
OpDefs AllOps();

// Each gives null if there is none. A PIR name is without its dialect.
const OpDef* FindOp(std::string_view legacy_name);
std::pair<const OpDef*, const Spelling*> FindPirOp(std::string_view name);

}  // namespace pdesc::ops
