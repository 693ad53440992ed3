#pragma once

#include "graph/graph.h"
#include "pdesc/analysis/custom_ops.h"

namespace pdesc {

// Why the samples would not stay apart if the inputs only got these shapes. Empty if they would, if
// the batch is as it was, or if it was open and nothing speaks against that.
std::string DoubtAboutBatch(Graph& graph, const CustomOps& custom_ops,
                            absl::flat_hash_map<const VarDesc*, Ints> shapes);

// What the first axis is to those that have one row, of inputs that are to be constants of these
// shapes.
enum class OneRow { kServesAll, kIsOneSample, kUnknown };
OneRow MeaningOfOneRow(const ProgramDesc& program,
                       const absl::flat_hash_map<const VarDesc*, Ints>& shapes);

}  // namespace pdesc
