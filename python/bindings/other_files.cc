// Archives, checkpoints and Paddle-Lite models.

#include "bindings/common.h"

namespace pdesc::python {
namespace {

void BindArchive(nb::module_& module) {
  nb::class_<Archive>(module, "Archive")
      .def_ro("is_lone_file", &Archive::is_lone_file)
      .def("names",
           [](const Archive& archive) {
             Strings names;
             for (const auto& entry : archive.files) names.push_back(entry.first);
             return names;
           })
      .def(
          "unpack",
          [](const Archive& archive, const Path& folder) { OrRaise(Unpack(archive, folder)); },
          WithoutGil());
  // What a server sends with "200 OK" in the place of a file.
  module.def("kind_of", [](const Path& path) -> std::string {
    const FileKind kind = OrRaise(IdentifyFile(path));
    if (kind == FileKind::kHtml || kind == FileKind::kGitLfsPointer || kind == FileKind::kEmpty)
      return "stand-in";
    if (kind == FileKind::kOtherJson || kind == FileKind::kLinkText) return "text";
    if (kind == FileKind::kOtherArchive) return "other archive";
    return IsArchive(kind) ? "archive" : "other";
  });
  module.def("is_archive", [](const Path& path) { return IsArchive(OrRaise(IdentifyFile(path))); });
  module.def(
      "load_archive", [](const Path& path) { return OrRaise(LoadArchive(path)); }, WithoutGil());
}

}  // namespace

void BindOtherFiles(nb::module_& module) {
  BindArchive(module);
  nb::class_<TrainingCheckpoint>(module, "Checkpoint")
      .def_ro("own_names", &TrainingCheckpoint::own_names)
      .def_ro("values", &TrainingCheckpoint::values)
      .def_ro("path", &TrainingCheckpoint::path)
      .def("tensors", [](const TrainingCheckpoint& checkpoint) { return checkpoint.tensors; });
  nb::class_<LiteModel>(module, "LiteModel")
      .def(
          "program", [](const LiteModel& model) { return &model.program; }, kBorrowed)
      .def_ro("meta_version", &LiteModel::meta_version)
      .def_ro("opt_version", &LiteModel::opt_version)
      .def_ro("devices", &LiteModel::devices)
      .def_ro("precisions", &LiteModel::precisions)
      .def_ro("path", &LiteModel::path)
      .def("tensors", [](const LiteModel& model) { return OrRaise(model.weights); });
  module.def(
      "load_checkpoint",
      [](const Path& path, const Limits& limits) { return OrRaise(LoadCheckpoint(path, limits)); },
      WithoutGil());
  module.def(
      "load_lite",
      [](const Path& path, const Limits& limits) { return OrRaise(LoadLiteModel(path, limits)); },
      WithoutGil());
  module.def(
      "export_weights",
      [](const AnyPointer& model, const Path& path, bool overwrite) {
        return OrRaise(ExportWeights(CopyOf(model), path, {.overwrite = overwrite}));
      },
      WithoutGil());
}

}  // namespace pdesc::python
