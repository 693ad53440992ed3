#pragma once

// Tensor arrays, which have no entries: they are state, and not values.

#include "graph/graph.h"
#include "ops/emit.h"

namespace pdesc {

bool IsArray(const Value& value);
// Whether ArrayUse knows the op.
bool UsesAnArray(const Node& node);

// What an op does with an array, in either dialect.
struct ArrayUse {
  enum Job { kNone, kCreate, kWrite, kRead, kLength, kJoin, kPop, kSlice, kStride, kCopy };

  // Declines if an op that has a job lacks an operand or its result.
  static ArrayUse Of(const Node& node);

  bool IsOnlyForOnnx() const { return job >= kPop; }

  Job job = kNone;
  const Value* array = nullptr;  // As it was before. Null for kCreate.
  const Value* result = nullptr;
  const Value* rest = nullptr;     // What kPop leaves of the array.
  const Value* element = nullptr;  // That is written.
  ops::Arg index = {};
  ops::Arg end = {};  // Of kSlice.
  bool may_count_from_the_end = false;
  int64_t axis = 0;  // These two are for kJoin.
  bool stacks = false;
};

// The index of a read or a write, counted from the front, as int64 of shape [1].
const ops::Operand* IndexIn(const ArrayUse& use, absl::FunctionRef<const ops::Operand*()> length,
                            ops::Emit& emit);

// The elements of a program's arrays.
class TensorArrays {
 public:
  explicit TensorArrays(const Graph& graph);

  // For Infer. What is read from an array has the rank of what is written, whatever is declared,
  // and once all is written, the sizes that every element has.
  bool InferRead(const Node& node);
  // An array that is made empty is declared as float32, whatever it gets later.
  void CorrectTypes(Graph& graph);
  // Declines unless what the op writes has the rank of the array's first element.
  void RequireOneRank(const ArrayUse& write);

 private:
  // The same for all values of one array.
  const Value* Root(const Value* array);
  const Value* FirstWritten(const Value* array);
  // Those of the fixed sizes that are the same in each element, and -1 for the others.
  Ints CommonSizes(const Value* array, const Node& reader, size_t rank);

  struct Writes {
    std::vector<const Node*> nodes;
    bool are_all = true;  // No op of another kind makes the array.
    std::optional<Ints> sizes = {};
  };

  absl::flat_hash_map<const Value*, const Value*> parents_;
  absl::flat_hash_map<const Value*, Writes> writes_;  // By the root.
};

}  // namespace pdesc
