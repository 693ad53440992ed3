#pragma once

#include <string>
#include <vector>

#include "io/json.h"
#include "rewrites/rewrites.h"

namespace pdesc {

// A form of an op that a runtime lacks or runs wrongly. docs/targets.md describes each key.
struct Quirk {
  // Something that is asked of one argument.
  struct Condition {
    enum Test { kEquals, kNegative, kRunTime, kRank, kType, kAbove, kGiven };

    std::string param;
    Test test = kEquals;
    ops::Arg value = {};
    bool wanted = true;
  };

  // Whether a node of the type has this form. Nothing if that depends on what is not known.
  // `call` is the node's, if it has an entry.
  std::optional<bool> AppliesTo(const Node& node, const std::optional<ops::Call>& call) const;
  bool applies_always() const { return when.empty() && !test; }

  std::string op_type;                       // By its legacy name.
  std::vector<std::vector<Condition>> when;  // All of any one of these must hold.
  const rewrites::NamedTest* test = nullptr;
  std::string problem;  // Follows the runtime's name.
  Mend mend = nullptr;
  std::string_view code = "target-form";
  bool certain = true;  // If not, it goes wrong only for some inputs or releases.
};

// Those that a legacy program is rid of before it is written as PIR.
const std::vector<Quirk>& QuirksOfRaising();
// For an op that a runtime lacks, and that has a definition.
Quirk LackOf(const ops::OpDef& def, std::string_view type);

// Adds those of a list, in which each is an object, or the name of some in data/quirks.json.
absl::Status ReadQuirks(Json json, std::vector<Quirk>& quirks);

}  // namespace pdesc
