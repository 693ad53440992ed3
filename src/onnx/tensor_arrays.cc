#include "onnx/tensor_arrays.h"

#include "graph/dialect.h"
#include "graph/spelling.h"

namespace pdesc::onnx {
namespace {

using ops::Operand;
using proto::VarType;

// By its legacy slot, or by its position in PIR.
const Value* FindIn(absl::Span<const Use> uses, std::string_view slot, std::string_view position) {
  for (const Use& use : uses) {
    if (use.value && (use.slot == slot || use.slot == position)) return use.value;
  }
  return nullptr;
}

const Value* ArrayReadBy(const Node& node) {
  return FindIn(node.operands, node.def ? "Input" : "X", "0");
}

enum class Job { kNone, kCreate, kWrite, kRead, kLength, kJoin };

Job JobOf(const Node& node) {
  if (node.def) {
    const Value* array = node.def->name == "slice" ? ArrayReadBy(node) : nullptr;
    const Value* result = FindIn(node.results, "Out", "0");
    return array && IsArray(*array) && result && !IsArray(*result) ? Job::kRead : Job::kNone;
  }
  constexpr auto kJobs =
      std::to_array<std::pair<std::string_view, Job>>({{"create_array", Job::kCreate},
                                                       {"array_write_", Job::kWrite},
                                                       {"write_to_array", Job::kWrite},
                                                       {"array_read", Job::kRead},
                                                       {"read_from_array", Job::kRead},
                                                       {"slice_array_dense", Job::kRead},
                                                       {"array_length", Job::kLength},
                                                       {"lod_array_length", Job::kLength},
                                                       {"array_to_tensor", Job::kJoin},
                                                       {"tensor_array_to_tensor", Job::kJoin}});
  for (const auto& [type, job] : kJobs) {
    if (ShortType(*node.op) == type) return job;
  }
  return Job::kNone;
}

int64_t IntegerIn(const Node& node, std::string_view attribute) {
  const proto::OpDesc::Attr* attr = node.op->FindAttr(attribute);
  const Numbers numbers = (attr ? NumbersOf(*attr) : std::nullopt).value_or(Numbers());
  return numbers.empty() ? 0 : numbers[0].exact().value_or(0);
}

const Operand* LengthOf(const Operand* array, Builder& o) {
  return o.Shaped(o.OnSequence("SequenceLength", {array}, VarType::INT64, false), {});
}

// It replaces the element that is there, or else appends.
const Operand* Written(const Operand* array, const Operand* x, const Operand* index, Builder& o) {
  const DataType type = array->fact.type;
  if (x->fact.type != type && !(IsIntegral(type) && IsIntegral(x->fact.type)))
    ops::Refuse("its array is declared with another type");
  x = o.Cast(x, type);
  if (o.TensorOf(index) == o.TensorOf(LengthOf(array, o)))
    return o.OnSequence("SequenceInsert", {array, x}, type, true);
  const Operand* others = o.If(o.Node("Less", {index, LengthOf(array, o)}), [&](bool is_there) {
    return ops::Operands{is_there ? o.OnSequence("SequenceErase", {array, index}, type, true)
                                  : array};
  })[0];
  return o.OnSequence("SequenceInsert", {others, x, index}, type, true);
}

}  // namespace

const Operand* EmptySequence(DataType type, Builder& o) {
  return o.OnSequence("SequenceEmpty", {}, type, true, {{"dtype", ElementType(type)}});
}

bool IsArray(const Value& value) { return value.declared->type() == VarType::LOD_TENSOR_ARRAY; }

TensorArrays::TensorArrays(const Graph& graph) {
  const auto join = [&](const Value* a, const Value* b) {
    if (!b || !IsArray(*b)) return;
    const Value* root = Root(b);
    if (const Value* other = Root(a); other != root) parents_[other] = root;
  };
  for (const Value& value : graph.values()) {
    if (!IsArray(value)) continue;
    for (const Value* source : value.sources) join(&value, source);
    if (!value.producer || !value.producer->regions.empty()) continue;
    for (const Use& use : value.producer->operands) join(&value, use.value);
  }
  for (const Node* node : parents_.empty() ? absl::Span<Node* const>() : graph.nodes()) {
    const Value* array = FindIn(node->results, "Out", "0");
    if (array && JobOf(*node) == Job::kWrite)
      first_written_.try_emplace(Root(array), FindIn(node->operands, "X", "1"));
  }
}

const Value* TensorArrays::Root(const Value* array) {
  const Value* root = array;
  while (parents_.contains(root)) root = parents_.at(root);
  while (array != root) array = std::exchange(parents_.at(array), root);
  return root;
}

bool TensorArrays::InferRead(const Node& node) {
  const Job job = parents_.empty() ? Job::kNone : JobOf(node);
  if (job != Job::kRead && job != Job::kJoin) return false;
  const Value* written = first_written_[Root(ArrayReadBy(node))];
  for (const Use& use : node.results) {
    if (!use.value) continue;
    use.value->fact = {};
    if (!written || !written->fact.dims || use.value != FindIn(node.results, "Out", "0")) continue;
    Dims& dims = use.value->fact.dims.emplace();
    while (dims.size() < written->fact.dims->size() + (IntegerIn(node, "use_stack") != 0))
      dims.push_back(Dim::SizeOf(use.value, dims.size()));
  }
  return true;
}

bool TensorArrays::Translate(const Node& node,
                             absl::FunctionRef<const Operand*(const Value*)> ready, Builder& o) {
  const Job job = JobOf(node);
  if (job == Job::kNone) return false;
  const Value* result = FindIn(node.results, "Out", "0");
  const auto given = [&](const Value* value) {
    if (!value || !result) ops::Refuse("it lacks an operand or its result");
    return value;
  };
  const auto as_index = [&](const Operand* x) { return o.WithRank(o.Cast(x, VarType::INT64), 0); };
  const Operand* value = nullptr;
  if (job == Job::kCreate) {
    value = EmptySequence(given(result)->fact.type, o);
  } else if (job == Job::kWrite) {
    const Value* x = given(FindIn(node.operands, "X", "1"));
    const Value* first = given(first_written_[Root(result)]);
    if (!x->fact.dims || !first->fact.dims || x->fact.dims->size() != first->fact.dims->size())
      ops::Refuse("the elements of its array may differ in rank");
    // A legacy op does not name the array that it adds to.
    const Value* named = FindIn(node.operands, "array", "0");
    const Value* array = given(named || result->sources.empty() ? named : result->sources[0]);
    value =
        Written(ready(array), ready(x), as_index(ready(given(FindIn(node.operands, "I", "2")))), o);
  } else if (const Operand* array = ready(given(ArrayReadBy(node))); job == Job::kLength) {
    value = o.WithRank(LengthOf(array, o), result->fact.dims.value_or(Dims{1}).size());
  } else if (job == Job::kJoin) {
    value = o.OnSequence(
        "ConcatFromSequence", {array}, array->fact.type, false,
        {{"axis", IntegerIn(node, "axis")}, {"new_axis", IntegerIn(node, "use_stack")}});
  } else {
    const ops::Arg index =
        node.def ? CallOf(node)["starts"] : ops::Arg(given(FindIn(node.operands, "I", "1")));
    for (const Operand* tensor : index.tensors) ready(static_cast<const Value*>(tensor));
    value =
        o.OnSequence("SequenceAt", {array, as_index(o.ItemOf(index, 0))}, array->fact.type, false);
  }
  return o.Give(result, value), true;
}

}  // namespace pdesc::onnx
