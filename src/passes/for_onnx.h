#pragma once

#include "analysis/findings.h"
#include "onnx/translate.h"
#include "passes/simplify/simplify.h"
#include "pdesc/analysis/target.h"

namespace pdesc {

// The steps from a model to ONNX, for checking and exporting alike. It holds the model as each step
// leaves it, which the translation refers to.
class OnnxRoute {
 public:
  struct Options {
    Savings* savings = nullptr;   // If it is given, the model is simplified on the way.
    bool opset_may_rise = false;  // To the lowest that removes every obstacle which an opset can.
  };

  explicit OnnxRoute(const Model& source)
      : model_(source), graph_(std::in_place, source.program()) {}

  // That of the source, until it is translated.
  Graph& graph() { return *graph_; }

  // The source must be sound. What stands in the way or is in doubt becomes findings, and after an
  // error among them the result is of no use. It may throw Unreadable.
  onnx::Model& Translate(const Target& target, const Options& options, Findings& findings);

 private:
  void GoOnWith(absl::StatusOr<Model> next);
  // Says whether none are left.
  bool AvoidComplexNumbers(Findings& findings);
  void Simplify(Savings& savings);
  void RecordRemarks(bool is_real, Findings& findings) const;

  Model model_;
  std::optional<Graph> graph_;
  bool is_source_ = true;  // A place in another program is none in the user's.
  onnx::Translation translation_;
};

}  // namespace pdesc
