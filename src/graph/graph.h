#pragma once

#include <deque>
#include <optional>
#include <string>
#include <vector>

#include <absl/container/flat_hash_map.h>
#include <absl/container/inlined_vector.h>
#include <absl/status/statusor.h>

#include "graph/dialect.h"
#include "ops/call.h"

// The one def-use structure: a program as values that are written once, and nodes that read them.
// It hides the dialects: names that are written again, ops in place, vectors, feeds and fetches.

namespace pdesc {

struct Node;
struct Region;

// One write of a variable. Its `fact` is filled in by Infer.
struct Value : ops::Operand {
  enum Kind {
    kOutside,    // What a variable holds before any write: a legacy weight, or nothing.
    kArgument,   // What it holds at the start of a turn of a loop.
    kResult,     // Also what it holds after a loop or a branch that may write it.
    kOverwrite,  // An operand, after an op in place.
  };

  bool is_weight() const;
  // Nothing has given it a value.
  bool is_undefined() const { return kind == kOutside && !var->Persistable(); }

  Kind kind = kOutside;
  const Node* producer = nullptr;  // For an argument, the loop.
  const Region* region = nullptr;
  size_t order = 0;  // Rises through the program, as that of nodes does.
  // Which of the producer's it is. A legacy loop or branch has no order among its own.
  std::string_view slot = {};
  int index = -1;
  // It is one of these, or for an array, one of these with more written to it.
  absl::InlinedVector<Value*, 2> sources = {};
  std::vector<Value*> elements = {};  // Of a PIR vector.
  absl::InlinedVector<const Node*, 2> users = {};
  bool is_read = false;  // Itself, or as a source of one that is.
};

// An operand or a result of a node.
struct Use {
  enum Kind {
    kNamed,
    kListed,   // A legacy loop or branch names it only to say what its block may use.
    kImplied,  // The op does not name it.
  };

  std::string_view slot;
  int index = 0;
  std::string_view name = {};
  Value* value = nullptr;  // Null if the name is not declared.
  Kind kind = kNamed;
};

struct Node {
  // Whether it has this type in either dialect, or without the dialect's name.
  bool HasType(std::string_view type) const;
  // The node of block 0 that it is, or is inside.
  const Node& outermost() const;

  const OpDesc* op = nullptr;
  Role role = Role::kCompute;
  const ops::OpDef* def = nullptr;  // Null if there is no entry.
  const ops::Spelling* spelling = nullptr;
  const Region* region = nullptr;
  int position = 0;  // In its block.
  size_t order = 0;  // After those of the nodes inside it.
  absl::InlinedVector<Use, 3> operands = {};
  absl::InlinedVector<Use, 2> results = {};
  std::vector<Region*> regions = {};

  // Filled in by Infer.
  std::optional<int64_t> cost = {};  // As a Call has it.
  std::string mismatch = {};         // Why it cannot take its operands.
  bool lacks_rule = false;
};

// A block, as one op runs it.
struct Region {
  const BlockDesc* block = nullptr;
  const Node* owner = nullptr;  // Null for block 0, and for a block that no op runs.
  std::vector<Value*> arguments = {};
  std::vector<Node*> nodes = {};
};

inline constexpr char kCutShort[] =
    "a block runs itself, or blocks are nested too deeply or shared too widely to be followed";

// An index over the program's own messages, valid until that is edited. It takes any program,
// since `check` needs it for damaged ones.
class Graph {
 public:
  explicit Graph(const ProgramDesc& program);
  Graph(const Graph&) = delete;
  Graph& operator=(const Graph&) = delete;

  const ProgramDesc& program() const { return program_; }
  const Region& root() const { return regions_[0]; }
  // Also the blocks that no op runs.
  const std::deque<Region>& regions() const { return regions_; }
  // The nodes that run, in order.
  absl::Span<Node* const> nodes() const { return absl::MakeSpan(ordered_).first(running_); }
  // The values of the variables, in order.
  std::deque<Value>& values() { return values_; }
  const std::deque<Value>& values() const { return values_; }
  // What the variable holds at the end of block 0. Null if no op there uses it.
  const Value* Last(const VarDesc& var) const;
  // An op whose block was left out: one that runs itself, or that is nested or shared past all use.
  const Node* cut_short() const { return cut_short_; }

  bool is_inferred = false;  // By Infer, with no options.

 private:
  class Walker;

  const ProgramDesc& program_;
  std::deque<Region> regions_;
  std::deque<Node> nodes_;
  std::deque<Value> values_;
  std::vector<Node*> ordered_;
  size_t running_ = 0;
  absl::flat_hash_map<const VarDesc*, Value*> last_;
  const Node* cut_short_ = nullptr;
};

// That of its data, which in PIR is not the variable's.
std::string NameOfWeight(const Value& weight);

// The nodes that name the variable and may have written this value of it, in order.
std::vector<const Node*> WritersOf(const Value& value);

// The tensors of an operand or a result: itself, or the elements of a vector.
absl::Span<Value* const> TensorsOf(const Use& use);

// A variable of block 0, by its own name or by the name of the input or output that it is.
class TensorFinder {
 public:
  explicit TensorFinder(const ProgramDesc& program);
  absl::StatusOr<const VarDesc*> Find(const std::string& name) const;

 private:
  const ProgramDesc& program_;
  absl::flat_hash_map<std::string, std::string> outputs_;
};

// The error for a type that no op has, with the nearest.
absl::Status NoSuchOpType(const Graph& graph, std::string_view type);

}  // namespace pdesc
