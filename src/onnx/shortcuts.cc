#include "onnx/shortcuts.h"

namespace pdesc::onnx {
namespace {

using ops::Operand;
using Attributes = ops::Onnx::Attributes;

std::optional<Ints> IntegersIn(const Tensor* constant) {
  if (!constant->array || !constant->fact.elements) return std::nullopt;
  return Declared(ops::AsSizes(*constant->fact.elements));
}

// Of a Squeeze or an Unsqueeze.
std::optional<Ints> AxesOf(const Tensors& inputs, const Attributes& attributes) {
  return inputs.size() > 1 ? IntegersIn(inputs[1]) : std::get<Ints>(attributes[0].second);
}

const Operand* ShortCast(Tensors& inputs, const Attributes& attributes, Builder& o) {
  inputs[0] = o.TensorOf(o.Uncast(inputs[0]));
  return ElementType(inputs[0]->fact.type) == std::get<int64_t>(attributes[0].second) ? inputs[0]
                                                                                      : nullptr;
}

const Operand* ShortTranspose(Tensors& inputs, Ints& order) {
  const Operation* before = inputs[0]->MadeBy("Transpose");
  const Ints first = before ? std::get<Ints>(before->attributes[0].second) : Ints();
  if (!before || order.size() != first.size()) return nullptr;
  for (int64_t& axis : order) axis = first[axis];
  inputs[0] = before->inputs[0];
  return std::ranges::is_sorted(order) ? inputs[0] : nullptr;
}

const Operand* ShortReshape(Tensors& inputs, Builder& o) {
  const std::optional<Ints> shape = IntegersIn(inputs[1]);
  if (!shape || std::ranges::count(*shape, 0) > 0) return nullptr;
  const ops::Words reshapes = {"Reshape", "Squeeze", "Unsqueeze", "Flatten"};
  while (inputs[0]->producer && std::ranges::count(reshapes, inputs[0]->producer->type) > 0)
    inputs[0] = inputs[0]->producer->inputs[0];
  if (inputs[0]->fact.dims == Dims(shape->begin(), shape->end())) return inputs[0];
  // One size of a shape can be taken with either rank.
  const Operation* pick = inputs[0]->MadeBy("Gather");
  if (!pick && inputs[0]->fact.dims == Dims{1} && shape->empty()) pick = inputs[0]->MadeBy("Slice");
  if (!pick || !pick->inputs[0]->MadeBy("Shape") || !pick->inputs[1]->array ||
      pick->inputs[1]->array->size() != 1 ||
      (pick->type == "Slice" && IntegersIn(pick->inputs[1])->at(0) < 0) || shape->size() > 1)
    return nullptr;
  return o.Node("Gather", {pick->inputs[0], o.WithRank(pick->inputs[1], shape->size())},
                {{"axis", 0}});
}

// Paddle pads an image as a volume.
const Operand* ShortSqueeze(const Tensors& inputs, const std::optional<Ints>& axes, Builder& o) {
  const Operation* pad = inputs[0]->MadeBy("Pad");
  const Operation* lift = (pad ? pad->inputs[0] : inputs[0])->MadeBy("Unsqueeze");
  if (!lift || !axes || AxesOf(lift->inputs, lift->attributes) != axes) return nullptr;
  if (!pad) return lift->inputs[0];
  const Ints all = IntegersIn(pad->inputs[1]).value_or(Ints());
  Ints kept;
  for (size_t i = 0; i < all.size(); ++i) {
    if (std::ranges::count(*axes, i % (all.size() / 2)) == 0) {
      kept.push_back(all[i]);
    } else if (all[i] != 0) {
      return nullptr;
    }
  }
  if (kept.size() + 2 * axes->size() != all.size()) return nullptr;
  ops::Operands operands(pad->inputs.begin(), pad->inputs.end());
  operands[0] = lift->inputs[0];
  operands[1] = o.List(kept);
  return o.Node("Pad", operands, pad->attributes);
}

// Only for lists of sizes, where doing the inner one again costs nothing.
void FlattenConcat(Tensors& inputs, const Attributes& attributes) {
  Tensors flat;
  for (Tensor* input : inputs) {
    const Operation* inner = input->MadeBy("Concat");
    const bool opens = inner && inner->attributes == attributes &&
                       input->fact.type == proto::VarType::INT64 && input->fact.dims &&
                       input->fact.dims->size() == 1 &&
                       Dim(kMostElements).IsAtLeast((*input->fact.dims)[0]);
    opens ? void(flat.insert(flat.end(), inner->inputs.begin(), inner->inputs.end()))
          : flat.push_back(input);
  }
  inputs = std::move(flat);
}

}  // namespace

const Operand* Shortcut(std::string_view type, Tensors& inputs, Attributes& attributes,
                        Builder& o) {
  if (type == "Cast") return ShortCast(inputs, attributes, o);
  if (type == "Transpose") return ShortTranspose(inputs, std::get<Ints>(attributes[0].second));
  if (type == "Reshape") return ShortReshape(inputs, o);
  if (type == "Squeeze") return ShortSqueeze(inputs, AxesOf(inputs, attributes), o);
  if (type == "Concat") FlattenConcat(inputs, attributes);
  return nullptr;
}

}  // namespace pdesc::onnx
