#pragma once

#include <map>
#include <string>
#include <vector>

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
  struct OfOp {
    // For each subject, its values in the forms that ran rightly, with " | " between them.
    std::map<std::string, std::string, std::less<>> seen;
    // Traits that were together only in forms that failed.
    std::vector<std::vector<std::string>> failed;
  };

  std::map<std::string, OfOp, std::less<>> ops_;
};

}  // namespace pdesc
