#include "bindings/common.h"

namespace pdesc::python {
namespace {

// The new model, what changed, and the warnings.
std::tuple<Model, Strings, Strings> Reported(
    absl::FunctionRef<absl::StatusOr<Model>(Report*)> pass) {
  const nb::gil_scoped_release released;
  Report report;
  Model edited = OrRaise(pass(&report));
  return {std::move(edited), std::move(report.changes), std::move(report.warnings)};
}

void BindSurgery(nb::module_& module) {
  module.def("simplify", [](const Model& model) {
    return Reported([&](Report* report) { return Simplify(model, report); });
  });
  module.def("halve_weights", [](const Model& model, const std::string& target) {
    return Reported([&](Report* report) {
      return HalveWeights(
          model, target.empty() ? std::nullopt : std::optional(OrRaise(Target::Find(target))),
          report);
    });
  });
  module.def("compose", [](const Model& first, const Model& second,
                           const Connections& connections) {
    return Reported([&](Report* report) { return Compose(first, second, connections, report); });
  });
  module.def("freeze", [](const Model& model, const Weights& values) {
    return Reported([&](Report* report) { return Freeze(model, values, report); });
  });
  module.def("import_weights", [](const Model& model, const TrainingCheckpoint& checkpoint,
                                  const std::string& prefix) {
    return Reported(
        [&](Report* report) { return ImportWeights(model, checkpoint, prefix, report); });
  });
  module.def("load_npy", [](const Path& path) { return OrRaise(LoadNpy(path)); });
  module.def("preprocess", [](const Model& model, const std::string& input, bool uint8, bool nhwc,
                              bool swap_rb, double scale, const std::vector<double>& mean,
                              const std::vector<double>& deviation, bool from_config) {
    return Reported([&](Report* report) {
      return Preprocess(model, {input, uint8, nhwc, swap_rb, scale, mean, deviation, from_config},
                        report);
    });
  });
  module.def("set_batch", [](const Model& model, int64_t size) {
    return Reported([&](Report* report) { return SetBatch(model, size, report); });
  });
}

}  // namespace

void BindPasses(nb::module_& module) {
  BindSurgery(module);
  module.def("extract", [](const Model& model, const Strings& inputs, const Strings& outputs,
                           const std::string& before) {
    return Reported([&](Report* report) {
      return Extract(model, {inputs, outputs, before}, report);
    });
  });
  module.def("strip", [](const Model& model) {
    return Reported([&](Report* report) { return Strip(model, report); });
  });
  module.def("reshape", [](const Model& model, const std::map<std::string, Dims>& inputs,
                           const CustomOps& custom_ops) {
    std::map<std::string, Shape> shapes;
    for (const auto& [name, dims] : inputs) shapes[name] = Shape(dims);
    return Reported([&](Report* report) { return Reshape(model, shapes, custom_ops, report); });
  });
  module.def("rename", [](const Model& model, const Renames& renames) {
    return Reported([&](Report* report) { return Rename(model, renames, report); });
  });
  module.def("set_attrs", [](const Model& model, const std::string& op_type,
                             const std::map<std::string, std::string>& values) {
    return Reported([&](Report* report) { return SetAttrs(model, op_type, values, report); });
  });
  module.def("to_pir", [](const Model& model) {
    return Reported([&](Report* report) { return RaiseToPir(model, report); });
  });
  module.def("lower", [](const Model& model) {
    return Reported([&](Report* report) { return LowerPir(model, report); });
  });
  module.def("convert", [](const Model& model, const std::string& target, Format format) {
    return Reported([&](Report* report) {
      return ConvertForTarget(model, OrRaise(Target::Find(target)), format, report);
    });
  });
  module.def("lowering_rules", [] {
    std::map<std::string, std::string> rules;
    for (const LoweringRule& rule : LoweringRules()) rules[rule.pir] = rule.legacy;
    return rules;
  });
}

}  // namespace pdesc::python
