// Describes y = relu(x * w), saves it with its weights, loads it again and prints it.

#include <iostream>

#include "pdesc/pdesc.h"

namespace {

pdesc::ProgramDesc Describe() {
  pdesc::ProgramDesc program;
  pdesc::BlockDesc& block = *program.MutableBlock(0);
  const auto declare = [&](const char* name, const std::vector<int64_t>& shape) {
    pdesc::VarDesc* var = block.Var(name);
    var->SetDataType(pdesc::proto::VarType::FP32);
    var->SetShape(shape);
    return var;
  };
  declare("x", {-1, 2});
  declare("w", {2, 3})->SetPersistable(true);
  declare("xw", {-1, 3});
  declare("y", {-1, 3});

  block.AppendOp(pdesc::OpDesc("matmul_v2", {{"X", {"x"}}, {"Y", {"w"}}}, {{"Out", {"xw"}}},
                               {{"trans_x", false}, {"trans_y", false}}));
  block.AppendOp(pdesc::OpDesc("relu", {{"X", {"xw"}}}, {{"Out", {"y"}}}));
  program.AddFeedTarget("x");
  program.AddFetchTarget("y");
  return program;
}

absl::Status Run(const char* path) {
  const auto w = pdesc::Weight::Floats({2, 3}, {1, -2, 3, 4, 5, -6});
  if (!w.ok()) return w.status();
  const auto model = pdesc::Model::Create(Describe(), {{"w", *w}});
  if (!model.ok()) return model.status();
  const auto saved = pdesc::SaveModel(*model, path, {.overwrite = true});
  if (!saved.ok()) return saved.status();

  const auto loaded = pdesc::LoadModel(path);
  if (!loaded.ok()) return loaded.status();
  if (loaded->program() != model->program()) return absl::InternalError("the program changed");
  std::cout << loaded->program();
  return absl::OkStatus();
}

}  // namespace

int main(int argc, char** argv) {
  const absl::Status status = Run(argc > 1 ? argv[1] : "demo/model.pdmodel");
  if (!status.ok()) std::cerr << status.message() << '\n';
  return status.ok() ? 0 : 1;
}
