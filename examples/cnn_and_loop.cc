// Builds a small CNN and a loop, and saves them as cnn/model.pdmodel and loop/model.pdmodel.

#include <cmath>
#include <iostream>

#include "pdesc/pdesc.h"

namespace {

using pdesc::Builder;
using pdesc::Variable;
using pdesc::Variables;

// Stands for trained weights.
Variable Wave(Builder& b, const char* name, const pdesc::Shape& shape) {
  std::vector<float> values(*pdesc::ElementCount(shape.dims()));
  for (size_t i = 0; i < values.size(); ++i) values[i] = std::sin(static_cast<float>(i)) / 4;
  return b.Parameter(name, shape, values);
}

pdesc::Model Cnn() {
  Builder b;
  Variable x = b.Input("image", {-1, 3, 8, 8});
  const Variable batch =
      b.Op("slice", {b.Op("shape", {x})}, {{"axes", 0}, {"starts", 0}, {"ends", 1}});
  {
    const pdesc::NameScope scope(b, "stem");
    x = b.Op("conv2d", {x, Wave(b, "filter", {4, 3, 3, 3})}, {{"paddings", {1, 1}}});
    x = b.Op("pool2d", {b.Op("relu", {x})},
             {{"pooling_type", "max"}, {"ksize", {2, 2}}, {"strides", {2, 2}}});
  }
  x = b.Op("reshape2", {x}, {{"shape", {batch, 64}}});
  b.Output(b.Op("softmax", {b.Op("matmul_v2", {x, Wave(b, "head", {64, 5})})}), "scores");
  return b.Finish();
}

// Applies x = tanh(x * w) as many times as the input `steps` says.
pdesc::Model Loop() {
  constexpr pdesc::DataType kInt = pdesc::proto::VarType::INT64;
  Builder b;
  const Variable x = b.Input("x", {-1, 4});
  const Variable steps = b.Input("steps", {1}, kInt);
  const Variable w = Wave(b, "w", {4, 4});
  const Variables last = b.While(
      {b.Constant({1}, {0}, kInt), x},
      [&](const Variables& state) {
        return b.Op("less_than", {state[0], steps});
      },
      [&](const Variables& state) {
        return Variables{b.Op("increment", {state[0]}),
                         b.Op("tanh", {b.Op("matmul_v2", {state[1], w})})};
      });
  b.Output(last[1], "y");
  return b.Finish();
}

}  // namespace

int main() {
  absl::Status status = pdesc::SaveModel(Cnn(), "cnn/model.pdmodel").status();
  status.Update(pdesc::SaveModel(Loop(), "loop/model.pdmodel").status());
  if (!status.ok()) std::cerr << status.message() << '\n';
  return status.ok() ? 0 : 1;
}
