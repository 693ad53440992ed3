#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

// How each op has changed, as Paddle 2.6 records it. A model's version of an op, from
// ProgramDesc::OpVersion, is the number of these checkpoints that its writer had. This is a record
// to read, not a migration: it has slips.

namespace pdesc {

// Paddle's numbers. From 100 up, a change is incompatible.
enum class UpdateKind {
  kModifyAttr = 1,
  kNewAttr = 2,
  kNewInput = 3,
  kNewOutput = 4,
  kBugfixWithBehaviorChanged = 5,
  kDeleteAttr = 100,
  kModifyInput = 101,
  kModifyOutput = 102,
  kDeleteInput = 103,
  kDeleteOutput = 104,
};

struct OpUpdate {
  UpdateKind kind = UpdateKind::kNewAttr;
  std::string name;  // Of the attribute or slot; empty for a bug fix.
  friend bool operator==(const OpUpdate&, const OpUpdate&) = default;
};

using Checkpoint = std::vector<OpUpdate>;

// Oldest first; none for an op that has never changed.
std::vector<Checkpoint> CheckpointsOf(std::string_view op_type);

// The updates of the op's last checkpoint. No kind, or an empty name, matches any.
std::vector<OpUpdate> LastUpdates(std::string_view op_type, std::optional<UpdateKind> kind = {},
                                  std::string_view name = {});

}  // namespace pdesc
