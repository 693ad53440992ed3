#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <absl/status/statusor.h>

#include "pdesc/analysis/target.h"
#include "pdesc/model/model.h"
#include "pdesc/passes/report.h"

// Larger edits of an inference model, for both kinds of program. As with those of edit.h, each
// gives a new model or fails. To make sure that a runtime takes the result, convert it for that
// target.

namespace pdesc {

// Folds constants, fuses scales and shifts into convolutions and matrix products, and drops what
// does nothing or is done twice. Inputs and outputs stay. It takes the inputs' shapes as declared.
absl::StatusOr<Model> Simplify(const Model& model, Report* report = nullptr);

// Stores the weights of float32 as float16, each with a cast back. Those that float16 cannot hold
// stay, with a warning, and so do small ones and the statistics of a batch norm. Fails if there is
// a target, which the model was converted for, and it would not run the result.
absl::StatusOr<Model> HalveWeights(const Model& model, const std::optional<Target>& target = {},
                                   Report* report = nullptr);

// An output of the first model, or an input that the two are to share, and an input of the second.
using Connections = std::vector<std::pair<std::string, std::string>>;

// The second model after the first. Without connections, outputs go to the inputs that have their
// names, or an only output to an only input. The result has the inputs of both that are left, and
// then the outputs of the second before those of the first that are left.
absl::StatusOr<Model> Compose(const Model& first, const Model& second,
                              const Connections& connections = {}, Report* report = nullptr);

// Makes these inputs constants, and simplifies. The values of one sample serve for a whole batch.
absl::StatusOr<Model> Freeze(const Model& model, const Weights& values, Report* report = nullptr);

// The one tensor of a file that numpy.save wrote.
absl::StatusOr<Weight> LoadNpy(const std::filesystem::path& path);

// The steps are taken in this order.
struct Preprocessing {
  std::string input = {};  // By default, the only one that is a batch of images.
  bool uint8 = false;      // The new input is of bytes.
  bool nhwc = false;       // It has its channels last.
  bool swap_rb = false;    // It has them in the reverse order: BGR for a model of RGB.
  double scale = 1;
  // One value, or one for each of the model's channels. They give (x - mean) / deviation.
  std::vector<double> mean = {};
  std::vector<double> deviation = {};
  // Takes the scale, the mean, the deviation, the type and the layout from the model's
  // inference.yml or infer_cfg.yml. That file then keeps only the steps that stay outside, which
  // are reported.
  bool from_config = false;
};

// Puts the steps inside the model. The input keeps its name and its place.
absl::StatusOr<Model> Preprocess(const Model& model, const Preprocessing& steps,
                                 Report* report = nullptr);

// Sets the first size of the inputs, to -1 for any, and rewrites the ops that the old size was
// written into. Fails, naming the op, unless each sample is proved to be computed as it is alone.
absl::StatusOr<Model> SetBatch(const Model& model, int64_t size, Report* report = nullptr);

}  // namespace pdesc
