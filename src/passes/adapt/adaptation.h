#pragma once

#include <string>

#include "analysis/findings.h"
#include "analysis/target_facts.h"
#include "pdesc/model/model.h"

namespace pdesc {

// A program on its way to a target. Each step mends what it can in `program`, and records every
// obstacle, mended or not.
struct Adaptation {
  const TargetFacts& target;
  ProgramDesc program;
  Findings findings = {};
  bool needs_stamp = false;
  std::set<std::string> undefinable = {};  // The types of ops whose lack has been recorded.
  // Where each op came from, once some have been replaced.
  absl::flat_hash_map<const OpDesc*, Place> origins = {};

  // Those of the target, for the program's dialect.
  const std::vector<Quirk>& lacked() const;
  // In the program as it first was.
  Place PlaceOf(const OpDesc& op, int position) const;
  void ForEachOp(absl::FunctionRef<void(OpDesc&, const Place&)> visit);

  // Takes the program of an editor that has made replacements in `graph`.
  void Adopt(Editor& editor, const Graph& graph);

  // Each message follows the runtime's name.
  void Mended(std::string code, Place place, std::string_view message);
  void Stuck(std::string code, Place place, std::string_view message, std::string_view advice);
  // The file cannot show whether this is an obstacle.
  void Unsure(std::string code, Place place, std::string_view message, bool mended = false);
  // Unless a quirk has said so.
  void LacksOp(Place place, const OpDesc& op);
};

// The steps, in their order. Each takes the program that the last one leaves, so what a mend adds
// is looked at too. `graph` is of an equal program, if there is one; the first four say whether
// they have left it so.
bool AvoidComplexNumbers(Adaptation& adaptation);
bool DefineWhatIsLacking(Adaptation& adaptation, Graph* graph);
bool WidenBoolWeights(Adaptation& adaptation);
bool AvoidRank0(Adaptation& adaptation, Graph* graph);
void MendQuirks(const std::vector<Quirk>& quirks, Adaptation& adaptation, Graph* graph);
void AdaptLegacy(Adaptation& adaptation);
void AdaptPir(Adaptation& adaptation);
// It changes nothing, so a check of the converted model finds the same.
void RaiseDoubts(Adaptation& adaptation);

// The model with that program, and with its weights in the types that this declares.
absl::StatusOr<Model> WithAdapted(const Model& model, ProgramDesc program);

// Gives each attribute of the op the type that the target reads it as.
void AdaptTypes(OpDesc& op, const Place& place,
                const TargetFacts::ByName<TargetFacts::ByName<proto::AttrType>>& all_types,
                Adaptation& adaptation);

}  // namespace pdesc
