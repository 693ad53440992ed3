#include "bindings/common.h"

namespace pdesc::python {
namespace {

void Raise(absl::StatusCode code, const std::string& message) {
  const nb::object error = nb::module_::import_("pdesc._errors")
                               .attr("for_status")(absl::StatusCodeToString(code), message);
  PyErr_SetObject(error.type().ptr(), error.ptr());
}

void Translate(const std::exception_ptr& thrown, void* /*payload*/) {
  try {
    std::rethrow_exception(thrown);
  } catch (const Failure& failure) {
    Raise(failure.status.code(), std::string(failure.status.message()));
  } catch (const Error& error) {
    Raise(absl::StatusCode::kInvalidArgument, error.what());
  }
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
  pdesc::python::BindDescriptors(module);
  pdesc::python::BindModel(module);
  pdesc::python::BindAnalyses(module);
  pdesc::python::BindPasses(module);
  pdesc::python::BindBuilder(module);
}
