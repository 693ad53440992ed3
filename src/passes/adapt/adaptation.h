#pragma once

#include <string>

#include "analysis/findings.h"
#include "analysis/target_facts.h"

namespace pdesc {

// A program on its way to a target. Each step mends what it can in `program`, and records every
// obstacle, mended or not.
struct Adaptation {
  const TargetFacts& target;
  ProgramDesc program;
  Findings findings = {};
  bool needs_stamp = false;
  // Where each op came from, once some have been replaced.
  absl::flat_hash_map<const OpDesc*, Place> origins = {};

  // In the program as it first was.
  Place PlaceOf(const OpDesc& op, int position) const;
  void ForEachOp(absl::FunctionRef<void(OpDesc&, const Place&)> visit);

  // Each message follows the runtime's name.
  void Mended(std::string code, Place place, std::string_view message);
  void Stuck(std::string code, Place place, std::string_view message, std::string_view advice);
  // The file cannot show whether this is an obstacle.
  void Unsure(std::string code, Place place, std::string_view message, bool mended = false);
  // Unless a quirk has said so.
  void LacksOp(Place place, const OpDesc& op);
};

// The steps, one to a file. Each of the last two takes the program that the first leaves, in its
// dialect, so what a mend adds is looked at too.
void MendQuirks(Adaptation& adaptation, Graph* graph);  // Of an equal program, if there is one.
void AdaptLegacy(Adaptation& adaptation);
void AdaptPir(Adaptation& adaptation);

// Gives each attribute of the op the type that the target reads it as.
void AdaptTypes(OpDesc& op, const Place& place,
                const TargetFacts::ByName<TargetFacts::ByName<proto::AttrType>>& all_types,
                Adaptation& adaptation);

}  // namespace pdesc
