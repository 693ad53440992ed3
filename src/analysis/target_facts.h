#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "analysis/quirk.h"
#include "pdesc/analysis/target.h"
#include "pdesc/desc/program_desc.h"

namespace pdesc {

// A target file, read. docs/targets.md describes each key.
struct TargetFacts {
  template <typename T>
  using ByName = std::map<std::string, T, std::less<>>;
  using NameSet = std::set<std::string, std::less<>>;

  // Loaders go by the stamp, and some runtimes' arithmetic does too.
  void Stamp(ProgramDesc& program) const {
    program.SetVersion(version);
    program.SetOpVersionMap(op_versions);
  }

  std::string name;
  std::string runtime;
  std::string program_ending;
  int64_t opset = 0;  // If it takes ONNX, and no Paddle format.

  int64_t version = 0;
  int64_t oldest_version = 0;
  std::map<std::string, int32_t> op_versions;
  NameSet attribute_types;
  NameSet lacks_types;
  bool lacks_rank_0 = false;
  bool has_rank_0_ends = false;
  bool lacks_bool_weights = false;
  bool lacks_half_weights = false;
  bool lacks_branch_weights = false;
  bool lacks_wide_integers = false;
  bool lacks_wide_floats = false;
  bool takes_wide_operands = false;
  std::vector<std::string> lost_weight_endings;

  ByName<ByName<proto::AttrType>> ops;
  bool lists_every_op = true;
  ByName<std::vector<std::string>> required;
  ByName<AttributeMap> defaults;
  std::vector<Quirk> quirks;
  std::vector<Quirk> lacked,
      pir_lacked;  // The ops that have a definition, and no quirk to mend them.
  std::string evidence;

  std::optional<int64_t> pir_version;
  NameSet pir_ops;
  ByName<ByName<proto::AttrType>> pir_attributes;
  ByName<ByName<double>> pir_lacks;
  std::vector<Quirk> pir_quirks;
};

const TargetFacts& FactsOf(const Target& target);

// The runtime in whose forms the op entries are written.
const TargetFacts& FactsOfEntries();

}  // namespace pdesc
