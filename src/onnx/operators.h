#pragma once

#include <optional>
#include <string_view>

#include "ops/op_def.h"

namespace pdesc::onnx {

// One of ONNX's operators that the rules use.
struct Operator {
  // The narrowest type that it runs in and that holds every `type`; or float32 for float64.
  DataType TypeFor(DataType type, int opset) const;

  std::string_view type;
  unsigned types = ops::kAllTypes;      // That both ONNX and ONNX Runtime's CPU kernels have.
  unsigned typed_inputs = 1;            // A bit for each input that is of that type.
  std::optional<DataType> result = {};  // Unless it is that type too.
  int since = 11;
  int integers_since = 11;
};

// Asking for one that is not listed is our own mistake, and aborts.
const Operator& OperatorNamed(std::string_view type);

// Of two types, the one that operands of both are computed in.
DataType Promoted(DataType a, DataType b);
// Whether every `from` is a `to`.
bool HoldsEvery(DataType to, DataType from);

}  // namespace pdesc::onnx
