#pragma once

#include <map>
#include <mutex>
#include <string>

#include "graph/graph.h"
#include "io/json.h"

namespace pdesc {

// What a runtime was seen to do with each op: one of the files in data/evidence.
class Evidence {
 public:
  static bool Exists(std::string_view name);
  // Each is read once.
  static const Evidence& Named(const std::string& name);

  // Why the node's form does not count as seen to work, to follow the runtime's name. Empty if it
  // does. Its graph must have been inferred.
  std::string DoubtAbout(const Node& node) const;

 private:
  // It has under "seen", for each subject, its values in the forms that ran rightly, with " | "
  // between them. Under "failed" it may have lists of traits that were together only in forms that
  // failed.
  std::optional<Json> Of(std::string_view op_type) const;

  // The file has one op to a line, and a model has few of the ops. So each is parsed when it is
  // first asked for, which saves 2 MiB.
  absl::flat_hash_map<std::string_view, std::string_view> lines_;
  mutable std::mutex mutex_;
  mutable std::map<std::string_view, std::pair<simdjson::dom::parser, Json>> parsed_;
};

}  // namespace pdesc
