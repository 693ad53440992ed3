#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "pdesc/analysis/target.h"
#include "pdesc/desc/program_desc.h"

namespace pdesc {

// A target file, read. docs/targets.md describes each key.
struct TargetFacts {
  template <typename T>
  using ByName = std::map<std::string, T, std::less<>>;
  using NameSet = std::set<std::string, std::less<>>;

  std::string name;
  std::string runtime;
  std::string program_ending;

  int64_t version = 0;
  int64_t oldest_version = 0;
  std::map<std::string, int32_t> op_versions;
  NameSet attribute_types;
  NameSet lacks_types;
  bool lacks_rank_0 = false;
  bool takes_wide_operands = false;
  std::vector<std::string> lost_weight_endings;

  ByName<ByName<proto::AttrType>> ops;
  bool lists_every_op = true;
  ByName<std::vector<std::string>> required;
  ByName<AttributeMap> defaults;
  std::vector<std::string> rewrites;

  std::optional<int64_t> pir_version;
  NameSet pir_ops;
  ByName<ByName<proto::AttrType>> pir_attributes;
  ByName<ByName<double>> pir_lacks;
};

const TargetFacts& FactsOf(const Target& target);

// For a program in Paddle 2.6's forms, which lowering and the builder write. Loaders go by the
// stamp, and OpenVINO's arithmetic does too.
void StampAsPaddle26(ProgramDesc& program);

}  // namespace pdesc
