#pragma once

#include "cli/commands.h"
#include "pdesc/analysis/cost.h"
#include "pdesc/analysis/summary.h"
#include "pdesc/model/model.h"

namespace pdesc::cli {

void PrintInspectionJson(const Model& model, const Summary& summary, const Costs& costs,
                         const Arguments& arguments);

void PrintCosts(const Costs& costs);

}  // namespace pdesc::cli
