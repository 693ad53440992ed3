// `inspect` for checkpoints and Paddle-Lite models.

#include <absl/strings/str_join.h>

#include "cli/hints.h"
#include "cli/inspect.h"
#include "cli/terminal.h"
#include "support/status.h"

namespace pdesc::cli {
namespace {

std::string OptLine(const LiteModel& model) {
  if (model.opt_version.empty()) return "not recorded";
  const std::string version = Printable(model.opt_version);
  return Cat(version.starts_with('v') ? "" : "commit ", version,
             "; run it with the Paddle-Lite of that version");
}

std::string DeviceLine(const LiteModel& model) {
  if (model.devices.empty()) return "not recorded";
  return Cat(absl::StrJoin(model.devices, " and "), model.precisions.empty() ? "" : ", in ",
             absl::StrJoin(model.precisions, " and "));
}

std::string StoredLine(const Weights& weights) {
  const StoredSize size = SizeOfStored(weights);
  return Cat(Counted(weights.size(), "tensor"), ", ", Counted(size.elements, "parameter"), ", ",
             HumanBytes(size.bytes));
}

}  // namespace

StoredSize SizeOfStored(const Weights& weights) {
  StoredSize size;
  for (const auto& [name, weight] : weights) {
    size.elements += static_cast<uint64_t>(ElementCount(weight.shape().dims()).value_or(0));
    size.bytes += weight.data().size();
  }
  return size;
}

void Inspect(const LiteModel& model, const Arguments& arguments) {
  const Summary summary = Summarize(model.program);
  const bool is_damaged = !model.weights.ok() && !absl::IsNotFound(model.weights.status());
  if (arguments.json) {
    PrintInspectionJson(model, summary, arguments);
  } else {
    Print(Styled(Style::kBold, Printable(model.path)));
    PrintTable({{"Format", Cat("Paddle-Lite .nb, ", model.meta_version
                                                        ? Cat("meta version ", *model.meta_version)
                                                        : "with its weights apart")},
                {"Opt", OptLine(model)},
                {"Device", DeviceLine(model)},
                {"Graph", GraphLine(model.program, summary)},
                {"Weights", model.weights.ok()
                                ? StoredLine(*model.weights)
                                : Cat(Counted(static_cast<uint64_t>(summary.weights), "tensor"),
                                      is_damaged            ? " (unusable)"
                                      : arguments.no_params ? " (not read)"
                                                            : " (not found)")}},
               "ll");
    PrintInterfaceAndOps(summary);
    PrintLists(model.program, arguments);
  }
  if (is_damaged) Complain("note", Worded(model.weights.status()));
}

void Inspect(const TrainingCheckpoint& checkpoint, const Arguments& arguments) {
  if (arguments.json) return PrintInspectionJson(checkpoint);
  Print(Styled(Style::kBold, Printable(checkpoint.path)));
  PrintTable({{"Format", checkpoint.protocol == 0 ? "safetensors, with no program"
                                                  : Cat("checkpoint (pickle protocol ",
                                                        checkpoint.protocol, "), with no program")},
              {"Weights", StoredLine(checkpoint.tensors)}},
             "ll");
  std::vector<Row> rows;
  for (const auto& [key, tensor] : checkpoint.tensors) {
    rows.push_back(
        {Printable(key), std::string(DataTypeName(tensor.type())), tensor.shape().ToString()});
    if (const auto own = checkpoint.own_names.find(key); own != checkpoint.own_names.end())
      rows.back().push_back(Printable(own->second));
  }
  PrintSection("Tensors", std::exchange(rows, {}), "llll", arguments.vars);
  for (const auto& [key, value] : checkpoint.values)
    rows.push_back({Printable(key), Printable(value)});
  if (!rows.empty()) PrintSection("Other values", rows, "ll", arguments.vars);
}

}  // namespace pdesc::cli
