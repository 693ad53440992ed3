#pragma once

// An ONNX model, between being built and being written.

#include <deque>
#include <string>

#include "ops/onnx.h"

namespace pdesc::onnx {

struct Body;
struct Operation;

// It has a producer, or is an input of a body, or else is an initializer. That has an `array`,
// unless the model is being checked without its weights.
struct Tensor : ops::Operand {
  // Its producer, if that has this type.
  const Operation* MadeBy(std::string_view type) const;

  Operation* producer = nullptr;
  Body* input_of = nullptr;
  std::string name = {};  // What it should be called. The writer makes it unique.
  bool is_sequence = false;
};
using Tensors = std::vector<Tensor*>;

struct Operation {
  const ops::Onnx::Attribute* Find(std::string_view attribute) const;

  std::string_view type;
  Tensors inputs;  // Null for one that is left out.
  Tensors outputs;
  ops::Onnx::Attributes attributes = {};
  std::vector<Body*> bodies = {};  // That of a Loop, or "then" and "else" of an If.
  const Body* parent = nullptr;
};

// A graph, in ONNX's words.
struct Body {
  std::vector<Operation*> operations;
  Tensors inputs;
  Tensors outputs;
  Operation* owner = nullptr;
  bool is_open = false;  // What it holds can be used by what is added next.
};

struct Model {
  explicit Model(int version) : opset(version), root(bodies.emplace_back()) {}
  Model(const Model&) = delete;

  Tensor* NewTensor(Fact fact);
  // At the end of `body`.
  Operation& Append(Body& body, std::string_view type, Tensors inputs, Tensors outputs);

  const int opset;
  std::deque<Tensor> tensors;
  std::deque<Operation> operations;
  std::deque<Body> bodies;
  Body& root;
};

// The number that ONNX has for the type. It declines if pdesc does not write that.
int64_t ElementType(DataType type);

void DropUnneeded(Model& model);
// Drops what no output needs, joins the nodes that ONNX has one for, gives each output of a body
// a node of its own there, and each random node there a seed.
void Tidy(Model& model);

}  // namespace pdesc::onnx
