#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include <absl/status/statusor.h>

#include "pdesc/analysis/check.h"
#include "pdesc/analysis/diff.h"
#include "pdesc/analysis/draw.h"

// One HTML page that explores a model, and needs no other file and no network. It needs the CMake
// option PDESC_WITH_DAGRE.

namespace pdesc {

struct PageOptions {
  Selection selection = {};
  CustomOps custom_ops = {};
  // What LoadOptions had, for the command that the page offers.
  std::filesystem::path params = {};

  // Each list is shown if it has a title. Its places must be those of this model.
  std::string findings_title = {};
  std::vector<Finding> findings = {};
  std::string differences_title = {};
  std::vector<Difference> differences = {};
};

// The same on every call. Of the weights it holds only their ranges and histograms. A checkpoint is
// refused.
absl::StatusOr<std::string> ToHtml(const AnyModel& model, const PageOptions& options = {});

// Whether it ends in .html or .htm.
bool IsPagePath(const std::filesystem::path& path);
absl::Status SavePage(const AnyModel& model, const std::filesystem::path& path,
                      const PageOptions& options = {}, bool overwrite = false);

// SaveDrawing, with the folds named as on the model's page.
absl::Status SaveDrawingOfModel(const AnyModel& model, const std::filesystem::path& path,
                                const Selection& selection = {}, bool overwrite = false);

}  // namespace pdesc
