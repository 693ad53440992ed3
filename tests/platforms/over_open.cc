// Saves over the model in "m" twice, while each earlier version is open and mapped.

#include <cstring>
#include <iostream>

#include "pdesc/model/model_io.h"

namespace {

pdesc::Model Version(float number) {
  pdesc::ProgramDesc program;
  pdesc::VarDesc* weight = program.MutableBlock(0)->Var("w");
  weight->SetType(pdesc::proto::VarType::LOD_TENSOR);
  weight->SetDataType(pdesc::proto::VarType::FP32);
  weight->SetShape({1});
  weight->SetPersistable(true);
  return pdesc::Model::Create(program, {{"w", pdesc::Weight::Floats({1}, {number}).value()}})
      .value();
}

}  // namespace

int main() {
  std::vector<pdesc::Model> open;
  for (const float number : {1.0F, 2.0F, 3.0F}) {
    const auto saved = pdesc::SaveModel(Version(number), "m/model.pdmodel", {.overwrite = true});
    if (!saved.ok()) return std::cerr << saved.status(), 1;
    open.push_back(pdesc::LoadModel("m", {.map_weights = true}).value());
  }
  for (const pdesc::Model& model : open) {
    const pdesc::Blob& data = model.weights()->at("w").data();
    float read = 0;
    float mapped = 0;
    std::memcpy(&read, data.ReadAll().value().data(), sizeof(read));
    std::memcpy(&mapped, data.Address(), sizeof(mapped));
    std::cout << read << " " << mapped << " ";
  }
}
