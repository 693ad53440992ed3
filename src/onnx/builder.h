#pragma once

#include <set>

#include <absl/container/flat_hash_map.h>

#include "onnx/model.h"

namespace pdesc::onnx {

// Adds to a model what the rules ask for. It adds nothing twice, and nothing for a constant.
class Builder final : public ops::Onnx {
 public:
  using Operand = ops::Operand;
  using Operands = ops::Operands;

  explicit Builder(Model& model) : model_(model), body_(&model.root) { body_->is_open = true; }

  // If the entry's rule declines, it tries the rewrites in fallbacks.cc, and then the definition.
  const Operand* Add(ops::Call call) override;
  const Operand* Temporary(std::string_view, Fact fact) override {
    return &handles_.emplace_back(Operand{.fact = std::move(fact)});
  }
  int opset() const override { return model_.opset; }
  Operands Nodes(std::string_view type, Operands inputs, Attributes attributes,
                 size_t results) override;
  const Operand* Stored(Array array) override;
  const Operand* Shaped(const Operand* x, Dims dims) override;
  const Operand* Uncast(const Operand* x) override;
  bool IsZeros(const Operand* x) override;
  void Warn(std::string why) override { warnings_.insert(std::move(why)); }
  void Give(const Operand* result, const Operand* value) override;
  Operands If(const Operand* condition, absl::FunctionRef<Operands(bool)> branch) override;

  Operands While(const Operand* condition, const Operands& initial, const std::vector<Fact>& facts,
                 absl::FunctionRef<Operands(const Operands&)> turn) override;
  // An operator on sequences, whose result is one or else a tensor.
  const Operand* OnSequence(std::string_view type, const Operands& inputs, DataType result,
                            bool gives_sequence, Attributes attributes = {});

  // A tensor that comes from outside.
  Tensor* Given(Fact fact, bool is_sequence = false);
  // For a result of an op that was refused.
  void StandIn(const Operand* result, bool is_sequence);
  bool IsBound(const Operand* x) const { return bound_.contains(x) || ops::IsConstant(x); }
  // Declines if it has none.
  Tensor* TensorOf(const Operand* x);

  std::set<std::string> TakeWarnings() { return std::exchange(warnings_, {}); }

 private:
  const Operand* ByRule(ops::Call& call);
  const Operand* ByRuleOrFallback(const ops::Call& call);
  Operands Append(std::string_view type, Tensors inputs, Attributes attributes,
                  const std::vector<DataType>& results);
  Tensor* OfOneType(const Operand* x, DataType type);
  Body& InNewBody(absl::FunctionRef<void(Body&)> build);
  Operands AppendWithBodies(std::string_view type, Tensors inputs, std::vector<Body*> bodies,
                            const Tensors& like);

  Model& model_;
  Body* body_;
  ops::Folder folder_;
  std::deque<Operand> handles_;
  absl::flat_hash_map<const Operand*, Tensor*> bound_;
  absl::flat_hash_map<std::string, Tensor*> constants_;
  absl::flat_hash_map<std::string, Operation*> operations_;
  std::vector<const void*> fallbacks_in_use_;
  std::set<std::string> warnings_;
};

}  // namespace pdesc::onnx
