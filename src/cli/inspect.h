#pragma once

#include "cli/commands.h"
#include "pdesc/analysis/summary.h"
#include "pdesc/model/model.h"

namespace pdesc::cli {

void PrintInspectionJson(const Model& model, const Summary& summary, const Arguments& arguments);

}  // namespace pdesc::cli
