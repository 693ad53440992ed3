// Whether every value that is read has somewhere to come from.

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>

#include "analysis/findings.h"
#include "desc/ports.h"
#include "io/weight_files.h"
#include "support/strings.h"

namespace pdesc {
namespace {

class DataFlowCheck {
 public:
  DataFlowCheck(const ProgramDesc& program, Findings& findings)
      : program_(program),
        findings_(findings),
        has_inputs_(!Ports(program, Side::kInput).empty()),
        has_outputs_(!Ports(program, Side::kOutput).empty()) {}

  void Run() {
    for (const BlockDesc& block : program_.Blocks()) {
      for (const auto* arguments :
           {&block.Proto()->pir_arguments(), &block.Proto()->pir_keyword_arguments()}) {
        for (const auto& argument : *arguments) first_write_[block.FindVar(argument.name())] = -1;
      }
      int index = 0;
      for (const OpDesc& op : block.Ops()) NoteWrites(block, op, index++);
    }
    for (const BlockDesc& block : program_.Blocks()) {
      int index = 0;
      for (const OpDesc& op : block.Ops()) CheckReads(block, op, index++);
    }
    for (const auto& [name, var] : DeclaredWeights(program_)) {
      if (read_.contains(var->Name()) || !has_outputs_) continue;
      findings_.Warn("unused-weight", {.variable = name}, Cat("no op reads weight ", Quote(name)),
                     "`pdesc strip` removes it");
    }
    if (!has_outputs_) {
      findings_.Warn("no-outputs", {},
                     "the program has no outputs, so it is for training, not inference",
                     "`pdesc extract --outputs` makes an inference model of it");
    }
  }

 private:
  // A training program is fed by name, and may use variables that another program declares.
  Severity ForInference() const {
    return has_outputs_ && has_inputs_ ? Severity::kError : Severity::kWarning;
  }

  const VarDesc* Resolve(const BlockDesc& block, const OpDesc& op, int index,
                         const std::string& name) {
    const VarDesc* var = block.FindVarRecursive(name);
    if (!var && name != kEmptyVarName) {
      findings_.Add(
          has_outputs_ ? Severity::kError : Severity::kWarning, "undeclared-variable",
          {block.ID(), index, name},
          Cat("variable ", Quote(name), " is used by ", Quote(op.Type()), " but not declared"),
          "declare it in this block or one around it");
    }
    return var;
  }

  void NoteWrites(const BlockDesc& block, const OpDesc& op, int index) {
    for (const std::string& name : op.OutputArgumentNames()) {
      // A sub-block may run at any point of block 0.
      const int when = block.ID() == 0 ? index : -1;
      const auto [entry, fresh] = first_write_.try_emplace(Resolve(block, op, index, name), when);
      entry->second = std::min(entry->second, when);
    }
  }

  void CheckReads(const BlockDesc& block, const OpDesc& op, int index) {
    for (const std::string& name : op.InputArgumentNames(true)) {
      const VarDesc* var = Resolve(block, op, index, name);
      if (!var) continue;
      read_.insert(var->Name());
      // Control-flow ops list what their blocks may use, and fill the blocks' own variables.
      if (var->Persistable() || var->GetType() != proto::VarType::LOD_TENSOR ||
          !op.SubBlockIds().empty())
        continue;
      const auto write = first_write_.find(var);
      if (write == first_write_.end()) {
        if (!has_outputs_) continue;
        findings_.Add(
            program_.Block(0).FindVar(name) == var ? ForInference() : Severity::kWarning,
            "never-written", {block.ID(), index, name},
            Cat("variable ", Quote(name), " is read by ", Quote(op.Type()), " but never written"),
            "make it an input or a weight");
      } else if (block.ID() == 0 && write->second >= index && has_outputs_) {
        findings_.Add(ForInference(), "read-before-write", {0, index, name},
                      Cat("variable ", Quote(name), " is read by ", Quote(op.Type()), " before op ",
                          write->second, " writes it"),
                      "put the ops in the order that they must run");
      }
    }
  }

  const ProgramDesc& program_;
  Findings& findings_;
  bool has_inputs_;
  bool has_outputs_;
  absl::flat_hash_map<const VarDesc*, int> first_write_;
  absl::flat_hash_set<std::string_view> read_;
};

}  // namespace

void CheckDataFlow(const ProgramDesc& program, Findings& findings) {
  DataFlowCheck(program, findings).Run();
}

}  // namespace pdesc
