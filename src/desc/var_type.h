#pragma once

#include <string>

#include "pdesc/framework.pb.h"

namespace pdesc {

// The one tensor description that the kind has, or null.
const proto::VarType::TensorDesc* TensorOf(const proto::VarType& type);
proto::VarType::TensorDesc* MutableTensorOf(proto::VarType& type);

// "float32 [3, 4]", "SELECTED_ROWS float32 [9, 2]", "FEED_MINIBATCH".
std::string TypeToString(const proto::VarType& type);

bool SameType(const proto::VarType& a, const proto::VarType& b);

// A value that the schema only reserves, for a newer Paddle.
inline bool IsPlaceholder(proto::VarType::Type type) {
  // The first test spares an ordinary program the making of the schema's names.
  return type >= proto::VarType::VAR_TYPE_34 &&
         proto::VarType::Type_Name(type).starts_with("VAR_TYPE_");
}

}  // namespace pdesc
