#include "desc/missing_fields.h"

#include "support/strings.h"

namespace pdesc {
namespace {

std::string Lacks(std::string_view owner, const google::protobuf::Message& part) {
  std::vector<std::string> fields;
  part.FindInitializationErrors(&fields);
  const bool untyped = fields[0].ends_with("data_type") || fields[0].ends_with(".tensor");
  return Cat(owner, " lacks the required field ", fields[0],
             untyped ? " (it needs a data type)" : "");
}

}  // namespace

std::vector<MissingField> MissingFields(const proto::ProgramDesc& program, size_t most) {
  std::vector<MissingField> missing;
  if (program.IsInitialized()) return missing;
  const auto wanted = [&](const google::protobuf::Message& part) {
    return missing.size() < most && !part.IsInitialized();
  };
  for (const proto::BlockDesc& block : program.blocks()) {
    if (missing.size() < most && (!block.has_idx() || !block.has_parent_idx())) {
      missing.push_back({.block = block.idx(),
                         .message = Cat("block ", block.idx(), " lacks the required field ",
                                        block.has_idx() ? "parent_idx" : "idx")});
    }
    for (const proto::VarDesc& var : block.vars()) {
      if (wanted(var))
        missing.push_back({.block = block.idx(),
                           .variable = var.name(),
                           .message = Lacks("variable " + Quote(var.name()), var)});
    }
    for (int i = 0; i < block.ops_size(); ++i) {
      const proto::OpDesc& op = block.ops(i);
      if (wanted(op))
        missing.push_back({.block = block.idx(),
                           .op = i,
                           .message = Lacks(Cat("op ", i, " (", Quote(op.type()), ")"), op)});
    }
  }
  if (wanted(program.op_version_map()))
    missing.push_back({.message = Lacks("the op version map", program.op_version_map())});
  if (wanted(program.op_compatible_map()))
    missing.push_back({.message = Lacks("the op compatibility map", program.op_compatible_map())});
  return missing;
}

}  // namespace pdesc
