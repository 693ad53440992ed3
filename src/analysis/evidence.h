#pragma once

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
  // It is asked where it lies, since a model has few of the ops. Each has under "seen", for each
  // subject, its values in the forms that ran rightly, with " | " between them. Under "failed" it
  // may have lists of traits that were together only in forms that failed.
  simdjson::dom::parser parser_;
  absl::flat_hash_map<std::string_view, Json> ops_;
};

}  // namespace pdesc
