#pragma once

#include "passes/simplify/affine.h"
#include "tensor/array.h"

namespace pdesc {

// A convolution or a matrix product, by constant weights of float32.
struct WeightedOp {
  int64_t results() const { return rows_are_results ? rows : groups * columns; }
  // What it makes of the shift of `first`, in each channel of its result.
  std::vector<double> ShiftThrough(const Affine& first) const;
  // Its weights, with the scales of an op before it and of one after it.
  Array ScaledWeights(const Affine& first, const Affine& last) const;

  const Node* node;
  const Value* input;
  const Value* weights;
  const Value* result;
  size_t input_axis;  // Of the channels, as is the next.
  size_t result_axis;
  // The weights are [rows, columns, taps]. Each group has its own rows, and `columns` channels.
  int64_t rows, columns, taps, groups;
  bool rows_are_results;
  bool sees_each_input_alike;   // So that a shift of the input is one of the result.
  const Value* bias = nullptr;  // If the op adds one itself.
};

std::optional<WeightedOp> AsWeightedOp(const Node* node);

}  // namespace pdesc
