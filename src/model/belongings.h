#pragma once

#include <map>
#include <string>

#include "io/storage.h"
#include "pdesc/model/model.h"

namespace pdesc {

// What a model's files are called when it is saved into a folder.
struct FileNames {
  std::string program = "inference.pdmodel";
  std::string weights;  // Empty for STEM.pdiparams.
  bool split = false;
};

struct SideFile {
  Path source;  // Empty if it came from memory.
  absl::StatusOr<Blob> as_loaded;
};

// What a model keeps of its source's folder. Paths are absolute, so that they outlast a chdir.
struct Belongings {
  Path program;
  Path weights;
  FileNames names;
  std::map<std::string, SideFile> side_files;  // Named as in SideFiles.
};

Belongings GatherBelongings(const Origin& origin, const Storage& storage);

}  // namespace pdesc
