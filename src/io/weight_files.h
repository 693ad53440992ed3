#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "io/storage.h"
#include "pdesc/desc/program_desc.h"

// Paddle's conventions for which variables are stored, and in which files.

namespace pdesc {

struct DeclaredWeight {
  std::string name;
  const VarDesc* var;
};

// The kind of record that a variable is stored as. A PIR type that we do not know is a tensor.
inline VarKind StoredKind(const VarDesc& var) {
  return var.GetType() == proto::VarType::RAW ? proto::VarType::LOD_TENSOR : var.GetType();
}

// In the order of a combined file: ascending by name, each name once.
std::vector<DeclaredWeight> DeclaredWeights(const ProgramDesc& program);
std::vector<std::string> DeclaredWeightNames(const ProgramDesc& program);

// Where a combined file for this program may be, best first. The first is STEM.pdiparams.
std::vector<Path> CombinedCandidates(const Path& program);
std::optional<Path> FindCombined(const Path& program, const Storage& storage = {});

// The file of one variable. Fails for a name that would lead out of `folder`, or that the system
// cannot hold.
absl::StatusOr<Path> VariableFile(const Path& folder, const std::string& name);

// Names of files, among which two are one if they are on this system's disks.
struct ByNameOnDisk {
  bool operator()(const std::string& a, const std::string& b) const {
    return sys::NameOnDisk(a) < sys::NameOnDisk(b);
  }
};
using DistinctNames = std::set<std::string, ByNameOnDisk>;

// Fails if another name there is the same file's.
absl::Status AddFileName(DistinctNames& names, const std::string& name);

}  // namespace pdesc
