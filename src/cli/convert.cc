#include "pdesc/passes/convert.h"

#include "analysis/target_facts.h"
#include "cli/files.h"
#include "cli/terminal.h"
#include "pdesc/export/onnx.h"
#include "pdesc/model/model_io.h"
#include "support/status.h"

namespace pdesc::cli {

Outcome RunConvert(const Arguments& arguments) {
  ASSIGN_OR_RETURN(const Model model, OpenToEdit(arguments));
  if (arguments.target.empty()) return Save(model, arguments);
  ASSIGN_OR_RETURN(const Target target, Target::Find(arguments.target));
  const TargetFacts& facts = FactsOf(target);
  if (facts.opset > 0 && !IsOnnxPath(arguments.output))
    return At(arguments.output, Invalid("for this target, the name must end in .onnx"));
  if (facts.opset == 0 && IsOnnxPath(arguments.output))
    return Invalid("an ONNX file is the same for every runtime; leave out --target");
  if (facts.opset > 0) {
    Arguments with_opset = arguments;
    with_opset.opset = arguments.opset.value_or(facts.opset);
    return Save(model, with_opset);
  }
  ASSIGN_OR_RETURN(const Destination destination, DestinationOf(model, arguments.output));
  Format format = FormatForPath(destination.program);
  if (destination.is_in_folder) {
    if (format != Format::kPir || !facts.pir_version) format = Format::kBinary;
  } else if (format != Format::kPir && !arguments.output.ends_with(facts.program_ending)) {
    return At(arguments.output,
              Invalid(facts.runtime, " reads a program only under a name that ends in ",
                      Printable(facts.program_ending)));
  }
  if (arguments.split_params && !facts.program_ending.empty())
    return Invalid(facts.runtime, " reads weights only from one file; leave out --split-params");
  Report report;
  if (facts.pir_version && !destination.warning.empty())
    report.warnings.push_back(destination.warning);
  ASSIGN_OR_RETURN(const Model converted, At(model.origin().program.native(),
                                             ConvertForTarget(model, target, format, &report)));
  return Save(converted, arguments, report);
}

Outcome RunRecover(const Arguments& arguments) {
  std::vector<std::filesystem::path> leftovers;
  ASSIGN_OR_RETURN(const auto programs, RecoverModel(arguments.model, &leftovers));
  for (const auto& program : programs)
    Say("undid the interrupted save of " + Printable(program.native()));
  for (const auto& path : leftovers)
    Say(Cat("removed ", Printable(path.native()), ", which a killed save left"));
  if (programs.empty() && leftovers.empty()) Say("no save was interrupted there");
  return 0;
}

}  // namespace pdesc::cli
