#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>

#include "desc/pir_names.h"
#include "io/binary_program.h"
#include "io/pir/parameter_form.h"
#include "io/pir/pir.h"
#include "io/pir/values.h"
#include "support/status.h"

namespace pdesc {
namespace {

using proto::PirSpelling;
using JsonArray = simdjson::dom::array;

// Sorts an object's members by `keys`, and gives the first key that is not among them.
[[gnu::flatten]] std::optional<std::string_view> SortMembers(
    simdjson::dom::object object, absl::Span<const std::string_view> keys,
    std::optional<Json>* members) {
  for (const auto [key, value] : object) {
    // Keys are a byte or two long, so a call to memcmp would cost more than this.
    size_t at = 0;
    while (at < keys.size() && (keys[at].size() != key.size() || keys[at][0] != key[0] ||
                                (key.size() > 1 && keys[at] != key)))
      ++at;
    if (at == keys.size()) return key;
    members[at] = value;
  }
  return std::nullopt;
}

// The members of an object with these keys, in that order. Another key would be lost: it fails.
template <size_t N>
absl::StatusOr<std::array<std::optional<Json>, N>> Members(
    Json json, std::string_view what, const std::array<std::string_view, N>& keys) {
  simdjson::dom::object object;
  if (json.get(object)) return Invalid(what, " is not a JSON object");
  std::array<std::optional<Json>, N> members;
  if (const std::optional<std::string_view> stray = SortMembers(object, keys, members.data()))
    return Unsupported(what, " has the key ", Quote(*stray), ", which pdesc does not know");
  return members;
}

template <typename T>
absl::StatusOr<T> Need(const std::optional<Json>& member, std::string_view complaint) {
  T value;
  if (!member || member->get(value)) return Invalid(complaint);
  return value;
}

// Names are given once all is read, so that a made-up one can step over every real one.
class Lifter {
 public:
  Lifter(const Limits& limits, proto::ProgramDesc& out) : limits_(limits), out_(out) {}

  absl::Status Lift(Json root) {
    if (root["base_code"]["magic"].get_string().error() ||
        std::string_view(root["base_code"]["magic"]) != "pir") {
      return Invalid("the file is JSON, but not a Paddle program: base_code.magic is not \"pir\"");
    }
    ASSIGN_OR_RETURN(const auto file, Members<2>(root, "the file", {"base_code", "program"}));
    ASSIGN_OR_RETURN(const auto base,
                     Members<3>(*file[0], "base_code", {"magic", "trainable", "version"}));
    ASSIGN_OR_RETURN(const bool trainable,
                     Need<bool>(base[1], "base_code.trainable is not true or false"));
    ASSIGN_OR_RETURN(const int64_t version,
                     Need<int64_t>(base[2], "base_code.version is not an integer"));
    out_.mutable_pir()->set_trainable(trainable);
    out_.mutable_pir()->set_version(version);
    if (!file[1]) return Invalid("the file has no \"program\"");
    ASSIGN_OR_RETURN(const auto program, Members<1>(*file[1], "the program", {"regions"}));
    ASSIGN_OR_RETURN(const JsonArray regions,
                     Need<JsonArray>(program[0], "the program has no list of regions"));
    proto::OpDesc::Attr top;
    RETURN_IF_ERROR(LiftRegions(regions, kNoneBlockIndex, top));
    if (regions.size() != 1 || top.blocks_idx_size() != 1)
      return Invalid("the program must be one region of one block");
    GiveNames();
    return absl::OkStatus();
  }

 private:
  struct Value {
    proto::VarDesc* var;
    int block;
    const proto::OpDesc* producer;  // Null for a block's argument.
  };

  absl::Status LiftRegions(JsonArray regions, int parent, proto::OpDesc::Attr& out) {
    std::vector<int32_t> sizes;
    for (const Json json : regions) {
      ASSIGN_OR_RETURN(const auto region, Members<2>(json, "a region", {"#", "blocks"}));
      ASSIGN_OR_RETURN(const JsonArray blocks,
                       Need<JsonArray>(region[1], "a region has no list of blocks"));
      sizes.push_back(static_cast<int32_t>(blocks.size()));
      for (const Json block : blocks) {
        out.add_blocks_idx(out_.blocks_size());
        RETURN_IF_ERROR(LiftBlock(block, parent));
      }
    }
    out.set_name("regions");
    out.set_type(proto::BLOCKS);
    out.mutable_pir()->set_kind(PirSpelling::REGIONS);
    if (std::any_of(sizes.begin(), sizes.end(), [](int32_t size) { return size != 1; }))
      VectorToRepeated(sizes, out.mutable_pir()->mutable_region_sizes());
    return absl::OkStatus();
  }

  absl::Status LiftBlock(Json json, int parent) {
    proto::BlockDesc& block = *out_.add_blocks();
    block.set_idx(out_.blocks_size() - 1);
    block.set_parent_idx(parent);
    open_.push_back(true);
    ASSIGN_OR_RETURN(const auto members,
                     Members<4>(json, "a block", {"#", "args", "kwargs", "ops"}));
    if (members[1]) RETURN_IF_ERROR(LiftArguments(members[1], false, block));
    if (members[2]) RETURN_IF_ERROR(LiftArguments(members[2], true, block));
    ASSIGN_OR_RETURN(const JsonArray ops,
                     Need<JsonArray>(members[3], "a block has no list of ops"));
    if (block.idx() == 0) by_id_.reserve(ops.size());
    for (const Json op : ops) {
      absl::Status status = LiftOp(op, block, *block.add_ops());
      if (status.ok() && out_.GetArena()->SpaceAllocated() > limits_.max_memory_bytes)
        status = TooMuchMemory(limits_);
      if (status.ok()) continue;
      // Only the innermost op is named.
      if (std::exchange(placed_, true)) return status;
      const std::string& type = block.ops().rbegin()->type();
      return At(
          Cat("op ", block.ops_size() - 1, type.empty() ? "" : " (" + type.substr(0, 100) + ")",
              " of block ", block.idx()),
          status);
    }
    open_[block.idx()] = false;
    return absl::OkStatus();
  }

  absl::Status LiftArguments(const std::optional<Json>& list, bool keyword,
                             proto::BlockDesc& block) {
    ASSIGN_OR_RETURN(const JsonArray arguments,
                     Need<JsonArray>(list, "the arguments of a block are not a list"));
    for (const Json json : arguments) {
      ASSIGN_OR_RETURN(const auto members, Members<3>(json, "an argument", {"#", "TT", "key"}));
      ASSIGN_OR_RETURN(const int64_t id, Need<int64_t>(members[0], "an argument has no id"));
      proto::PirArgument& argument =
          keyword ? *block.add_pir_keyword_arguments() : *block.add_pir_arguments();
      if (members[2]) {
        ASSIGN_OR_RETURN(
            const std::string_view key,
            Need<std::string_view>(members[2], "the key of an argument is not a string"));
        argument.mutable_key()->assign(key);
      }
      // Paddle repeats the positional arguments under "kwargs".
      if (!keyword || !by_id_.contains(id)) RETURN_IF_ERROR(Define(id, members[1], block, nullptr));
      if (values_[by_id_[id]].block != block.idx())
        return Invalid("value ", id, " is defined twice");
      RETURN_IF_ERROR(Refer(id, argument.mutable_name()));
    }
    return absl::OkStatus();
  }

  absl::Status Define(int64_t id, const std::optional<Json>& type, proto::BlockDesc& block,
                      const proto::OpDesc* producer) {
    if (id == 0 || !by_id_.try_emplace(id, values_.size()).second)
      return Invalid("value ", id, id == 0 ? " is reserved" : " is defined twice");
    proto::VarDesc* var = block.add_vars();
    values_.push_back({var, block.idx(), producer});
    return type && LiftType(*type, *var->mutable_type()) ? absl::OkStatus()
                                                         : Invalid("value ", id, " has no type");
  }

  absl::Status Refer(int64_t id, std::string* name) {
    const auto found = by_id_.find(id);
    if (found == by_id_.end() || !open_[values_[found->second].block])
      return Invalid("it uses value ", id, ", which is not defined before it");
    references_.emplace_back(name, found->second);
    return absl::OkStatus();
  }

  absl::Status LiftResult(Json json, proto::BlockDesc& block, proto::OpDesc& op) {
    ASSIGN_OR_RETURN(const auto members, Members<2>(json, "a result", {"%", "TT"}));
    ASSIGN_OR_RETURN(const int64_t id, Need<int64_t>(members[0], "a result has no id"));
    RETURN_IF_ERROR(Define(id, members[1], block, &op));
    proto::OpDesc::Var& slot = *op.add_outputs();
    slot.set_parameter(std::to_string(op.outputs_size() - 1));
    references_.emplace_back(slot.add_arguments(), values_.size() - 1);
    return absl::OkStatus();
  }

  absl::Status LiftOperands(const std::optional<Json>& list, proto::OpDesc& op) {
    ASSIGN_OR_RETURN(const JsonArray operands,
                     Need<JsonArray>(list, "it has no list of operands, \"I\""));
    for (const Json json : operands) {
      ASSIGN_OR_RETURN(const auto members, Members<1>(json, "an operand", {"%"}));
      ASSIGN_OR_RETURN(const int64_t id, Need<int64_t>(members[0], "an operand has no id"));
      proto::OpDesc::Var& slot = *op.add_inputs();
      slot.set_parameter(std::to_string(op.inputs_size() - 1));
      if (id != 0) RETURN_IF_ERROR(Refer(id, slot.add_arguments()));
    }
    return absl::OkStatus();
  }

  static void NoteAbsent(PirSpelling::List list, proto::OpDesc& op) {
    op.set_pir_absent_lists(op.pir_absent_lists() | 1U << list);
  }

  static absl::Status LiftAttributes(const std::optional<Json>& member, PirSpelling::List list,
                                     proto::OpDesc& op) {
    if (!member) return NoteAbsent(list, op), absl::OkStatus();
    ASSIGN_OR_RETURN(const JsonArray attrs,
                     Need<JsonArray>(member, "its attributes are not a list"));
    op.mutable_attrs()->Reserve(op.attrs_size() + static_cast<int>(attrs.size()));
    for (const Json json : attrs) {
      ASSIGN_OR_RETURN(const auto members, Members<2>(json, "an attribute", {"AT", "N"}));
      ASSIGN_OR_RETURN(const std::string_view name,
                       Need<std::string_view>(members[1], "an attribute has no name"));
      proto::OpDesc::Attr& attr = *op.add_attrs();
      if (!members[0] || !LiftAttribute(*members[0], attr))
        return Invalid("attribute ", Quote(name), " has no value");
      attr.mutable_name()->assign(name);
      if (list != PirSpelling::A) attr.mutable_pir()->set_list(list);
    }
    return absl::OkStatus();
  }

  static absl::Status LiftFlags(JsonArray flags, const std::array<const char*, 3>& names,
                                PirSpelling::List list, proto::OpDesc& op) {
    for (size_t i = 0; i < names.size(); ++i) {
      int64_t flag = 0;
      if (flags.at(i).get(flag) || (flag != 0 && flag != 1))
        return Invalid(names[i], " is not 0 or 1");
      proto::OpDesc::Attr& attr = *op.add_attrs();
      attr.mutable_name()->assign(names[i]);
      attr.set_type(proto::BOOLEAN);
      attr.set_b(flag == 1);
      if (list != PirSpelling::A) attr.mutable_pir()->set_list(list);
    }
    return absl::OkStatus();
  }

  absl::Status LiftParameter(Json json, proto::BlockDesc& block, proto::OpDesc& op) {
    op.mutable_type()->assign(kPirParameter);
    op.mutable_attrs()->Reserve(kParameterFlags.size() + 1 + kParameterResultFlags.size());
    ASSIGN_OR_RETURN(const auto members, Members<6>(json, "it", {"#", "A", "DA", "O", "OA", "QA"}));
    const auto& [kind, head, distributed, result, result_flags, quantized] = members;
    JsonArray flags;
    std::string_view name;
    if (!head || head->get(flags) || flags.size() != 4 || flags.at(3).get(name))
      return Invalid("\"A\" is not three flags and a name");
    RETURN_IF_ERROR(LiftFlags(flags, kParameterFlags, PirSpelling::A, op));
    proto::OpDesc::Attr& attr = *op.add_attrs();
    attr.mutable_name()->assign(PirNameAttr(kPirParameter));
    attr.set_type(proto::STRING);
    attr.mutable_s()->assign(name);
    if (!result) return Invalid("it has no result, \"O\"");
    RETURN_IF_ERROR(LiftResult(*result, block, op));
    if (!result_flags) NoteAbsent(PirSpelling::OA, op);
    if (result_flags && (result_flags->get(flags) || flags.size() != 3))
      return Invalid("\"OA\" is not three flags");
    if (result_flags) RETURN_IF_ERROR(LiftFlags(flags, kParameterResultFlags, PirSpelling::OA, op));
    // One that is not persistable, such as the dropout state of an RNN, has no record.
    values_.back().var->set_persistable(!result_flags || static_cast<int64_t>(flags.at(0)) == 1);
    RETURN_IF_ERROR(LiftAttributes(distributed, PirSpelling::DA, op));
    return LiftAttributes(quantized, PirSpelling::QA, op);
  }

  absl::Status LiftOp(Json json, proto::BlockDesc& block, proto::OpDesc& op) {
    std::string_view name;
    if (json["#"].get(name)) return Invalid("it has no name, \"#\"");
    if (name == "p") return LiftParameter(json, block, op);
    op.set_type(LiftOpName(name));
    if (op.type() == kPirParameter) return Invalid("a parameter must have the short form, \"p\"");
    ASSIGN_OR_RETURN(const auto members,
                     Members<6>(json, "it", {"#", "A", "I", "O", "OA", "regions"}));
    const auto& [kind, attrs, operands, result_list, result_attrs, region_list] = members;
    RETURN_IF_ERROR(LiftAttributes(attrs, PirSpelling::A, op));
    RETURN_IF_ERROR(LiftAttributes(result_attrs, PirSpelling::OA, op));
    RETURN_IF_ERROR(LiftOperands(operands, op));
    ASSIGN_OR_RETURN(const JsonArray results,
                     Need<JsonArray>(result_list, "it has no list of results, \"O\""));
    for (const Json result : results) RETURN_IF_ERROR(LiftResult(result, block, op));
    if (!region_list) return absl::OkStatus();
    ASSIGN_OR_RETURN(const JsonArray regions,
                     Need<JsonArray>(region_list, "its regions are not a list"));
    return LiftRegions(regions, block.idx(), *op.add_attrs());
  }

  // A made-up name is the op's name and the number that Paddle gives the value: "conv2d_17".
  void GiveNames() {
    absl::flat_hash_set<std::string_view> taken = {kEmptyVarName};
    taken.reserve(values_.size());
    // Inputs and parameters choose before outputs, which may share an input's name.
    for (const bool outputs : {false, true}) {
      for (const Value& value : values_) {
        if (!value.producer || (value.producer->type() == kPirFetch) != outputs) continue;
        const std::string_view key = PirNameAttr(value.producer->type());
        if (key.empty()) continue;
        for (const auto& attr : value.producer->attrs()) {
          if (!attr.s().empty() && attr.name() == key && taken.insert(attr.s()).second)
            value.var->set_name(attr.s());
        }
      }
    }
    int64_t results = 0;
    int64_t arguments = 0;
    for (const Value& value : values_) {
      const int64_t number = value.producer ? ++results : ++arguments;
      if (value.var->has_name()) continue;
      std::string_view stem = value.producer ? std::string_view(value.producer->type()) : "";
      stem = stem.substr(stem.find('.') + 1, 40);
      if (stem.ends_with('_')) stem.remove_suffix(1);
      std::string name = value.producer ? Cat(stem, "_", number) : Cat("arg", number);
      while (taken.contains(name)) name += '_';
      value.var->set_name(std::move(name));
    }
    for (const auto& [name, index] : references_) *name = values_[index].var->name();
  }

  const Limits& limits_;
  proto::ProgramDesc& out_;
  std::vector<Value> values_;
  absl::flat_hash_map<int64_t, size_t> by_id_;
  std::vector<std::pair<std::string*, size_t>> references_;
  std::vector<bool> open_;  // By block: whether its values can still be used.
  bool placed_ = false;
};

}  // namespace

absl::Status ParsePir(std::string_view text, const Limits& limits, proto::ProgramDesc& out) {
  // Each object may become a message. One op can hold them all, so this cannot wait for the lift.
  constexpr uint64_t kObjectCost = sizeof(proto::OpDesc::Attr);
  if (text.size() * kObjectCost > limits.max_memory_bytes &&
      static_cast<uint64_t>(std::count(text.begin(), text.end(), '{')) * kObjectCost >
          limits.max_memory_bytes) {
    return TooMuchMemory(limits);
  }
  const size_t max_depth = std::min(limits.max_json_depth, Limits::kJsonDepthCeiling);
  simdjson::dom::parser parser;
  ASSIGN_OR_RETURN(const Json root, ParseJson(text, max_depth, parser));
  return Lifter(limits, out).Lift(root);
}

}  // namespace pdesc
