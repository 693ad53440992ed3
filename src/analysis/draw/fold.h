#pragma once

#include <map>
#include <string>
#include <vector>

#include "analysis/draw/sketch.h"
#include "pdesc/model/any_model.h"

// A sketch's boxes as a tree, by the model's own structure: loops and branches, then scopes, then
// layers and blocks, which few tensors cross between, and then those that repeat.

namespace pdesc {

// A run of boxes. It is in the order of the program, so the parts of one never form a circle.
struct Fold {
  bool is_box() const { return parts.empty(); }

  int first = 0;
  int end = 0;
  std::string title = {};
  std::vector<Fold> parts = {};
  bool is_repeat = false;  // Its parts are alike.
  bool is_open = false;
};

// The outer folds are open, as far as `boxes_shown` allow. `keys` are the weights' names in a
// checkpoint, if they are known, and give titles where there are no scopes.
Fold FoldOf(const Sketch& sketch, size_t boxes_shown,
            const std::map<std::string, std::string>& keys = {});

// The `keys` of a model. A side file that cannot be read only leaves them out.
std::map<std::string, std::string> KeysOfWeights(const AnyModel& model);

}  // namespace pdesc
