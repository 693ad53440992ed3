#include "graph/dialect.h"

#include <absl/container/flat_hash_map.h>

#include "desc/pir_names.h"

namespace pdesc {

Role RoleOf(const OpDesc& op) {
  static const auto* const roles = new absl::flat_hash_map<std::string_view, Role>{
      {"feed", Role::kInput},          {kPirData, Role::kInput},
      {kPirFeed, Role::kInput},        {"fetch", Role::kOutput},
      {kPirFetch, Role::kOutput},      {kPirParameter, Role::kWeight},
      {"pd_op.full", Role::kConstant}, {"pd_op.full_int_array", Role::kConstant},
      {kPirCombine, Role::kPack},      {kPirSplit, Role::kUnpack},
      {kPirSlice, Role::kUnpack},      {kPirYield, Role::kYield}};
  if (!op.SubBlockIds().empty()) {
    if (op.Type() == "while" || op.Type() == kPirWhile) return Role::kLoop;
    return op.Type() == "conditional_block" || op.Type() == kPirIf ? Role::kBranch
                                                                   : Role::kUnknownRegions;
  }
  const auto found = roles->find(op.Type());
  return found == roles->end() ? Role::kCompute : found->second;
}

std::string_view ShortType(const OpDesc& op) {
  return std::string_view(op.Type()).substr(op.Type().starts_with("pd_op.") ? 6 : 0);
}

std::string_view TypeOutOfPlace(const OpDesc& op) {
  const bool in_place = op.Type().ends_with('_') && op.Type().starts_with("pd_op.");
  return std::string_view(op.Type()).substr(0, op.Type().size() - (in_place ? 1 : 0));
}

const VarDesc* OverwrittenBy(const OpDesc& op) {
  // The name tells but for two. batch_norm_ overwrites only its statistics, and only in training.
  if (TypeOutOfPlace(op).size() == op.Type().size() ? op.Type() != "pd_op.array_pop"
                                                    : op.Type() == "pd_op.batch_norm_")
    return nullptr;
  const NameList& operand = InputsOf(op, op.Type() == "pd_op.assign_out_" ? "1" : "0");
  return operand.empty() || !op.Block() ? nullptr : op.Block()->FindVarRecursive(operand[0]);
}

bool HasColumn(const OpDesc& port) { return port.Type() != kPirData; }

Format OwnFormat(const ProgramDesc& program) {
  return program.IsPir() ? Format::kPir : Format::kBinary;
}

std::set<std::string, std::less<>> StoredNames(ProgramDesc& program) {
  std::set<std::string, std::less<>> names;
  for (BlockDesc& block : program.Blocks()) {
    for (OpDesc& op : block.Ops()) {
      if (!program.IsPir()) op.EditVarNames([&](const std::string& name) { names.insert(name); });
      if (!PirNameAttr(op.Type()).empty()) names.insert(PirNameOf(op));
    }
    for (const VarDesc& var : block.Vars()) {
      if (!program.IsPir()) names.insert(var.Name());
    }
  }
  return names;
}

}  // namespace pdesc
