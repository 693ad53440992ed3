#include "cli/inspect.h"

#include <algorithm>

#include "cli/files.h"
#include "cli/hints.h"
#include "cli/terminal.h"
#include "desc/var_type.h"
#include "model/model_access.h"
#include "model/weight_fit.h"
#include "pdesc/analysis/draw.h"
#include "pdesc/desc/version.h"
#include "support/status.h"

namespace pdesc::cli {
namespace {

constexpr size_t kRowsShown = 12;

void PrintHeading(std::string_view title) { Print("\n" + Styled(Style::kBold, title)); }

std::string FormatLine(const Model& model) {
  if (model.program().IsPir())
    return Cat("PIR JSON (Paddle 3), version ", model.program().Proto()->pir().version());
  const int64_t version = model.program().Version();
  const std::string_view format =
      model.origin().format == Format::kText ? "ProgramDesc as text" : "ProgramDesc";
  if (version > 0) return Cat(format, ", from Paddle ", Version(version).ToString());
  return Cat(format, model.program().HasVersion() ? ", from a development build of Paddle"
                                                  : ", with no Paddle version");
}

std::string SizeLine(const Model& model, const Summary& summary) {
  std::string line = HumanBytes(model.origin().program_bytes);
  const uint64_t total = summary.call_stack_bytes + summary.op_bytes + summary.variable_bytes;
  if (model.origin().format != Format::kBinary || total == 0) return line;
  const auto share = [&](uint64_t bytes) { return (bytes * 100 + total / 2) / total; };
  line +=
      Cat(": ", share(summary.op_bytes), "% ops, ", share(summary.variable_bytes), "% variables");
  return summary.call_stack_bytes == 0
             ? line
             : Cat(line, ", ", share(summary.call_stack_bytes), "% call stacks");
}

std::string WeightsLine(const Model& model, const Summary& summary, const Arguments& arguments) {
  if (summary.weights == 0) return "none";
  std::string line = Cat(Counted(static_cast<uint64_t>(summary.weights), "tensor"), ", ",
                         Counted(summary.parameters, "parameter"), ", ");
  if (!model.weights().ok()) {
    return Cat(line, HumanBytes(summary.weight_bytes),
               model.HasUnusableWeights() ? " (unusable)"
               : arguments.no_params      ? " (not read)"
                                          : " (not found)");
  }
  const std::filesystem::path& path = model.origin().weights;
  return Cat(line, HumanBytes(SizeOfStored(*model.weights()).bytes),
             ModelAccess::BelongingsOf(model).names.split ? ", one file each"
                                                          : " in " + Printable(path.filename()));
}

void PrintTensors(std::string_view title, const std::vector<TensorInfo>& tensors) {
  std::vector<Row> rows;
  rows.reserve(tensors.size());
  for (const TensorInfo& tensor : tensors) {
    rows.push_back({Printable(tensor.name),
                    tensor.type ? std::string(DataTypeName(*tensor.type)) : "?",
                    tensor.shape ? tensor.shape->ToString() : ""});
  }
  PrintSection(title, std::move(rows), "lll");
}

void PrintOpTypes(const Summary& summary) {
  std::vector<std::pair<std::string, int64_t>> types(summary.op_types.begin(),
                                                     summary.op_types.end());
  if (types.empty()) return;
  std::stable_sort(types.begin(), types.end(),
                   [](const auto& a, const auto& b) { return a.second > b.second; });
  size_t widest = 0;
  for (const auto& [type, count] : types) widest = std::max(widest, type.size());
  const size_t columns = std::clamp<size_t>(92 / (widest + 8), 1, 3);
  std::vector<Row> rows((types.size() + columns - 1) / columns);
  for (size_t i = 0; i < types.size(); ++i) {
    Row& row = rows[i % rows.size()];
    row.push_back(WithCommas(static_cast<uint64_t>(types[i].second)));
    row.push_back(Printable(types[i].first) + " ");
  }
  PrintHeading("Ops");
  PrintTable(rows, "rlrlrl");
}

void PrintBlock(const BlockDesc& block, const Arguments& arguments) {
  std::vector<Row> rows;
  if (arguments.vars) {
    PrintHeading(Cat("Variables of block ", block.ID()));
    for (const VarDesc& var : block.Vars())
      rows.push_back({Printable(var.Name()), TypeToString(var.Proto()->type()),
                      var.Persistable() ? "persistable" : ""});
    PrintTable(std::exchange(rows, {}), "lll");
  }
  if (arguments.ops) {
    PrintHeading(Cat("Ops of block ", block.ID()));
    for (const OpDesc& op : block.Ops()) rows.push_back({Cat(rows.size()), op.ToString()});
    PrintTable(rows, "rl");
  }
}

}  // namespace

std::string GraphLine(const ProgramDesc& program, const Summary& summary) {
  return Cat(Counted(static_cast<uint64_t>(summary.ops), "op"), ", ",
             Counted(static_cast<uint64_t>(summary.variables), "variable"), ", ",
             Counted(program.Size(), "block"));
}

void PrintSection(std::string_view title, std::vector<Row> rows, std::string_view alignment,
                  bool whole) {
  const size_t count = rows.size();
  if (!whole && count > kRowsShown) rows.resize(kRowsShown);
  PrintHeading(title);
  PrintTable(rows, alignment);
  if (count > rows.size()) Print(Cat("  and ", count - rows.size(), " more; --json lists all"));
  if (count == 0) Print("  none");
}

void PrintInterfaceAndOps(const Summary& summary) {
  PrintTensors("Inputs", summary.signature.inputs);
  PrintTensors("Outputs", summary.signature.outputs);
  PrintOpTypes(summary);
}

void PrintLists(const ProgramDesc& program, const Arguments& arguments) {
  if (arguments.scopes) {
    std::vector<Row> rows;
    for (const Scope& scope : ScopesOf(program))
      rows.push_back({Counted(scope.ops, "op"), Printable(scope.path)});
    PrintSection("Scopes", std::move(rows), "rl", true);
  }
  for (const BlockDesc& block : program.Blocks()) PrintBlock(block, arguments);
}

Outcome RunInspect(const Arguments& arguments) {
  ASSIGN_OR_RETURN(const AnyModel* any, OpenAny(arguments));
  if (const auto* lite = std::get_if<LiteModel>(any)) return Inspect(*lite, arguments), 0;
  if (const auto* checkpoint = std::get_if<TrainingCheckpoint>(any))
    return Inspect(*checkpoint, arguments), 0;
  const auto& model = std::get<Model>(*any);
  const ProgramDesc& program = model.program();
  const Summary summary = Summarize(program);
  ASSIGN_OR_RETURN(const CustomOps custom_ops, OpenCustomOps(arguments));
  const Costs costs = CountCosts(program, custom_ops);
  if (arguments.json) {
    PrintInspectionJson(model, summary, costs, arguments);
  } else {
    Print(Styled(Style::kBold, Printable(model.origin().program)));
    PrintTable({{"Format", FormatLine(model)},
                {"Graph", GraphLine(program, summary)},
                {"Program", SizeLine(model, summary)},
                {"Weights", WeightsLine(model, summary, arguments)}},
               "ll");
    PrintInterfaceAndOps(summary);
    PrintCosts(costs);
    PrintLists(program, arguments);
  }
  const absl::Status trouble =
      model.HasUnusableWeights() ? model.weights().status() : CheckWeightsFit(model);
  if (!trouble.ok()) Complain("note", Worded(trouble));
  return 0;
}

}  // namespace pdesc::cli
