#include "cli/files.h"

#include <deque>

#include "analysis/target_facts.h"
#include "cli/hints.h"
#include "cli/terminal.h"
#include "pdesc/export/onnx.h"
#include "pdesc/model/model_io.h"
#include "pdesc/passes/convert.h"
#include "pdesc/passes/surgery.h"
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
  for (const auto& path : paths) Say(Cat(verb, " ", Printable(path), remark));
}

void SaySaved(const SaveReport& report, const Report& changes) {
  for (const std::string& change : changes.changes) Print(change);
  for (const std::string& warning : changes.warnings) Complain("warning", warning);
  const size_t named = report.written.size() > kFilesNamed ? 1 : kFilesNamed;
  uint64_t other_bytes = 0;
  for (size_t i = 0; i < report.written.size(); ++i) {
    const SaveReport::File& file = report.written[i];
    if (i < named) Say(Cat("wrote ", Printable(file.path), " (", HumanBytes(file.bytes), ")"));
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
template <typename T>
const T& KeptToTheEnd(T model) {
  static auto* const kept = new std::deque<T>;
  return kept->emplace_back(std::move(model));
}

LoadOptions OptionsIn(const Arguments& arguments) {
  return {.params = ToPath(arguments.params), .ignore_weights = arguments.no_params};
}

// That which the target will be given.
absl::StatusOr<Format> FormatFor(const TargetFacts& target, const Destination& destination,
                                 const Arguments& arguments) {
  if (arguments.split_params && !target.program_ending.empty())
    return Invalid(target.runtime, " reads weights only from one file; leave out --split-params");
  const Format format = FormatForPath(destination.program);
  if (destination.is_in_folder)
    return format == Format::kPir && target.pir_version ? format : Format::kBinary;
  if (format == Format::kPir || arguments.output.ends_with(target.program_ending)) return format;
  return At(arguments.output,
            Invalid(target.runtime, " reads a program only under a name that ends in ",
                    Printable(target.program_ending)));
}

absl::StatusOr<Model> ForTarget(const Model& edited, const Target& target,
                                const Arguments& arguments, Report& changes) {
  ASSIGN_OR_RETURN(const Destination destination, DestinationOf(edited, ToPath(arguments.output)));
  ASSIGN_OR_RETURN(const Format format, FormatFor(FactsOf(target), destination, arguments));
  if (FactsOf(target).pir_version && !destination.warning.empty())
    changes.warnings.push_back(destination.warning);
  return At(edited.origin().program, ConvertForTarget(edited, target, format, &changes));
}

Outcome SaveAsPaddle(const Model& edited, const std::optional<Target>& target,
                     const Arguments& arguments, Report changes) {
  if (arguments.opset || !arguments.characters.empty())
    return Invalid(arguments.opset ? "--opset" : "--characters",
                   " is only for an output that ends in .onnx");
  const std::string source = ToText(edited.origin().program);
  ASSIGN_OR_RETURN(Model model, target ? ForTarget(edited, *target, arguments, changes) : edited);
  ASSIGN_OR_RETURN(const Destination destination, DestinationOf(model, ToPath(arguments.output)));
  if (!destination.warning.empty()) changes.warnings.push_back(destination.warning);
  const bool lower = FormatForPath(destination.program) != Format::kPir;
  ASSIGN_OR_RETURN(model,
                   At(source, (lower ? LowerPir : RaiseToPir)(KeptToTheEnd(model), &changes)));
  if (arguments.float16) {
    ASSIGN_OR_RETURN(model, At(source, HalveWeights(model, target, &changes)));
  }
  ASSIGN_OR_RETURN(const SaveReport report, SaveModel(KeptToTheEnd(model), ToPath(arguments.output),
                                                      {.overwrite = arguments.force,
                                                       .split_params = arguments.split_params,
                                                       .progress = ProgressBar()}));
  SaySaved(report, changes);
  if (!model.weights().ok() && !arguments.no_params)
    Complain("note", "the model has no weights, so only its program was written");
  return 0;
}

}  // namespace

absl::StatusOr<Model> Open(const Arguments& arguments) {
  ASSIGN_OR_RETURN(Model model, LoadModel(ToPath(arguments.model), OptionsIn(arguments)));
  return KeptToTheEnd(std::move(model));
}

absl::StatusOr<const AnyModel*> OpenAny(const Arguments& arguments) {
  ASSIGN_OR_RETURN(AnyModel model, LoadAnyModel(ToPath(arguments.model), OptionsIn(arguments)));
  return &KeptToTheEnd(std::move(model));
}

absl::Status RequireUsableWeights(const Model& model) {
  if (!model.HasUnusableWeights()) return absl::OkStatus();
  return Invalid(Worded(model.weights().status()), " (--no-params takes the program alone)");
}

absl::StatusOr<Model> OpenToEdit(const Arguments& arguments) {
  ASSIGN_OR_RETURN(Model model, Open(arguments));
  RETURN_IF_ERROR(RequireUsableWeights(model));
  return model;
}

Arguments OfOtherModel(Arguments arguments) {
  arguments.model = arguments.second_file;
  arguments.params = arguments.second_params;
  return arguments;
}

bool WillBeLowered(const Model& model, const Arguments& arguments) {
  const absl::StatusOr<Destination> destination = DestinationOf(model, ToPath(arguments.output));
  if (IsOnnxPath(ToPath(arguments.output)) || !destination.ok()) return false;
  const absl::StatusOr<Target> target = Target::Find(arguments.target);
  return (target.ok() ? FormatFor(FactsOf(*target), *destination, arguments)
                      : FormatForPath(destination->program))
             .value_or(Format::kPir) != Format::kPir;
}

absl::StatusOr<CustomOps> OpenCustomOps(const Arguments& arguments) {
  return arguments.custom_ops.empty() ? CustomOps() : LoadCustomOps(ToPath(arguments.custom_ops));
}

Outcome SaveAsOnnx(const Model& model, const Arguments& arguments, Report changes) {
  if (arguments.split_params) return Invalid("--split-params is not for ONNX");
  OnnxOptions options = {.opset_is_floor = arguments.opset_is_floor,
                         .characters = ToPath(arguments.characters),
                         .float16 = arguments.float16,
                         .overwrite = arguments.force,
                         .progress = ProgressBar()};
  options.opset = arguments.opset.value_or(options.opset);
  ASSIGN_OR_RETURN(const SaveReport report,
                   SaveOnnx(model, ToPath(arguments.output), options, &changes));
  SaySaved(report, changes);
  return 0;
}

Outcome Save(const Model& edited, const Arguments& arguments, Report changes) {
  std::optional<Target> target;
  if (!arguments.target.empty()) {
    ASSIGN_OR_RETURN(target, Target::Find(arguments.target));
  }
  const bool is_onnx = IsOnnxPath(ToPath(arguments.output));
  const int64_t opset = target ? FactsOf(*target).opset : 0;
  if (opset > 0 && !is_onnx)
    return At(arguments.output, Invalid("for this target, the name must end in .onnx"));
  if (!is_onnx) return SaveAsPaddle(edited, target, arguments, std::move(changes));
  if (target && opset == 0)
    return Invalid("an ONNX file is the same for every runtime; leave out --target");
  Arguments with_opset = arguments;
  if (target) with_opset.opset = arguments.opset.value_or(opset);
  return SaveAsOnnx(edited, with_opset, std::move(changes));
}

Outcome Edit(const Arguments& arguments, Pass pass) {
  ASSIGN_OR_RETURN(const Model model, OpenToEdit(arguments));
  Report report;
  ASSIGN_OR_RETURN(const Model edited, At(model.origin().program, pass(model, &report)));
  return Save(edited, arguments, report);
}

}  // namespace pdesc::cli
