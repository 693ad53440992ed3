#include "pdesc/analysis/draw.h"

#include "analysis/draw/dot.h"
#include "analysis/draw/fold.h"
#include "io/endings.h"
#include "io/replace_file.h"
#include "io/run_filter.h"
#include "pdesc/analysis/page.h"
#include "support/status.h"

namespace pdesc {
namespace {

constexpr size_t kBoxesInAPicture = 80;

absl::StatusOr<std::string> DotOf(const ProgramDesc& program, const Selection& selection,
                                  size_t boxes_shown,
                                  const std::map<std::string, std::string>& keys = {}) {
  RETURN_IF_ERROR(CheckStructure(*program.Proto()));
  const Graph graph(program);
  ASSIGN_OR_RETURN(const NodeSet selected, SelectNodes(graph, selection));
  return WriteDot(graph, SketchOf(graph, selected), boxes_shown, keys);
}

absl::Status SavePicture(const ProgramDesc& program, const std::map<std::string, std::string>& keys,
                         const Path& path, const Selection& selection, bool overwrite) {
  const std::string ending = EndingOf(path);
  if (ending != ".dot" && ending != ".svg" && ending != ".png")
    return At(path, Invalid("a drawing must end in .dot, .svg or .png, or for a page in .html"));
  if (Exists(path) && !overwrite) return AlreadyThere(path);
  absl::StatusOr<std::string> content =
      DotOf(program, selection,
            ending == ".dot" || selection.unfolded ? SIZE_MAX : kBoxesInAPicture, keys);
  if (content.ok() && ending != ".dot") {
    content = RunFilter({"dot", "-T" + ending.substr(1)}, *content);
    if (absl::IsNotFound(content.status()))
      return At(path,
                absl::NotFoundError(
                    "a picture needs Graphviz's `dot`; install graphviz, or write a .dot file"));
  }
  RETURN_IF_ERROR(content.status());
  return ReplaceOneFile(path, {Blob(*std::move(content))});
}

}  // namespace

absl::StatusOr<std::string> ToDot(const ProgramDesc& program, const Selection& selection) {
  return DotOf(program, selection, SIZE_MAX);
}

std::vector<Scope> ScopesOf(const ProgramDesc& program) {
  std::vector<Scope> scopes;
  absl::flat_hash_map<std::string, size_t> positions;
  for (const BlockDesc& block : program.Blocks()) {
    for (const OpDesc& op : block.Ops()) {
      std::string path = "/";
      for (const std::string& part : ScopeParts(op)) {
        path += part + "/";
        const auto [entry, is_new] = positions.try_emplace(path, scopes.size());
        if (is_new) scopes.push_back({path});
        ++scopes[entry->second].ops;
      }
    }
  }
  return scopes;
}

absl::Status SaveDrawing(const ProgramDesc& program, const Path& path, const Selection& selection,
                         bool overwrite) {
  return SavePicture(program, {}, path, selection, overwrite);
}

absl::Status SaveDrawingOfModel(const AnyModel& model, const Path& path, const Selection& selection,
                                bool overwrite) {
  ASSIGN_OR_RETURN(const ProgramDesc* program, ProgramOf(model));
  return SavePicture(*program, KeysOfWeights(model), path, selection, overwrite);
}

}  // namespace pdesc
