#include "onnx/model.h"

namespace pdesc::onnx {

const Operation* Tensor::MadeBy(std::string_view type) const {
  return producer && producer->type == type ? producer : nullptr;
}

const ops::Onnx::Attribute* Operation::Find(std::string_view attribute) const {
  for (const auto& [name, value] : attributes) {
    if (name == attribute) return &value;
  }
  return nullptr;
}

Tensor* Model::NewTensor(Fact fact) {
  Tensor& tensor = tensors.emplace_back();
  tensor.fact = std::move(fact);
  return &tensor;
}

Operation& Model::Append(Body& body, std::string_view type, Tensors inputs, Tensors outputs) {
  Operation& operation = operations.emplace_back(Operation{
      .type = type, .inputs = std::move(inputs), .outputs = std::move(outputs), .parent = &body});
  for (Tensor* output : operation.outputs) output->producer = &operation;
  return *body.operations.emplace_back(&operation);
}

int64_t ElementType(DataType type) {
  using proto::VarType;
  constexpr auto kNumbers = std::to_array<std::pair<DataType, int64_t>>({{VarType::FP32, 1},
                                                                         {VarType::UINT8, 2},
                                                                         {VarType::INT8, 3},
                                                                         {VarType::INT16, 5},
                                                                         {VarType::INT32, 6},
                                                                         {VarType::INT64, 7},
                                                                         {VarType::BOOL, 9},
                                                                         {VarType::FP16, 10},
                                                                         {VarType::FP64, 11}});
  for (const auto& [own, number] : kNumbers) {
    if (own == type) return number;
  }
  ops::Refuse("it is of ", DataTypeName(type));
}

}  // namespace pdesc::onnx
