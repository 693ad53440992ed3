#pragma once

#include <map>
#include <string>
#include <vector>

#include <absl/status/statusor.h>

#include "pdesc/analysis/custom_ops.h"
#include "pdesc/desc/shape.h"
#include "pdesc/model/model.h"
#include "pdesc/passes/report.h"

// Edits, for both kinds of program. Each gives a new model, with its weights in step, or fails and
// changes nothing. A fault in a program's structure stops an edit. One in the weights or in a
// single op stays as it was, since the edit may be the way to mend it.

namespace pdesc {

struct Cut {
  // With none, the model keeps those of its own that it still needs.
  std::vector<std::string> inputs = {};
  // Any tensors of block 0. With none, and no `before`, the model keeps its own.
  std::vector<std::string> outputs = {};
  // An op type, whose computed inputs become outputs.
  std::string before = {};
};

// The part between the inputs and the outputs. Names stay. A training program becomes an inference
// one. Fails, with its name, if an output depends on a variable that is not an input.
absl::StatusOr<Model> Extract(const Model& model, const Cut& cut, Report* report = nullptr);

// Drops call stacks, and every op, input, block and weight that no output depends on.
absl::StatusOr<Model> Strip(const Model& model, Report* report = nullptr);

// Sets the shapes of inputs, and works out every other shape again. Fails if the network cannot
// take them, and warns if the samples of a new batch would not stay apart.
absl::StatusOr<Model> Reshape(const Model& model, const std::map<std::string, Shape>& inputs,
                              const CustomOps& custom_ops = {}, Report* report = nullptr);

// In a PIR program only inputs, outputs and weights have names to change.
absl::StatusOr<Model> Rename(const Model& model, const Renames& renames, Report* report = nullptr);

// Sets attributes on each op of the type that has them. A value is text, read as the type that
// the attribute already has: "0.5", "yes", "1,1".
absl::StatusOr<Model> SetAttrs(const Model& model, const std::string& op_type,
                               const std::map<std::string, std::string>& values,
                               Report* report = nullptr);

}  // namespace pdesc
