#include "io/storage.h"

#include <algorithm>

#include "support/status.h"

namespace pdesc {

Storage::Storage(Path archive, std::map<std::string, Blob> files)
    : archive_(std::move(archive)),
      files_(std::make_shared<std::map<std::string, Blob>>(std::move(files))) {}

std::optional<std::string> Storage::InnerName(const Path& path) const {
  if (!files_) return std::nullopt;
  const Path inner = path.lexically_normal().lexically_relative(archive_.lexically_normal());
  if (inner.empty() || *inner.begin() == "..") return std::nullopt;
  return inner == "." ? "" : ToText(inner.has_filename() ? inner : inner.parent_path());
}

bool Storage::IsFile(const Path& path) const {
  const std::optional<std::string> name = InnerName(path);
  return name ? files_->contains(*name) : pdesc::IsFile(path);
}

bool Storage::IsFolder(const Path& path) const {
  const std::optional<std::string> name = InnerName(path);
  if (!name) return pdesc::IsFolder(path);
  const auto first = files_->lower_bound(*name + "/");
  return name->empty() || (first != files_->end() && first->first.starts_with(*name + "/"));
}

bool Storage::Exists(const Path& path) const {
  return IsInArchive(path) ? IsFile(path) || IsFolder(path) : pdesc::Exists(path);
}

absl::StatusOr<std::vector<Path>> Storage::ReadFolder(const Path& folder) const {
  const std::optional<std::string> name = InnerName(folder);
  if (!name) return pdesc::ReadFolder(folder);
  const std::string start = name->empty() ? "" : *name + "/";
  std::vector<Path> entries;
  for (auto at = files_->lower_bound(start); at != files_->end() && at->first.starts_with(start);) {
    const size_t slash = at->first.find('/', start.size());
    const std::string part = at->first.substr(0, slash).substr(start.size());
    entries.push_back(folder / ToPath(part));
    // '0' comes after '/', so this steps over all that is inside a folder.
    at = slash == std::string::npos ? std::next(at) : files_->lower_bound(start + part + "0");
  }
  // Where all are hidden, as in "root/.paddleocr", those are what was packed.
  const auto is_hidden = [](const Path& entry) {
    return ToText(entry.filename()).starts_with('.');
  };
  if (!std::ranges::all_of(entries, is_hidden)) std::erase_if(entries, is_hidden);
  std::sort(entries.begin(), entries.end());
  return entries;
}

std::vector<Path> Storage::ListFolder(const Path& folder) const {
  return ReadFolder(folder).value_or(std::vector<Path>());
}

absl::StatusOr<Blob> Storage::OpenFile(const Path& path, Hold hold, bool map) const {
  const std::optional<std::string> name = InnerName(path);
  if (!name) return pdesc::OpenFile(path, hold, map);
  const auto found = files_->find(*name);
  if (found != files_->end()) return found->second;
  return At(path, absl::NotFoundError("there is no such file in the archive"));
}

}  // namespace pdesc
