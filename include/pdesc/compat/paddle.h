#pragma once

// For code written against Paddle's descriptors: include this in place of Paddle's headers and of
// any forward declarations. Do not include it beside the real ones.

#include <glog/logging.h>

#include "pdesc/desc/program_desc.h"

namespace paddle::framework {

namespace proto = ::pdesc::proto;

using ::pdesc::Attribute;
using ::pdesc::AttributeMap;
using ::pdesc::BlockDesc;
using ::pdesc::kEmptyVarName;
using ::pdesc::kNoneBlockIndex;
using ::pdesc::OpDesc;
using ::pdesc::ProgramDesc;
using ::pdesc::RepeatedToVector;
using ::pdesc::VarDesc;
using ::pdesc::VariableNameMap;
using ::pdesc::VectorToRepeated;

}  // namespace paddle::framework
