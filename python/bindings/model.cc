#include <nanobind/ndarray.h>

#include "bindings/common.h"

namespace pdesc::python {
namespace {

using BytesIn = nb::ndarray<const uint8_t, nb::ndim<1>, nb::c_contig, nb::device::cpu>;
using BytesOut = nb::ndarray<nb::numpy, const uint8_t, nb::ndim<1>>;

std::string_view ViewOf(const nb::bytes& bytes) { return {bytes.c_str(), bytes.size()}; }

template <typename Work>
auto Released(const Work& work) {
  const nb::gil_scoped_release released;
  return OrRaise(work());
}

nb::bytes BytesOf(const std::string& text) { return nb::bytes(text.data(), text.size()); }

// A view of the data where it lies, if it has an address that suits its type; otherwise of a copy.
BytesOut DataOf(const Weight& weight) {
  Blob data = Released([&]() -> absl::StatusOr<Blob> {
    const Blob& stored = weight.data();
    const auto address = reinterpret_cast<uintptr_t>(stored.Address());
    if (address == 0 || address % ElementSize(weight.type()).value_or(1) != 0)
      return Blob(OrRaise(stored.ReadAll()));
    // Finds out now, and not by a signal, if the file has already changed.
    OrRaise(stored.Slice(0, 1).ReadAll());
    return stored;
  });
  auto* kept = new Blob(std::move(data));
  const nb::capsule owner(kept, [](void* blob) noexcept { delete static_cast<Blob*>(blob); });
  return {kept->Address(), {kept->size()}, owner};
}

Weight DenseWeight(const std::string& type, const Dims& dims, const BytesIn& bytes) {
  return Released([&] {
    return Weight::Dense(
        TypeNamed(type), Shape(dims),
        Blob(std::string(reinterpret_cast<const char*>(bytes.data()), bytes.size())));
  });
}

void BindWeight(nb::module_& module) {
  nb::class_<Weight>(module, "Weight")
      .def_static("dense", DenseWeight)
      .def_prop_ro("kind",
                   [](const Weight& weight) { return proto::VarType::Type_Name(weight.kind()); })
      .def_prop_ro("dtype", [](const Weight& weight) { return *NameOf(weight.type()); })
      .def_prop_ro("shape", [](const Weight& weight) { return weight.shape().dims(); })
      .def("header",
           [](const Weight& weight) { return BytesOf(OrRaise(weight.header().ReadAll())); })
      .def("data", DataOf)
      .def("lod", [](const Weight& weight) { return OrRaise(weight.ReadLoD()); })
      .def("rows",
           [](const Weight& weight) {
             Weight::Rows rows = OrRaise(weight.ReadRows());
             return std::pair(std::move(rows.indices), rows.height);
           })
      .def("vocabulary", [](const Weight& weight) { return OrRaise(weight.ReadVocabulary()); });
}

const Weights& UsableWeights(const Model& model) {
  OrRaise(model.weights().status());
  return *model.weights();
}

// What every file that loads has, and so what the analyses count on.
ProgramDesc CheckedCopy(const ProgramDesc& program) {
  OrRaise(CheckStructure(*program.Proto()));
  return program;
}

std::vector<Path> PathsIn(const SaveReport& report) {
  std::vector<Path> written(report.written.size());
  for (size_t i = 0; i < written.size(); ++i) written[i] = report.written[i].path;
  return written;
}

auto Save(const Model& model, const Path& path, bool overwrite, bool split_params) {
  SaveReport report = OrRaise(SaveModel(
      model, path, {.overwrite = overwrite, .split_params = split_params, .path_is_prefix = true}));
  return std::tuple(PathsIn(report), report.unchanged, report.removed, report.notes);
}

using SideFileBytes = std::map<std::string, nb::bytes>;

SideFileBytes SideFilesOf(const Model& model) {
  SideFileBytes files;
  for (const auto& [name, content] : OrRaise(model.ReadSideFiles()))
    files.emplace(name, BytesOf(OrRaise(content.ReadAll())));
  return files;
}

Model WithSideFiles(const Model& model, const SideFileBytes& given) {
  SideFiles files;
  for (const auto& [name, content] : given) files.emplace(name, Blob(std::string(ViewOf(content))));
  return OrRaise(model.WithSideFiles(files));
}

// It can change, so its calls keep the GIL.
void BindWeightEditor(nb::module_& module) {
  nb::class_<WeightEditor>(module, "WeightEditor")
      .def(nb::init<Model>())
      .def("replace",
           [](WeightEditor& editor, const Weights& weights) { OrRaise(editor.Replace(weights)); })
      .def("weight",
           [](const WeightEditor& editor, const std::string& name) {
             const Weight* found = editor.Find(name);
             return found ? std::optional(*found) : std::nullopt;
           })
      .def("finish", &WeightEditor::Finish);
}

void BindOnnx(nb::module_& module) {
  module.def("is_onnx_path", IsOnnxPath);
  module.def("usual_opset", [] { return OnnxOptions().opset; });
  module.def(
      "save_onnx",
      [](const Model& model, const Path& path, int opset, bool is_floor, const Path& characters,
         bool float16, bool overwrite) {
        Report report;
        const SaveReport saved = OrRaise(SaveOnnx(model, path,
                                                  {.opset = opset,
                                                   .opset_is_floor = is_floor,
                                                   .characters = characters,
                                                   .float16 = float16,
                                                   .overwrite = overwrite},
                                                  &report));
        report.changes.insert(report.changes.end(), saved.notes.begin(), saved.notes.end());
        return std::tuple(PathsIn(saved), report.changes, report.warnings);
      },
      WithoutGil());
  module.def("serialize_onnx", [](const Model& model, int opset, bool is_floor,
                                  const Path& characters, bool float16) {
    Report report;
    nb::bytes bytes = BytesOf(Released([&] {
      return SerializeOnnx(model, {opset, is_floor, characters, float16}, &report);
    }));
    return std::pair(std::move(bytes), report.warnings);
  });
}

void BindFiles(nb::module_& module) {
  module.def("destination", [](const Model& model, const Path& path) {
    const Destination found = OrRaise(DestinationOf(model, path, {.path_is_prefix = true}));
    return std::pair(FormatForPath(found.program), found.warning);
  });
  module.def(
      "load",
      [](const Path& path, const Path& params, bool weights, bool map, bool call_stacks,
         const Limits& limits) {
        return OrRaise(LoadModel(path, {{limits, call_stacks}, params, !weights, map}));
      },
      WithoutGil());
  module.def(
      "parse",
      [](const nb::bytes& program, const std::optional<nb::bytes>& params, const Limits& limits) {
        const std::string_view text = ViewOf(program);
        const std::optional<std::string_view> records =
            params ? std::optional(ViewOf(*params)) : std::nullopt;
        return Released([&] {
          return ParseModel(
              text, records ? std::optional(Blob(std::string(*records))) : std::nullopt, {limits});
        });
      },
      nb::arg("program"), nb::arg("params").none(), nb::arg("limits"));
  module.def("save", Save, WithoutGil());
  module.def(
      "recover", [](const Path& path) { return OrRaise(RecoverModel(path)); }, WithoutGil());
  module.def(
      "identify",
      [](const Path& path) { return std::string(Describe(OrRaise(IdentifyFile(path)))); },
      WithoutGil());
  module.def("serialize", [](const Model& model, Format format) {
    return BytesOf(Released([&] { return SerializeProgram(model.program(), format); }));
  });
  module.def("serialize_weights", [](const Model& model) {
    return BytesOf(Released([&] { return SerializeWeights(model); }));
  });
}

}  // namespace

void BindModel(nb::module_& module) {
  nb::enum_<Format>(module, "Format")
      .value("binary", Format::kBinary)
      .value("text", Format::kText)
      .value("pir", Format::kPir);
  nb::class_<Limits>(module, "Limits")
      .def(nb::init<>())
      .def_rw("max_program_bytes", &Limits::max_program_bytes)
      .def_rw("max_memory_bytes", &Limits::max_memory_bytes)
      .def_rw("max_json_bytes", &Limits::max_json_bytes)
      .def_rw("max_json_depth", &Limits::max_json_depth)
      .def_rw("max_enclosing_blocks", &Limits::max_enclosing_blocks)
      .def_rw("max_unpacked_bytes", &Limits::max_unpacked_bytes)
      .def_rw("max_unpacked_ratio", &Limits::max_unpacked_ratio)
      .def_rw("max_archive_entries", &Limits::max_archive_entries);
  BindWeight(module);
  nb::class_<Model>(module, "Model")
      .def_static("of", [](const ProgramDesc& program) { return Model(CheckedCopy(program)); })
      .def("program", &Model::program, kBorrowed)
      .def("path",
           [](const Model& model) {
             return model.origin().program.empty() ? std::nullopt
                                                   : std::optional(model.origin().program);
           })
      .def("has_weights", [](const Model& model) { return model.weights().ok(); })
      .def("weight_names",
           [](const Model& model) {
             Strings names;
             for (const auto& entry : UsableWeights(model)) names.push_back(entry.first);
             return names;
           })
      .def("weight",
           [](const Model& model, const std::string& name) {
             const auto found = UsableWeights(model).find(name);
             return found == UsableWeights(model).end() ? std::nullopt
                                                        : std::optional(found->second);
           })
      .def(
          "with_weights",
          [](const Model& model, const Weights& weights) {
            return OrRaise(model.WithWeights(weights));
          },
          WithoutGil())
      .def("side_files", SideFilesOf)
      .def("with_side_files", WithSideFiles)
      .def("with_program",
           [](const Model& model, const ProgramDesc& program, const Renames& renames) {
             return OrRaise(model.WithProgram(CheckedCopy(program), renames));
           });
  BindWeightEditor(module);
  BindFiles(module);
  BindOnnx(module);
}

}  // namespace pdesc::python
