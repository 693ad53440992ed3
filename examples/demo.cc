// Builds y = relu(x * w), saves it with its weights, loads it again and prints it.

#include <iostream>

#include "pdesc/pdesc.h"

namespace {

pdesc::Model Build() {
  pdesc::Builder b;
  const pdesc::Variable x = b.Input("x", {-1, 2});
  const pdesc::Variable w = b.Parameter("w", {2, 3}, {1, -2, 3, 4, 5, -6});
  b.Output(b.Op("relu", {b.Op("matmul_v2", {x, w}, {}, "xw")}, {}, "y"));
  return b.Finish();
}

absl::Status Run(const char* path) {
  const pdesc::Model model = Build();
  const auto saved = pdesc::SaveModel(model, path, {.overwrite = true});
  if (!saved.ok()) return saved.status();

  const auto loaded = pdesc::LoadModel(path);
  if (!loaded.ok()) return loaded.status();
  if (loaded->program() != model.program()) return absl::InternalError("the program changed");
  std::cout << loaded->program();
  return absl::OkStatus();
}

}  // namespace

int main(int argc, char** argv) {
  const absl::Status status = Run(argc > 1 ? argv[1] : "demo/model.pdmodel");
  if (!status.ok()) std::cerr << status.message() << '\n';
  return status.ok() ? 0 : 1;
}
