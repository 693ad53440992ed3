#include "model/belongings.h"

#include "io/endings.h"
#include "model/locate.h"
#include "model/model_access.h"
#include "support/status.h"

namespace pdesc {
namespace {

// A larger side file is held open, and not read until it is saved.
constexpr uint64_t kMostSideBytesInMemory = 16 << 20;

absl::StatusOr<Blob> Remember(const Path& path, const Storage& storage) {
  ASSIGN_OR_RETURN(Blob file, storage.OpenFile(path));
  if (file.size() > kMostSideBytesInMemory) return file;
  ASSIGN_OR_RETURN(std::string content, file.ReadAll());
  return Blob(std::move(content));
}

// The format of a source comes from its content, so its name may promise another.
std::string TruthfulName(const Origin& origin) {
  const Path name = origin.program.filename();
  if (FormatForPath(name) == origin.format && CheckEnding(Content::kProgram, name).ok())
    return ToText(name);
  return ToText(WithEnding(name, UsualEnding(origin.format)));
}

}  // namespace

Belongings GatherBelongings(const Origin& origin, const Storage& storage) {
  Belongings belongings{.program = Absolute(origin.program), .weights = Absolute(origin.weights)};
  belongings.names = {TruthfulName(origin), ToText(origin.weights.filename()),
                      storage.IsFolder(origin.weights)};
  const auto add = [&](std::string_view name, const Path& file) {
    belongings.side_files.emplace(name, SideFile{Absolute(file), Remember(file, storage)});
  };
  for (const Path& file : origin.side_files) add(ToText(file.filename()), file);
  if (const std::optional<Path> info = FindInfoFile(origin.program, storage))
    add(kInfoEnding, *info);
  return belongings;
}

absl::StatusOr<SideFiles> Model::ReadSideFiles() const {
  SideFiles files;
  for (const auto& [name, file] : belongings_->side_files) {
    // paddle.jit.load pairs tensors with the names in this file, so it must not outlive them.
    if (name == kInfoEnding && weight_names_changed_) continue;
    ASSIGN_OR_RETURN(files[name], IsFile(file.source) ? OpenFile(file.source) : file.as_loaded);
  }
  return files;
}

absl::StatusOr<Model> Model::WithSideFiles(const SideFiles& files) const {
  Belongings belongings = *belongings_;
  belongings.side_files.clear();
  for (const auto& [name, content] : files) {
    if (name != kInfoEnding && !IsSideFileName(name))
      return Invalid(Quote(name), " is not the name of a side file");
    belongings.side_files.emplace(name, SideFile{.as_loaded = content});
  }
  Model edited = *this;
  ModelAccess::SetBelongings(edited, std::move(belongings));
  return edited;
}

}  // namespace pdesc
