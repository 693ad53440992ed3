#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "pdesc/desc/program_desc.h"
#include "pdesc/desc/shape.h"
#include "pdesc/io/limits.h"

namespace pdesc {

// An input or an output. One that is undeclared, or not a tensor, has no type and no shape.
struct TensorInfo {
  std::string name;
  std::optional<DataType> type;
  std::optional<Shape> shape;
  friend bool operator==(const TensorInfo&, const TensorInfo&) = default;
};

// In `col` order.
struct Signature {
  std::vector<TensorInfo> inputs;
  std::vector<TensorInfo> outputs;
  friend bool operator==(const Signature&, const Signature&) = default;
};

Signature SignatureOf(const ProgramDesc& program);

// The same, from the content of a program file. Of a binary one it parses only the inputs and the
// outputs, so damage inside another op goes unseen.
absl::StatusOr<Signature> ReadSignature(std::string_view bytes, const Limits& limits = {});

struct Summary {
  Signature signature;
  std::map<std::string, int64_t> op_types;  // Over all blocks, without PIR's parameter ops.
  int64_t ops = 0;
  int64_t variables = 0;

  // As the program declares them.
  int64_t weights = 0;
  uint64_t parameters = 0;
  uint64_t weight_bytes = 0;

  // Where the bytes of the binary form go.
  uint64_t call_stack_bytes = 0;
  uint64_t op_bytes = 0;  // Without call stacks.
  uint64_t variable_bytes = 0;
};

Summary Summarize(const ProgramDesc& program);

}  // namespace pdesc
