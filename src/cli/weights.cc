#include "cli/files.h"
#include "cli/json.h"
#include "cli/terminal.h"
#include "model/weight_fit.h"
#include "pdesc/passes/import_weights.h"
#include "support/status.h"

namespace pdesc::cli {
namespace {

absl::StatusOr<const AnyModel*> OpenWithWeights(const Arguments& arguments) {
  ASSIGN_OR_RETURN(const AnyModel* any, OpenAny(arguments));
  if (const auto* model = std::get_if<Model>(any);
      model && !model->weights().ok() && !model->HasUnusableWeights()) {
    return At(model->origin().program,
              Invalid("there are no weights beside it; name them with --params"));
  }
  RETURN_IF_ERROR(WeightsOf(*any).status());
  return any;
}

void PrintListJson(const Weights& weights) {
  Json list = Json::array();
  for (const auto& [name, weight] : weights) {
    list.push_back({{"name", name},
                    {"kind", proto::VarType::Type_Name(weight.kind())},
                    {"dtype", DataTypeName(weight.type())},
                    {"shape", weight.shape().dims()},
                    {"bytes", weight.data().size()}});
  }
  PrintJson({{"weights", std::move(list)}});
}

void PrintList(const Weights& weights) {
  std::vector<Row> rows;
  uint64_t bytes = 0;
  for (const auto& [name, weight] : weights) {
    rows.push_back({Printable(name), std::string(DataTypeName(weight.type())),
                    weight.shape().ToString(), HumanBytes(weight.data().size())});
    if (weight.kind() != proto::VarType::LOD_TENSOR)
      rows.back().push_back(proto::VarType::Type_Name(weight.kind()));
    bytes += weight.data().size();
  }
  PrintTable(rows, "lllrl", "");
  Print(Styled(Style::kBold, Cat(Counted(weights.size(), "tensor"), ", ", HumanBytes(bytes))));
}

}  // namespace

Outcome RunWeightsList(const Arguments& arguments) {
  ASSIGN_OR_RETURN(const AnyModel* any, OpenWithWeights(arguments));
  arguments.json ? PrintListJson(**WeightsOf(*any)) : PrintList(**WeightsOf(*any));
  const auto* model = std::get_if<Model>(any);
  if (const absl::Status fit = model ? CheckWeightsFit(*model) : absl::OkStatus(); !fit.ok())
    Complain("warning", MessageOf(fit));
  return 0;
}

Outcome RunWeightsExport(const Arguments& arguments) {
  ASSIGN_OR_RETURN(const AnyModel* any, OpenWithWeights(arguments));
  ASSIGN_OR_RETURN(const auto notes,
                   ExportWeights(*any, ToPath(arguments.output),
                                 {.overwrite = arguments.force, .progress = ProgressBar()}));
  for (const std::string& note : notes) Complain("warning", note);
  Say("wrote " + Printable(arguments.output));
  return 0;
}

Outcome RunWeightsImport(const Arguments& arguments) {
  ASSIGN_OR_RETURN(const Model model, OpenToEdit(arguments));
  ASSIGN_OR_RETURN(const TrainingCheckpoint checkpoint,
                   LoadCheckpoint(ToPath(arguments.second_file)));
  Report report;
  ASSIGN_OR_RETURN(
      const Model edited,
      At(checkpoint.path, ImportWeights(model, checkpoint, arguments.prefix, &report)));
  return Save(edited, arguments, report);
}

}  // namespace pdesc::cli
