#include "cli/files.h"

#include <deque>

#include "cli/hints.h"
#include "cli/terminal.h"
#include "pdesc/export/onnx.h"
#include "pdesc/model/model_io.h"
#include "pdesc/passes/convert.h"
#include "support/status.h"

namespace pdesc::cli {
namespace {

constexpr size_t kFilesNamed = 5;

void SayFiles(std::string_view verb, const std::vector<std::filesystem::path>& paths,
              std::string_view remark) {
  if (paths.size() > kFilesNamed) {
    Say(Cat(verb, " ", Counted(paths.size(), "file"), remark));
    return;
  }
  for (const auto& path : paths) Say(Cat(verb, " ", Printable(path.native()), remark));
}

void SaySaved(const SaveReport& report, const Report& changes) {
  for (const std::string& change : changes.changes) Print(change);
  for (const std::string& warning : changes.warnings) Complain("warning", warning);
  const size_t named = report.written.size() > kFilesNamed ? 1 : kFilesNamed;
  uint64_t other_bytes = 0;
  for (size_t i = 0; i < report.written.size(); ++i) {
    const SaveReport::File& file = report.written[i];
    if (i < named)
      Say(Cat("wrote ", Printable(file.path.native()), " (", HumanBytes(file.bytes), ")"));
    if (i >= named) other_bytes += file.bytes;
  }
  if (report.written.size() > named)
    Say(Cat("wrote ", Counted(report.written.size() - named, "file"), " beside it (",
            HumanBytes(other_bytes), ")"));
  SayFiles("kept", report.unchanged, ", already right");
  SayFiles("removed", report.removed, ", which would not fit the new program");
  for (const std::string& note : report.notes) Complain("note", note);
}

// The process ends soon, and that frees a large program faster than its destructor does.
const Model& KeptToTheEnd(Model model) {
  static auto* const kept = new std::deque<Model>;
  return kept->emplace_back(std::move(model));
}

}  // namespace

absl::StatusOr<Model> Open(const Arguments& arguments) {
  ASSIGN_OR_RETURN(Model model,
                   LoadModel(arguments.model,
                             {.params = arguments.params, .ignore_weights = arguments.no_params}));
  return KeptToTheEnd(std::move(model));
}

absl::StatusOr<Model> OpenToEdit(const Arguments& arguments) {
  ASSIGN_OR_RETURN(Model model, Open(arguments));
  if (!model.HasUnusableWeights()) return model;
  return Invalid(Worded(model.weights().status()), " (--no-params takes the program alone)");
}

absl::StatusOr<CustomOps> OpenCustomOps(const Arguments& arguments) {
  return arguments.custom_ops.empty() ? CustomOps() : LoadCustomOps(arguments.custom_ops);
}

Outcome SaveAsOnnx(const Model& model, const Arguments& arguments, Report changes) {
  if (arguments.split_params) return Invalid("--split-params is not for ONNX");
  OnnxOptions options = {.opset_is_floor = arguments.opset_is_floor,
                         .characters = arguments.characters,
                         .overwrite = arguments.force,
                         .progress = ProgressBar()};
  options.opset = arguments.opset.value_or(options.opset);
  ASSIGN_OR_RETURN(const SaveReport report, SaveOnnx(model, arguments.output, options, &changes));
  SaySaved(report, changes);
  return 0;
}

Outcome Save(const Model& edited, const Arguments& arguments, Report changes) {
  if (IsOnnxPath(arguments.output)) return SaveAsOnnx(edited, arguments, std::move(changes));
  if (arguments.opset || !arguments.characters.empty())
    return Invalid(arguments.opset ? "--opset" : "--characters",
                   " is only for an output that ends in .onnx");
  ASSIGN_OR_RETURN(const Destination destination, DestinationOf(edited, arguments.output));
  if (!destination.warning.empty()) changes.warnings.push_back(destination.warning);
  const bool lower = FormatForPath(destination.program) != Format::kPir;
  ASSIGN_OR_RETURN(const Model model, At(edited.origin().program.native(),
                                         (lower ? LowerPir : RaiseToPir)(edited, &changes)));
  ASSIGN_OR_RETURN(const SaveReport report, SaveModel(KeptToTheEnd(model), arguments.output,
                                                      {.overwrite = arguments.force,
                                                       .split_params = arguments.split_params,
                                                       .progress = ProgressBar()}));
  SaySaved(report, changes);
  if (!model.weights().ok() && !arguments.no_params)
    Complain("note", "the model has no weights, so only its program was written");
  return 0;
}

}  // namespace pdesc::cli
