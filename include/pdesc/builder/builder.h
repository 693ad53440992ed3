#pragma once

#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include <absl/functional/function_ref.h>

#include "pdesc/builder/unique_names.h"
#include "pdesc/builder/variable.h"
#include "pdesc/model/model.h"

namespace pdesc {

class Draft;

// Makes an inference model, in the forms that Paddle 2.6 writes:
//
//   Builder b;
//   Variable x = b.Input("x", {-1, 3, 32, 32});
//   b.Output(b.Op("pool2d", {x}, {{"pooling_type", "max"}, {"ksize", {2, 2}}}));
//   Model model = b.Finish();
//
// A call that is a mistake throws Error and leaves the program as it was. Every name is put inside
// the current scope, and must be new. One thread at a time.
class Builder {
 public:
  Builder();
  // Goes on from a legacy model, with its inputs, weights and outputs.
  explicit Builder(const Model& model);
  Builder(Builder&&) noexcept;
  Builder& operator=(Builder&&) noexcept;
  ~Builder();

  Variable Input(std::string_view name, const Shape& shape, DataType type = proto::VarType::FP32);
  Variable Parameter(std::string_view name, const Weight& data);
  Variable Parameter(std::string_view name, const Shape& shape, absl::Span<const float> values);
  // Stored in the program itself. For float32, float64, int32, int64 and bool.
  Variable Constant(const Shape& shape, const std::vector<double>& values,
                    DataType type = proto::VarType::FP32);

  // Adds a legacy op and gives its first result, with its data type and shape worked out.
  // `operands` are in the order of Paddle's Python function. `arguments` are attributes, which
  // otherwise take their defaults, and further inputs by slot. The result is called `name`, or
  // else "conv2d_0.tmp_0".
  Variable Op(std::string_view type, const Variables& operands = {},
              const Arguments& arguments = {}, std::string_view name = {});
  // The same, giving every result: the parts of a split, or values and then indices.
  Variables OpResults(std::string_view type, const Variables& operands = {},
                      const Arguments& arguments = {}, std::string_view name = {});
  // What `arguments` may name. Empty for a type that Op does not take.
  static std::vector<std::string> ArgumentNames(std::string_view type);
  // Adds an op of any type as it is. Its outputs are declared as `results` says.
  Variables Append(const OpDesc& op, const std::vector<VarDesc>& results);

  // Each function is called at once, to build a sub-block. What it makes is seen outside only
  // through what it returns. A condition is one bool.
  Variables If(Variable condition, absl::FunctionRef<Variables()> if_true,
               absl::FunctionRef<Variables()> if_false);
  // Replaces the state by `body` of it for as long as `condition` of it holds, and gives the last.
  // The state keeps its shapes; to let a dimension change, give `shapes` with -1 there.
  Variables While(const Variables& initial, absl::FunctionRef<Variable(const Variables&)> condition,
                  absl::FunctionRef<Variables(const Variables&)> body,
                  const std::vector<Shape>& shapes = {});

  // Makes several calls one: if `build` throws, all that it added is taken away again.
  void Atomically(absl::FunctionRef<void()> build);

  // Adds the next output, and gives the variable that it is: a copy, if it needs another name.
  Variable Output(Variable value, std::string_view name = {});
  void ClearOutputs();
  const Variables& inputs() const;
  const Variables& outputs() const;

  // "" or "backbone/stem/". It starts the names made in it, and is recorded on the ops.
  const std::string& scope() const;
  void SetScope(std::string_view scope);
  // "fc_0", then "fc_1": a name that no variable in this scope has, or starts with before a dot.
  std::string UniqueName(std::string_view key);
  // By full name. "stem/conv2d_0" is short for "stem/conv2d_0.tmp_0".
  Variable Find(std::string_view name) const;

  // So far, without feed and fetch ops.
  const ProgramDesc& program() const;
  // A copy of what has been built, which passes Check. Building can go on.
  Model Finish() const;

 private:
  std::unique_ptr<Draft> draft_;
};

// Adds one level to the builder's scope for as long as it lives.
class NameScope {
 public:
  NameScope(Builder& builder, const std::string& name)
      : builder_(builder), outer_(builder.scope()) {
    builder.SetScope(outer_ + name);
  }
  NameScope(const NameScope&) = delete;
  NameScope& operator=(const NameScope&) = delete;
  ~NameScope() { builder_.SetScope(outer_); }

 private:
  Builder& builder_;
  std::string outer_;
};

}  // namespace pdesc
