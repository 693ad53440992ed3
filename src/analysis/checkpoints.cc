#include "pdesc/analysis/checkpoints.h"

#include "analysis/data_files.h"

namespace pdesc {
namespace {

// By op, checkpoint and update: a name, and the number of the kind.
using History =
    std::map<std::string, std::vector<std::vector<std::map<std::string, int32_t>>>, std::less<>>;

const History& OpHistory() {
  static const History* const history = [] {
    auto* read = new History;
    ReadBuiltInOps("checkpoints.json", [&](Json ops) { return FromJson(ops, *read); });
    return read;
  }();
  return *history;
}

}  // namespace

std::vector<Checkpoint> CheckpointsOf(std::string_view op_type) {
  std::vector<Checkpoint> checkpoints;
  const auto found = OpHistory().find(op_type);
  if (found == OpHistory().end()) return checkpoints;
  for (const auto& updates : found->second) {
    Checkpoint& checkpoint = checkpoints.emplace_back();
    for (const auto& update : updates)
      checkpoint.push_back(
          {static_cast<UpdateKind>(update.begin()->second), update.begin()->first});
  }
  return checkpoints;
}

std::vector<OpUpdate> LastUpdates(std::string_view op_type, std::optional<UpdateKind> kind,
                                  std::string_view name) {
  std::vector<Checkpoint> checkpoints = CheckpointsOf(op_type);
  if (checkpoints.empty()) return {};
  std::erase_if(checkpoints.back(), [&](const OpUpdate& update) {
    return (kind && update.kind != kind) || (!name.empty() && update.name != name);
  });
  return std::move(checkpoints.back());
}

}  // namespace pdesc
