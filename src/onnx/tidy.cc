#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>

#include "onnx/model.h"

namespace pdesc::onnx {
namespace {

using LiveTensors = absl::flat_hash_set<const Tensor*>;

// A Loop's inputs and those of its body start with a count and a condition, and its body's outputs
// with a condition.
constexpr size_t kBeforeState = 2;

// Each result of a Loop or an If is needed or not by itself.
LiveTensors FindLive(const Model& model) {
  absl::flat_hash_map<const Tensor*, Tensors> sources;
  for (const Operation& operation : model.operations) {
    for (size_t i = 0; !operation.bodies.empty() && i < operation.outputs.size(); ++i) {
      const Body& body = *operation.bodies[0];
      if (operation.type == "If") {
        sources[operation.outputs[i]] = {operation.inputs[0], body.outputs[i],
                                         operation.bodies[1]->outputs[i]};
        continue;
      }
      sources[operation.outputs[i]] = {operation.inputs[1], body.outputs[0],
                                       operation.inputs[kBeforeState + i], body.outputs[1 + i]};
      sources[body.inputs[kBeforeState + i]] = {operation.outputs[i]};
    }
  }
  LiveTensors live;
  for (Tensors stack = model.root.outputs; !stack.empty();) {
    const Tensor* tensor = stack.back();
    stack.pop_back();
    if (!tensor || !live.insert(tensor).second) continue;
    const auto found = sources.find(tensor);
    if (found == sources.end() && !tensor->producer) continue;
    const Tensors& more = found == sources.end() ? tensor->producer->inputs : found->second;
    stack.insert(stack.end(), more.begin(), more.end());
  }
  return live;
}

void DropDead(Body& body, const LiveTensors& live) {
  const auto is_live = [&](const Tensor* tensor) { return live.contains(tensor); };
  std::erase_if(body.operations,
                [&](const Operation* one) { return std::ranges::none_of(one->outputs, is_live); });
  for (Operation* operation : body.operations) {
    if (operation->bodies.empty()) continue;
    const Tensors results = operation->outputs;
    // The lists end with an element for each result.
    const auto keep_live = [&](Tensors& list) {
      size_t kept = list.size() - results.size();
      for (size_t i = 0, first = kept; i < results.size(); ++i) {
        if (is_live(results[i])) list[kept++] = list[first + i];
      }
      list.resize(kept);
    };
    keep_live(operation->outputs);
    for (Body* inner : operation->bodies) keep_live(inner->outputs), DropDead(*inner, live);
    if (operation->type == "Loop")
      keep_live(operation->inputs), keep_live(operation->bodies[0]->inputs);
  }
}

void CountReads(const Body& body, absl::flat_hash_map<const Tensor*, int>& reads) {
  for (const Tensor* output : body.outputs) ++reads[output];
  for (const Operation* operation : body.operations) {
    for (const Tensor* input : operation->inputs) ++reads[input];
    for (const Body* inner : operation->bodies) CountReads(*inner, reads);
  }
}

// Makes `add` the product before it, with this bias, if ONNX has an operator for both.
void AbsorbBias(Model& model, Operation& add, const Tensor& sum, Tensor* bias) {
  const Operation& product = *sum.producer;
  if (!bias->array || !sum.fact.dims || product.inputs.size() != 2) return;
  const bool is_matrix = product.type == "MatMul" && sum.fact.dims->size() == 2 &&
                         sum.fact.type == proto::VarType::FP32 &&
                         std::ranges::all_of(product.inputs, [](const Tensor* x) {
                           return x->fact.dims && x->fact.dims->size() == 2;
                         });
  if (!is_matrix && !product.type.starts_with("Conv")) return;
  const int64_t channels = (*sum.fact.dims)[1].declared();
  Ints wanted(sum.fact.dims->size(), 1);
  wanted[1] = channels;
  Ints dims = bias->array->dims;
  if (dims.size() < wanted.size()) dims.insert(dims.begin(), wanted.size() - dims.size(), 1);
  if (dims != wanted) return;
  if (bias->array->dims.size() != 1) {
    Tensor* flat = model.NewTensor(Fact::Of(bias->fact.type, {channels}));
    flat->array = std::make_shared<Array>(bias->array->Reshaped({channels}));
    flat->name = bias->name;
    bias = flat;
  }
  add.type = is_matrix ? "Gemm" : product.type;
  add.inputs = {product.inputs[0], product.inputs[1], bias};
  add.attributes = product.attributes;
}

void AbsorbBiases(Model& model) {
  absl::flat_hash_map<const Tensor*, int> reads;
  CountReads(model.root, reads);
  for (Operation& add : model.operations) {
    for (size_t i = 0; add.type == "Add" && i < 2; ++i) {
      const Tensor& sum = *add.inputs[i];
      if (sum.producer && sum.producer->parent == add.parent && reads[&sum] == 1)
        AbsorbBias(model, add, sum, add.inputs[1 - i]);
    }
  }
}

void OwnOutputs(Model& model, Body& body) {
  for (const Operation* operation : body.operations) {
    for (Body* inner : operation->bodies) OwnOutputs(model, *inner);
  }
  if (!body.owner) return;
  LiveTensors taken;
  for (Tensor*& output : body.outputs) {
    if (output->producer && output->producer->parent == &body && taken.insert(output).second)
      continue;
    Tensor* copy = model.NewTensor({output->fact.type});
    copy->is_sequence = output->is_sequence;
    model.Append(body, "Identity", {std::exchange(output, copy)}, {copy});
  }
}

// An output of the model is an Identity that has its name. What that copies takes its place if it
// has no other such name.
void DropLastCopies(Model& model) {
  LiveTensors taken;
  for (Tensor*& output : model.root.outputs) {
    const Operation* copy = output->producer;
    if (!copy || copy->type != "Identity" || !copy->inputs[0]->producer ||
        taken.contains(copy->inputs[0]))
      continue;
    Tensor* source = copy->inputs[0];
    source->name = output->name;
    source->fact.dims = output->fact.dims;
    taken.insert(source);
    std::ranges::replace(model.root.outputs, static_cast<Tensor*>(output), source);
  }
}

// ONNX Runtime seeds a node by its place in its graph, so two in different graphs may draw alike.
void SeedBodies(Model& model) {
  uint32_t count = 0;
  for (Operation& operation : model.operations) {
    if (!operation.type.starts_with("Random") || operation.parent == &model.root) continue;
    // Far apart, and each a whole float32.
    operation.attributes.emplace_back("seed",
                                      static_cast<double>(++count * 0x9e3779U % (1U << 24)));
  }
}

}  // namespace

void DropUnneeded(Model& model) { DropDead(model.root, FindLive(model)); }

void Tidy(Model& model) {
  DropUnneeded(model);
  AbsorbBiases(model);
  DropLastCopies(model);
  DropUnneeded(model);
  OwnOutputs(model, model.root);
  SeedBodies(model);
}

}  // namespace pdesc::onnx
