#pragma once

#include "cli/commands.h"
#include "pdesc/analysis/cost.h"
#include "pdesc/analysis/summary.h"
#include "pdesc/model/model.h"
#include "support/json_writer.h"

namespace pdesc::cli {

void PrintInspectionJson(const Model& model, const Summary& summary, const Costs& costs,
                         const Arguments& arguments);

void PrintCosts(const Costs& costs);
void WriteCounts(const std::map<std::string, int64_t>& counts, JsonWriter& json);
void WriteCosts(const Costs& costs, JsonWriter& json);

}  // namespace pdesc::cli
