#include "bindings/common.h"

namespace pdesc::python {
namespace {

void Raise(const absl::Status& status) {
  const nb::object error =
      nb::module_::import_("pdesc._errors")
          .attr("for_status")(absl::StatusCodeToString(status.code()),
                              std::string(status.message()), HintOf(status), HintSubjectOf(status));
  PyErr_SetObject(error.type().ptr(), error.ptr());
}

void Translate(const std::exception_ptr& thrown, void* /*payload*/) {
  try {
    std::rethrow_exception(thrown);
  } catch (const Failure& failure) {
    Raise(failure.status);
  } catch (const Error& error) {
    Raise(absl::InvalidArgumentError(error.what()));
  }
}

void BindHints(nb::module_& module) {
  nb::enum_<Hint>(module, "Hint")
      .value("overwrite", Hint::kOverwrite)
      .value("split_params", Hint::kSplitParams)
      .value("choose_weights", Hint::kChooseWeights)
      .value("custom_ops", Hint::kCustomOps)
      .value("list_ops", Hint::kListOps)
      .value("check", Hint::kCheck)
      .value("check_for_target", Hint::kCheckForTarget)
      .value("convert_for_target", Hint::kConvertForTarget)
      .value("extract", Hint::kExtract)
      .value("name_outputs", Hint::kNameOutputs)
      .value("rename", Hint::kRename)
      .value("reshape", Hint::kReshape)
      .value("strip", Hint::kStrip)
      .value("save", Hint::kSave)
      .value("draw", Hint::kDraw)
      .value("export_weights", Hint::kExportWeights)
      .value("import_weights", Hint::kImportWeights)
      .value("recover", Hint::kRecover)
      .value("set_batch", Hint::kSetBatch)
      .value("open_lite", Hint::kOpenLite)
      .value("choose_prefix", Hint::kChoosePrefix);
}

}  // namespace

DataType TypeNamed(const std::string& name) {
  const std::optional<DataType> type = DataTypeFromName(name);
  if (!type) throw Error("Paddle has no data type called " + name);
  return *type;
}

std::optional<std::string> NameOf(std::optional<DataType> type) {
  return type ? std::optional<std::string>(DataTypeName(*type)) : std::nullopt;
}

}  // namespace pdesc::python

NB_MODULE(_core, module) {
  // A program that is still referred to when the interpreter exits is no fault.
  nanobind::set_leak_warnings(false);
  nanobind::register_exception_translator(pdesc::python::Translate);
  module.def("version", [] { return std::string(PDESC_VERSION); });
  pdesc::python::BindHints(module);
  pdesc::python::BindDescriptors(module);
  pdesc::python::BindModel(module);
  pdesc::python::BindOtherFiles(module);
  pdesc::python::BindAnalyses(module);
  pdesc::python::BindPasses(module);
  pdesc::python::BindBuilder(module);
}
