#include "pdesc/desc/repeated.h"

#include "pdesc/framework.pb.h"

namespace pdesc {

Names::Names() : field_(&proto::OpDesc::Var::default_instance().arguments()) {}

}  // namespace pdesc
