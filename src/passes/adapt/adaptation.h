#pragma once

#include <string>

#include "analysis/findings.h"
#include "analysis/target_facts.h"

namespace pdesc {

// A program on its way to a target. Checking and converting are the same work: each step mends what
// it can in `program`, and records every obstacle, mended or not.
struct Adaptation {
  const TargetFacts& target;
  ProgramDesc program;
  Findings findings = {};
  bool needs_stamp = false;

  // Each message follows the runtime's name.
  void Mended(std::string code, Place place, std::string_view message);
  void Stuck(std::string code, Place place, std::string_view message, std::string advice);
  void LacksOp(Place place, const OpDesc& op);
  // The file cannot show whether this is an obstacle.
  void Unsure(std::string code, Place place, std::string_view message, bool mended = false);
};

// The steps, one to a file.
void AdaptPir(Adaptation& adaptation);
void AdaptAttributes(Adaptation& adaptation);
void ApplyRewrites(Adaptation& adaptation);
void AdaptProgram(Adaptation& adaptation);

}  // namespace pdesc
