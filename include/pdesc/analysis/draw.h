#pragma once

#include <filesystem>
#include <string>
#include <utility>
#include <vector>

#include <absl/status/statusor.h>

#include "pdesc/desc/program_desc.h"

namespace pdesc {

// Which ops to draw. An op must meet every condition that is given.
struct Selection {
  enum class Role { kAny, kForward, kBackward };

  // The ops between these variables.
  std::vector<std::string> inputs = {};
  std::vector<std::string> outputs = {};
  // A name scope, or a run of its parts: "Backbone", "/Head/fc/".
  std::string scope = {};
  Role role = Role::kAny;
  // These ops, each as its block and its position there.
  std::vector<std::pair<int, int>> ops = {};
  // In place of the ops that meet the conditions, those that compute their gradients.
  bool gradients = false;
  // A picture has a box for every op, however long that takes.
  bool unfolded = false;
};

struct Scope {
  std::string path;  // "/Head/fc/"
  int64_t ops = 0;   // With those of the scopes inside it.
};

// Those that a Selection can name, in the order of their first ops.
std::vector<Scope> ScopesOf(const ProgramDesc& program);

// Graphviz source, the same on every call. Edges carry names and shapes, weights are lines in their
// op's box, sub-blocks are clusters, and tensors that cross the edge of the selection are dashed.
absl::StatusOr<std::string> ToDot(const ProgramDesc& program, const Selection& selection = {});

// Writes .dot, or .svg or .png through Graphviz's `dot`, as the ending of `path` says. A picture of
// many ops is folded, as a page of page.h is.
absl::Status SaveDrawing(const ProgramDesc& program, const std::filesystem::path& path,
                         const Selection& selection = {}, bool overwrite = false);

}  // namespace pdesc
