// Tests of elements, and ops on their bits.

#include <limits>

#include <absl/strings/numbers.h>

#include "ops/families/family.h"
#include "ops/families/versions.h"

namespace pdesc::ops {
namespace {

Term Never(const Term& x) { return x.Like(0) > 0; }

// In OpenVINO a NaN is greater than anything, but not less.
Term IsNan(const Term& x) { return IsIntegral(x.type()) ? Never(x) : !x.With("less_equal", x); }

// What is left of a finite number is 0, and of any other NaN.
Term IsFinite(const Term& x) {
  if (IsIntegral(x.type())) return !Never(x);
  return x.type() == VarType::FP32 ? x.Abs() <= std::numeric_limits<float>::max()
                                   : !IsNan(x.With("elementwise_sub", x));
}

Term Tolerance(const Defining& d, std::string_view input, std::string_view attribute) {
  const Term x = d("Input");
  if (d.Has(input)) {
    const Number known = d.Values(input, 1)[0];
    return known.is_known() ? x.Beside(known)
                            : d(input).Cast(x.type()).Reshape(Ints(x.rank() > 0, 1));
  }
  double value = 0;
  Require(absl::SimpleAtod(d.Text(attribute), &value), "its ", attribute, " is not a number");
  return x.Beside(value);
}

Term IsClose(Defining& d) {
  const Term x = d("Input");
  const Term y = d("Other");
  const Term margin = Tolerance(d, "Atol", "atol") + Tolerance(d, "Rtol", "rtol") * y.Abs();
  const Term is_close = Same(x, y) | ((x - y).Abs() <= margin);
  return d.Flag("equal_nan") ? is_close | (IsNan(x) & IsNan(y)) : is_close;
}

Term Everywhere(const Term& truth) {
  return truth.Reduce("reduce_all", AxesFrom(0, truth.dims().size()));
}

Term EqualAll(Defining& d) {
  const auto all_same = [&](const Term& x, const Term& y) {
    if (x.type() == VarType::BOOL) return Everywhere(!x.With("logical_xor", y));
    if (IsIntegral(x.type())) return Everywhere(Same(x, y));
    return Everywhere({EqualAsIn(PaddleOf(d), x.get(), y.get(), d.emit()), d.emit()});
  };
  if (d.In() == d.In("Y")) return all_same(d(), d("Y"));
  if (d().rank() != d("Y").rank()) return d.Constant(VarType::BOOL, {}, {0});
  const Term x = d().Flat();
  const Term y = d("Y").Flat();
  const Term shared = Min(x.Size(0), y.Size(0));
  return all_same(Join(d().Sizes(), 0), Join(d("Y").Sizes(), 0)) &
         all_same(x.Slice(0, 0, shared), y.Slice(0, 0, shared));
}

const Operand* BitwiseToOnnx(Call& c, Onnx& o) {
  if (c.Type() == VarType::BOOL) return ByDefinition(c, o);
  const std::string_view name = c.def().name;
  return o.Node(name.ends_with("and")   ? "BitwiseAnd"
                : name.ends_with("xor") ? "BitwiseXor"
                                        : "BitwiseOr",
                {c.Tensor(), c.Tensor("Y")});
}

Term BitwiseOnTruths(Defining& d) {
  if (d.Type() != VarType::BOOL) Refuse("no other ops work on the bits of integers");
  return d().With(Cat("logical", d.def().name.substr(d.def().name.find('_'))), d("Y"));
}

OpDef Test(std::string_view name, std::string_view pir, Definition define,
           void (*infer)(Call&) = SameShape) {
  return {.name = name,
          .params = {Data()},
          .results = {{"Out", 0, VarType::BOOL}},
          .pir = {{pir}},
          .types = kWide,
          .infer = infer,
          .define = define};
}

OpDef Closeness(std::string_view name, Definition define) {
  return {.name = name,
          .params = {Data("Input"), Data("Other"), Maybe("Rtol"), Maybe("Atol"),
                     Text("rtol", "1e-5").LegacyOnly(), Text("atol", "1e-8").LegacyOnly(),
                     Flag("equal_nan", false)},
          .results = {{"Out", 0, VarType::BOOL}},
          .pir = {{name, {"Input", "Other", "Rtol", "Atol"}}},
          .finish = DefineIfFromPir,
          .define = define,
          .for_pir = Define};
}

OpDef Bitwise(std::string_view name) {
  return {.name = name,
          .params = {Data(), Data("Y")},
          .pir = {{name, {"X", "Y"}}},
          .types = kBool | kBytes | kInt16 | kInts,
          .infer = [](Call& c) { c.Out(Broadcast(c.In(), c.In("Y"))); },
          .onnx = BitwiseToOnnx,
          .define = BitwiseOnTruths};
}

void OneTruth(Call& c) { c.Out({}); }

// By a power of two up to 2^32. A runtime may divide in float64, so 64 bits go in two halves.
Term FloorQuotient(const Term& x, const Term& power) {
  const auto of = [&](const Term& n) { return (n - n.With("elementwise_mod", power)) / power; };
  if (x.type() != VarType::INT64) return of(x);
  const Term low = x.With("elementwise_mod", x.Beside(int64_t{1} << 32));
  return (x - low) / power + of(low);
}

// Shifting is multiplying or dividing, in two steps so that each power of two fits the type. A
// count that is out of range shifts every bit out.
Term Shift(Defining& d) {
  const DataType type = d.Type();
  if (!IsIntegral(type) || type == VarType::BOOL) Refuse("it is not of integers");
  const int64_t bits = type == VarType::INT64   ? 64
                       : type == VarType::INT32 ? 32
                       : type == VarType::INT16 ? 16
                                                : 8;
  const DataType wide = bits == 64 ? VarType::INT64 : VarType::INT32;
  Numbers powers;
  for (int64_t i = 0; i <= bits / 2; ++i) powers.emplace_back(int64_t{1} << i);
  const Term table = d.Constant(wide, {std::ssize(powers)}, powers);
  const auto shifted = [&](Term x, const Term& count, bool is_left) {
    const std::array halves = {count / 2, (count + 1) / 2};
    for (const Term& part : halves) {
      const Term power = table.Gather(0, part);
      x = is_left ? x * power : FloorQuotient(x, power);
    }
    return x;
  };
  const Term x = d("x").Cast(wide);
  const Term given = d("y").Cast(wide);
  const Term count =
      Choose((given < 0) | (given > bits), given.Like(bits), given).Cast(VarType::INT32);
  const bool is_left = d.def().name == "bitwise_left_shift";
  Term result = shifted(x, count, is_left);
  if (!is_left && !d.Flag("is_arithmetic"))
    result = result + shifted((x < 0).Cast(wide), bits - count, true);
  if (bits >= 32) return result;
  // Not every runtime's cast wraps round.
  const int64_t lowest = type == VarType::UINT8 ? 0 : -(int64_t{1} << (bits - 1));
  return ((result - lowest).With("elementwise_mod", result.Beside(int64_t{1} << bits)) + lowest)
      .Cast(type);
}

OpDef Shifting(std::string_view name) {
  return Newer({.name = name,
                .params = {Data("x"), Data("y"), Flag("is_arithmetic", true)},
                .results = {{"out"}},
                .pir = {{name, {"x", "y"}}},
                .types = kBytes | kInt16 | kInts,
                .infer = [](Call& c) { c.Out(Broadcast(c.In("x"), c.In("y"))); },
                .define = Shift});
}

}  // namespace

std::vector<OpDef> LogicOps() {
  OpDef equal_all = Test("equal_all", "equal_all", EqualAll, OneTruth);
  equal_all.params.push_back(Data("Y"));
  equal_all.pir[0].operands.emplace_back("Y");
  equal_all.is_misdeclared = true;
  return {
      Test("isnan_v2", "isnan", [](Defining& d) { return IsNan(d()); }),
      Test("isfinite_v2", "isfinite", [](Defining& d) { return IsFinite(d()); }),
      Test("isinf_v2", "isinf", [](Defining& d) { return !(IsFinite(d()) | IsNan(d())); }),
      Test(
          "is_empty", "is_empty",
          [](Defining& d) {
            return d.Op("size", {{"Input", d()}}) < 1;
          },
          OneTruth),
      equal_all,
      Closeness("isclose", IsClose),
      Closeness("allclose", [](Defining& d) { return Everywhere(IsClose(d)); }),
      Bitwise("bitwise_and"),
      Bitwise("bitwise_or"),
      Bitwise("bitwise_xor"),
      Shifting("bitwise_left_shift"),
      Shifting("bitwise_right_shift"),
  };
}

}  // namespace pdesc::ops
