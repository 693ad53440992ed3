#include "io/lite/forms.h"

namespace pdesc {

absl::Status KeepOnlyType(int32_t type, proto::OpDesc::Attr& attr) {
  if (type < 0 || (type > proto::FLOAT64S && type != proto::FLOAT64))
    return Damaged("the Paddle-Lite model's attribute ", Quote(attr.name()), " has no known type");
  attr.set_type(static_cast<proto::AttrType>(type));
  if (type != proto::INT) attr.clear_i();
  if (type != proto::FLOAT) attr.clear_f();
  if (type != proto::STRING) attr.clear_s();
  if (type != proto::BOOLEAN) attr.clear_b();
  if (type != proto::BLOCK) attr.clear_block_idx();
  if (type != proto::LONG) attr.clear_l();
  if (type != proto::FLOAT64) attr.clear_float64();
  return absl::OkStatus();
}

absl::StatusOr<proto::VarType::Type> VarTypeNumbered(int32_t number) {
  if (proto::VarType::Type_IsValid(number)) return static_cast<proto::VarType::Type>(number);
  return Damaged("the Paddle-Lite model has the unknown type ", number);
}

absl::Status AddLiteWeight(const std::string& name, int32_t type, const Shape& shape, Blob data,
                           Weights& weights) {
  const std::string place = "weight " + Quote(name);
  ASSIGN_OR_RETURN(const DataType known, At(place, VarTypeNumbered(type)));
  ASSIGN_OR_RETURN(Weight weight, At(place, Weight::Dense(known, shape, std::move(data))));
  weights.insert_or_assign(name, std::move(weight));
  return absl::OkStatus();
}

}  // namespace pdesc
