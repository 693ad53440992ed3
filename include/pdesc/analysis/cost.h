#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "pdesc/analysis/custom_ops.h"
#include "pdesc/desc/program_desc.h"

namespace pdesc {

struct Cost {
  // A weight counts for the first op that reads it.
  uint64_t parameters = 0;
  uint64_t weight_bytes = 0;
  // Of convolutions, matrix products and recurrent layers. The body of a loop counts once.
  uint64_t multiply_accumulates = 0;
};

struct Costs {
  std::map<std::string, Cost> by_op_type;
  uint64_t multiply_accumulates = 0;
  // An input's first dimension was dynamic, and was taken as 1.
  bool assumes_batch_of_one = false;
  // How many ops of each type could not be counted, and why.
  std::map<std::string, int64_t> of_unknown_size;
  std::map<std::string, int64_t> without_rule;
};

Costs CountCosts(const ProgramDesc& program, const CustomOps& custom_ops = {});

}  // namespace pdesc
