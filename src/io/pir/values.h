#pragma once

#include <string>

#include "io/json.h"
#include "pdesc/framework.pb.h"
#include "support/json_writer.h"

// PIR types, attributes and op names, both ways. What has no better form is kept as JSON, so
// lifting fails only on what is not a type or an attribute at all.

namespace pdesc {

bool LiftType(Json json, proto::VarType& out);
absl::Status WriteType(const proto::VarType& type, JsonWriter& json);

bool LiftAttribute(Json json, proto::OpDesc::Attr& out);
absl::Status WriteAttribute(const proto::OpDesc::Attr& attr, JsonWriter& json);

// "1.conv2d" and "pd_op.conv2d". A dialect that we do not know stays as it is.
std::string LiftOpName(std::string_view stored);
std::string StoredOpName(std::string_view lifted);

}  // namespace pdesc
