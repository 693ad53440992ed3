#include "model/weight_fit.h"

#include "model/model_access.h"
#include "support/status.h"

namespace pdesc {

std::optional<std::string> Misfit(const std::string& name, const VarDesc& var,
                                  const Weight& weight) {
  if (StoredKind(var) != weight.kind()) {
    return Cat("weight ", Quote(name), " is declared as a ",
               proto::VarType::Type_Name(var.GetType()), " but stored as a ",
               proto::VarType::Type_Name(weight.kind()));
  }
  const Shape declared(var.Dims());
  // Only some rows, or no tensor at all, is stored for the other kinds.
  if (var.GetType() != proto::VarType::LOD_TENSOR || declared.IsCompatibleWith(weight.shape()))
    return std::nullopt;
  // Paddle 2.5 turned scalars from [1] into [], and reads either for the other.
  if (declared.rank() + weight.shape().rank() == 1 &&
      ElementCount(declared.dims()) == ElementCount(weight.shape().dims()))
    return std::nullopt;
  return Cat("weight ", Quote(name), " is declared ", declared.ToString(), " but stored ",
             weight.shape().ToString());
}

absl::StatusOr<std::vector<float>> SampleOf(const Weight& weight) {
  const bool is_layer = weight.type() == proto::VarType::FP32 && weight.shape().rank() >= 2;
  std::vector<float> first(is_layer ? std::min<uint64_t>(weight.data().size() / 4, 256) : 0);
  RETURN_IF_ERROR(weight.data().Read(0, {reinterpret_cast<char*>(first.data()), 4 * first.size()}));
  return first;
}

absl::Status CheckWeightsFit(const Model& model) {
  if (!model.weights().ok()) return absl::OkStatus();
  for (const auto& [name, var] : ModelAccess::Declared(model)) {
    if (const auto misfit = Misfit(name, *var, model.weights()->at(name))) {
      const absl::Status status = Refused(*misfit, "; the weights may belong to another program");
      return model.origin().weights.empty() ? status : At(model.origin().weights, status);
    }
  }
  return absl::OkStatus();
}

}  // namespace pdesc
