#include "io/weight_files.h"

#include <algorithm>

#include <absl/strings/str_split.h>

#include "desc/pir_names.h"
#include "io/endings.h"
#include "support/status.h"

namespace pdesc {

std::vector<DeclaredWeight> DeclaredWeights(const ProgramDesc& program) {
  std::vector<std::pair<std::string_view, const VarDesc*>> found;
  for (const BlockDesc& block : program.Blocks()) {
    if (program.IsPir()) {
      for (const OpDesc& op : block.Ops()) {
        if (op.Type() != kPirParameter) continue;
        const NameList& result = OutputsOf(op, "0");
        const VarDesc* var = result.empty() ? nullptr : block.FindVar(result[0]);
        if (var && var->Persistable()) found.emplace_back(PirNameOf(op), var);
      }
      continue;
    }
    for (const VarDesc& var : block.Vars()) {
      const VarKind kind = var.GetType();
      const bool stored = kind == proto::VarType::LOD_TENSOR ||
                          kind == proto::VarType::SELECTED_ROWS || kind == proto::VarType::VOCAB;
      if (stored && var.Persistable() && block.FindVar(var.Name()) == &var)
        found.emplace_back(var.Name(), &var);
    }
  }
  std::ranges::stable_sort(found, {}, &decltype(found)::value_type::first);
  std::vector<DeclaredWeight> weights;
  weights.reserve(found.size());
  for (const auto& [name, var] : found) {
    if (weights.empty() || weights.back().name != name) weights.push_back({std::string(name), var});
  }
  return weights;
}

std::vector<std::string> DeclaredWeightNames(const ProgramDesc& program) {
  std::vector<std::string> names;
  for (DeclaredWeight& weight : DeclaredWeights(program)) names.push_back(std::move(weight.name));
  return names;
}

std::vector<Path> CombinedCandidates(const Path& program) {
  std::vector<Path> candidates = {WithEnding(program, ".pdiparams")};
  // Release 0.1.0 took the ".0" of "net_x1.0" for an ending.
  if (program.has_extension() && EndingOf(program).empty())
    candidates.push_back(Path(program).replace_extension(".pdiparams"));
  const auto add = [&](std::string_view name) {
    candidates.push_back(Path(program).replace_filename(ToPath(name)));
  };
  const std::string name = ToText(program.filename());
  if (program.stem() == "__model__" || program.stem() == "model") {
    for (const char* generic : {"__params__", "params", "__variables__"}) add(generic);
  } else if (name.ends_with("model") && !name.ends_with(".pdmodel")) {
    add(name.substr(0, name.size() - 5) + "params");
  }
  return candidates;
}

std::optional<Path> FindCombined(const Path& program, const Storage& storage) {
  for (const Path& candidate : CombinedCandidates(program)) {
    if (storage.Exists(candidate) && !storage.IsFolder(candidate)) return candidate;
  }
  return std::nullopt;
}

absl::StatusOr<Path> VariableFile(const Path& folder, const std::string& name) {
  Path path = folder;
  bool first = true;
  for (const std::string& part : std::vector<std::string>(absl::StrSplit(name, '/'))) {
    const bool plain = !part.empty() && part != "." && part != ".." &&
                       part.find_first_of(std::string_view("\0\\", 2)) == std::string::npos;
    if (!plain || (!first && IsLink(path))) {
      return Refused(
          "the name of weight ", Quote(name),
          " is not a path inside the model's folder, so it cannot have a file of its own");
    }
    if (!sys::CanNameFile(part)) {
      return Refused("no file can be called ", Quote(name),
                     " on this system, so that weight cannot have one of its own");
    }
    path /= ToPath(part);
    first = false;
  }
  return path;
}

absl::Status AddFileName(DistinctNames& names, const std::string& name) {
  const std::string& first = *names.insert(name).first;
  if (first == name) return absl::OkStatus();
  return Refused(Quote(first), " and ", Quote(name), " would be one file on this system");
}

}  // namespace pdesc
