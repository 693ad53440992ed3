#pragma once

#include "cli/commands.h"
#include "cli/terminal.h"
#include "pdesc/analysis/cost.h"
#include "pdesc/analysis/summary.h"
#include "pdesc/model/any_model.h"

namespace pdesc::cli {

void Inspect(const LiteModel& model, const Arguments& arguments);
void Inspect(const TrainingCheckpoint& checkpoint, const Arguments& arguments);

void PrintInspectionJson(const Model& model, const Summary& summary, const Costs& costs,
                         const Arguments& arguments);
void PrintInspectionJson(const LiteModel& model, const Summary& summary,
                         const Arguments& arguments);
void PrintInspectionJson(const TrainingCheckpoint& checkpoint);

// The parts of the report for people.
std::string GraphLine(const ProgramDesc& program, const Summary& summary);
// Only the first rows, unless it is to be `whole`.
void PrintSection(std::string_view title, std::vector<Row> rows, std::string_view alignment,
                  bool whole = false);
void PrintInterfaceAndOps(const Summary& summary);
void PrintCosts(const Costs& costs);
void PrintLists(const ProgramDesc& program, const Arguments& arguments);

struct StoredSize {
  uint64_t elements = 0;
  uint64_t bytes = 0;
};
StoredSize SizeOfStored(const Weights& weights);

}  // namespace pdesc::cli
