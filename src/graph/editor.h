#pragma once

#include <deque>
#include <map>
#include <optional>
#include <string>

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>
#include <absl/functional/function_ref.h>

#include "graph/graph.h"
#include "ops/emit.h"

namespace pdesc {

// Makes names that a program does not have yet: "cast.0", "cast.1".
class FreshNames {
 public:
  // Each keeps names from being made.
  void Avoid(const ProgramDesc& program);
  void Avoid(const std::string& name);
  std::string Fresh(std::string_view stem);

 private:
  absl::flat_hash_set<std::string> taken_;
  int64_t next_ = 0;
};

// Gives what the node's first result now is, or null to have the node written again from the Call
// as that was left. Any other result that is read, it must write itself. It may throw Decline.
using Mend = const ops::Operand* (*)(ops::Call&, ops::Emit&);

// Writes a program, in that program's dialect. Every op that pdesc adds goes through one.
class Editor final : public ops::Emit {
 public:
  using Operand = ops::Operand;
  using Operands = ops::Operands;

  // Adds to the end of `start`.
  explicit Editor(ProgramDesc start);
  // Edits a copy of the graph's program. The graph must outlive it.
  explicit Editor(const Graph& source) : Editor(source.program()) {}

  ProgramDesc& program() { return program_; }
  const ProgramDesc& program() const { return program_; }
  BlockDesc& block() const { return *block_; }  // The one that is added to.
  FreshNames& names() { return names_; }

  // A tensor of `block`. Its declaration comes from the fact, and has one size if that has no rank.
  const Operand* Declare(BlockDesc& block, const std::string& name, Fact fact);
  const Operand* Temporary(std::string_view stem, Fact fact) override;
  // A new weight of block 0, whose data is the caller's to keep. Not from inside a mend.
  const Operand* AddWeight(std::string_view stem, Fact fact) {
    return DeclareWeight(names_.Fresh(stem), std::move(fact));
  }
  const Operand* DeclareWeight(const std::string& name, Fact fact);
  // What is known of a variable of this program: as it was declared, unless that was done above.
  const Operand* Of(const VarDesc& var);

  // It writes the entry's definition if the dialect lacks the op, or this form of it.
  const Operand* Add(ops::Call call) override;
  void Give(const Operand* result, const Operand* value) override;
  bool IsSelection(const Operand* tensor) const override { return selections_.contains(tensor); }
  // Has `old` hold `result`: by the op that makes that, if it is the last and not before
  // `first_op`.
  void Redirect(const Operand* result, const Operand* old, size_t first_op);
  Operands If(const Operand* condition, absl::FunctionRef<Operands(bool)> branch) override;
  Operands While(const Operand* condition, const Operands& initial, const std::vector<Fact>& facts,
                 absl::FunctionRef<Operands(const Operands&)> turn) override;

  // For legacy programs. A region is built in a new block, and gives what it yields: for a loop,
  // the condition and then the state.
  using RegionBuilder = absl::FunctionRef<Operands(size_t index)>;
  using Merge = absl::FunctionRef<Operands(const Operands& if_true, const Operands& if_false)>;
  Operands LegacyIf(const Operand* condition, RegionBuilder region, Merge results);
  // `state` are the loop's arguments and its results alike.
  void LegacyWhile(const Operand* condition, const Operands& initial, const Operands& state,
                   RegionBuilder region);

  // These take nodes of the source. A mend that declines leaves nothing behind, and gives why.
  std::optional<std::string> Replace(
      const Node& node, absl::FunctionRef<const Operand*(ops::Call&, ops::Emit&)> mend);
  void Remove(const Node& node) { replacements_[node.region->block->ID()][node.position] = {}; }
  // The copy of its op.
  OpDesc& OpFor(const Node& node) {
    return *program_.MutableBlock(node.region->block->ID())->Op(node.position);
  }
  // Puts the replacements in place, and shows `trace` each op with the block and the position of
  // the one that it came from.
  void Commit(absl::FunctionRef<void(const OpDesc&, int block, int position)> trace =
                  [](const OpDesc&, int, int) {});

  // Makes every op use these variables in the place of those. Inputs, outputs and weights keep the
  // names that they have apart from their variables.
  void RenameUses(const absl::flat_hash_map<std::string, std::string>& renames);
  // Has each legacy loop and branch list the weights that its block now reads, and nothing twice.
  void ListCaptures();

  // Makes these variables of block 0 the inputs and the outputs of a program that has none.
  struct End {
    std::string name;  // Only a PIR output can have another than its variable's.
    std::string variable;
  };
  void AddPorts(const std::vector<End>& inputs, const std::vector<End>& outputs);
  // Declares another variable like this one, and gives its name.
  std::string DeclareTwin(const VarDesc& var);

 private:
  void DeclareOutputs(ops::Call& call);
  bool WritesSince(size_t first_op, const Operand* tensor) const;
  BlockDesc& InNewBlock(absl::FunctionRef<void()> build);
  int PirRegion(absl::FunctionRef<Operands()> build);
  Operands AppendWithRegions(std::string_view type, const Operands& operands,
                             const std::vector<int>& blocks, const std::vector<Fact>& results);

  ProgramDesc program_;
  BlockDesc* block_;
  FreshNames names_;
  std::deque<Operand> operands_;
  absl::flat_hash_map<const VarDesc*, const Operand*> known_;
  absl::flat_hash_set<const Operand*> unchanged_;  // Results that were given their own old value.
  absl::flat_hash_set<const Operand*> selections_;
  std::vector<OpDesc*> weight_ops_;  // That Commit puts first.
  std::vector<size_t> own_ops_;      // How many each block started with.
  std::map<int, absl::flat_hash_map<int, std::vector<OpDesc*>>>
      replacements_;  // By block and position.
};

}  // namespace pdesc
