#include <set>

#include "analysis/sound.h"
#include "graph/editor.h"
#include "graph/programs.h"
#include "passes/reporting.h"
#include "passes/side_files/updating.h"
#include "pdesc/passes/edit.h"
#include "support/status.h"

namespace pdesc {
namespace {

using NameSet = std::set<std::string, std::less<>>;

absl::Status CheckRenames(const ProgramDesc& program, const NameSet& stored,
                          const Renames& renames) {
  NameSet new_names;
  for (const auto& rename : renames) {
    const auto& [from, to] = rename;
    const auto blocks = program.Blocks();
    const auto home = std::find_if(blocks.begin(), blocks.end(), [&](const BlockDesc& block) {
      return block.HasVar(rename.first);
    });
    if (!stored.contains(from) && home != blocks.end())
      return Refused(Quote(from),
                     " has no name in a PIR file: only inputs, outputs and weights do");
    if (!stored.contains(from) || from == kEmptyVarName)
      return absl::NotFoundError(Cat("there is no variable ", Quote(from),
                                     DidYouMean(from, {stored.begin(), stored.end()})));
    const VarKind kind =
        home == blocks.end() ? proto::VarType::LOD_TENSOR : home->FindVar(from)->GetType();
    if (kind == proto::VarType::FEED_MINIBATCH || kind == proto::VarType::FETCH_LIST)
      return Refused("runtimes look for the holder ", Quote(from), " by that name");
    if (to.empty() || to == kEmptyVarName || to == "feed" || to == "fetch")
      return Invalid(Quote(to), " cannot be the name of a variable");
    if (!new_names.insert(to).second) return Refused("two variables would be called ", Quote(to));
    if (stored.contains(to) && !renames.contains(to))
      return Refused("cannot rename ", Quote(from), ": there is already a variable ", Quote(to));
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<Model> Rename(const Model& model, const Renames& renames, Report* report) {
  ProgramDesc program = model.program();
  const NameSet stored = StoredNames(program);
  RETURN_IF_ERROR(CheckRenames(program, stored, renames));
  // A name that was only made up on loading gives way.
  FreshNames names;
  names.Avoid(program);
  for (const auto& [from, to] : renames) {
    for (BlockDesc& block : program.Blocks()) {
      if (!stored.contains(to)) block.RenameVar(to, names.Fresh(to));
    }
  }
  EditEveryName(program, [&](std::string& name) {
    if (const auto found = renames.find(name); found != renames.end()) name = found->second;
  });
  RETURN_IF_ERROR(RequireSound(program, "the result would be faulty"));
  ASSIGN_OR_RETURN(Model renamed, model.WithProgram(std::move(program), renames));
  for (const auto& [from, to] : renames)
    Changed(report, Cat("renamed ", Quote(from), " to ", Quote(to)));
  return WithSideFilesUpdated(model, renamed, {.renames = renames}, report);
}

}  // namespace pdesc
