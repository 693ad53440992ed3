#pragma once

// `pdesc._core` mirrors the C++ API and adds nothing to it. Its descriptors are bare pointers: the
// classes of the package keep their programs alive, and keep edits away from shared ones.

#include <nanobind/nanobind.h>

#include <string>
#include <utility>

#include <absl/status/statusor.h>

// In place of nanobind's own, because a name in a file need not be UTF-8. Stray bytes become lone
// surrogates and back, as in Python's file names.
template <>
struct nanobind::detail::type_caster<std::string> {
  NB_TYPE_CASTER(std::string, const_name("str"))

  bool from_python(handle source, uint32_t /*flags*/, cleanup_list* /*cleanup*/) noexcept {
    if (!PyUnicode_Check(source.ptr())) return false;
    const auto encoded =
        steal<bytes>(PyUnicode_AsEncodedString(source.ptr(), "utf-8", "surrogateescape"));
    if (!encoded.is_valid()) return PyErr_Clear(), false;
    value.assign(encoded.c_str(), encoded.size());
    return true;
  }

  static handle from_cpp(const std::string& text, rv_policy /*policy*/,
                         cleanup_list* /*cleanup*/) noexcept {
    return PyUnicode_DecodeUTF8(text.data(), static_cast<Py_ssize_t>(text.size()),
                                "surrogateescape");
  }
};

#include <nanobind/stl/complex.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/variant.h>
#include <nanobind/stl/vector.h>

#include "pdesc/pdesc.h"

namespace pdesc::python {

namespace nb = nanobind;

using Dims = std::vector<int64_t>;
using Path = std::filesystem::path;
using Strings = std::vector<std::string>;
// For a call that touches only models, which cannot change.
using WithoutGil = nb::call_guard<nb::gil_scoped_release>;

inline constexpr auto kBorrowed = nb::rv_policy::reference;

// Becomes the Python exception for its code.
struct Failure : std::exception {
  explicit Failure(absl::Status failed) : status(std::move(failed)) {}
  absl::Status status;
};

inline void OrRaise(const absl::Status& status) {
  if (!status.ok()) throw Failure(status);
}

template <typename T>
T OrRaise(absl::StatusOr<T> result) {
  OrRaise(result.status());
  return *std::move(result);
}

// AnyModel cannot be an argument, since a Model has no empty state.
using AnyPointer = std::variant<const Model*, const LiteModel*, const TrainingCheckpoint*>;

inline AnyModel CopyOf(const AnyPointer& any) {
  return std::visit([](const auto* one) { return AnyModel(*one); }, any);
}

// Python sees data types by name.
DataType TypeNamed(const std::string& name);
std::optional<std::string> NameOf(std::optional<DataType> type);

void BindDescriptors(nb::module_& module);
void BindModel(nb::module_& module);
void BindOtherFiles(nb::module_& module);
void BindAnalyses(nb::module_& module);
void BindPasses(nb::module_& module);
void BindBuilder(nb::module_& module);

}  // namespace pdesc::python
