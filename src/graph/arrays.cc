#include "graph/arrays.h"

#include "graph/dialect.h"
#include "graph/spelling.h"

namespace pdesc {
namespace {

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

using Job = ArrayUse::Job;

Job JobOf(const Node& node) {
  if (node.def) {
    const bool is_strided = node.def->name == "strided_slice";
    const Value* array = is_strided || node.def->name == "slice" ? ArrayReadBy(node) : nullptr;
    const Value* result = FindIn(node.results, "Out", "0");
    if (!array || !IsArray(*array) || !result) return Job::kNone;
    if (is_strided) return IsArray(*result) ? Job::kStride : Job::kNone;
    return IsArray(*result) ? Job::kSlice : Job::kRead;
  }
  constexpr auto kJobs =
      std::to_array<std::pair<std::string_view, Job>>({{"create_array", Job::kCreate},
                                                       {"array_write_", Job::kWrite},
                                                       {"write_to_array", Job::kWrite},
                                                       {"array_read", Job::kRead},
                                                       {"read_from_array", Job::kRead},
                                                       {"slice_array_dense", Job::kRead},
                                                       {"slice_array", Job::kSlice},
                                                       {"array_pop", Job::kPop},
                                                       {"assign_array", Job::kCopy},
                                                       {"array_length", Job::kLength},
                                                       {"lod_array_length", Job::kLength},
                                                       {"array_to_tensor", Job::kJoin},
                                                       {"tensor_array_to_tensor", Job::kJoin}});
  for (const auto& [type, job] : kJobs) {
    if (ShortType(*node.op) == type) return job;
  }
  return Job::kNone;
}

// A pop gives the array first, and then the element.
const Value* ResultOfJob(const Node& node, Job job) {
  return FindIn(node.results, "Out", job == Job::kPop ? "1" : "0");
}

int64_t IntegerIn(const Node& node, std::string_view attribute) {
  const proto::OpDesc::Attr* attr = node.op->FindAttr(attribute);
  const Numbers numbers = (attr ? NumbersOf(*attr) : std::nullopt).value_or(Numbers());
  return numbers.empty() ? 0 : numbers[0].exact().value_or(0);
}

}  // namespace

ArrayUse ArrayUse::Of(const Node& node) {
  ArrayUse use = {JobOf(node)};
  if (use.job == kNone) return use;
  const auto given = [](const Value* value) {
    if (!value) ops::Refuse("it lacks an operand or its result");
    return value;
  };
  use.result = given(ResultOfJob(node, use.job));
  use.may_count_from_the_end =
      node.def || use.job == kPop || ShortType(*node.op).starts_with("slice");
  use.axis = IntegerIn(node, "axis");
  use.stacks = IntegerIn(node, "use_stack") != 0;
  if (use.job == kWrite) {
    // A legacy op does not name the array that it adds to.
    const Value* named = FindIn(node.operands, "array", "0");
    use.array = given(named || use.result->sources.empty() ? named : use.result->sources[0]);
    use.element = given(FindIn(node.operands, "X", "1"));
    use.index = given(FindIn(node.operands, "I", "2"));
  } else if (use.job != kCreate) {
    use.array = given(ArrayReadBy(node));
  }
  const auto bound = [&](std::string_view name, std::string_view position) {
    return node.def ? CallOf(node)[name] : ops::Arg(given(FindIn(node.operands, "I", position)));
  };
  if (use.job == kRead || use.job == kSlice) use.index = bound("starts", "1");
  if (use.job == kSlice) use.end = bound("ends", "2");
  if (use.job == kPop) {
    if (!use.result->is_read) ops::Refuse("its element is not read, so Paddle may skip it");
    use.rest = given(FindIn(node.results, "Out", "0"));
    use.index = IntegerIn(node, "index");
  }
  return use;
}

const ops::Operand* IndexIn(const ArrayUse& use, absl::FunctionRef<const ops::Operand*()> length,
                            ops::Emit& emit) {
  ops::Require(use.index.is_run_time() || !use.index.numbers.empty(), "it has no index");
  const ops::Operand* index =
      use.index.is_run_time() ? emit.Reshape(emit.Cast(use.index.tensors[0], VarType::INT64), {1})
                              : emit.Filled(use.index.numbers[0], VarType::INT64);
  if (!use.may_count_from_the_end || ops::ElementsOf(index)[0].whole().IsAtLeast(0)) return index;
  return emit.Binary("elementwise_mod", index, length());
}

bool UsesAnArray(const Node& node) { return JobOf(node) != Job::kNone; }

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
  for (const Value& value : graph.values()) {
    const Node* maker = parents_.empty() || !IsArray(value) ? nullptr : value.producer;
    if (!maker || !maker->regions.empty()) continue;
    Writes& writes = writes_[Root(&value)];
    if (JobOf(*maker) == Job::kWrite) writes.nodes.push_back(maker);
    writes.are_all &=
        JobOf(*maker) != Job::kNone || maker->HasType("assign") || maker->HasType("select_input");
  }
}

const Value* TensorArrays::FirstWritten(const Value* array) {
  const std::vector<const Node*>& nodes = writes_[Root(array)].nodes;
  return nodes.empty() ? nullptr : FindIn(nodes[0]->operands, "X", "1");
}

Ints TensorArrays::CommonSizes(const Value* array, const Node& reader, size_t rank) {
  Writes& writes = writes_[Root(array)];
  if (!writes.are_all || reader.region->owner || writes.nodes.back()->order > reader.order)
    return Ints(rank, -1);
  if (writes.sizes) return *writes.sizes;
  Ints sizes = Declared(*FirstWritten(array)->fact.dims);
  for (const Node* write : writes.nodes) {
    const Value* element = FindIn(write->operands, "X", "1");
    const bool is_sure = element && element->fact.dims && !element->fact.is_guess;
    const Ints own = is_sure ? Declared(*element->fact.dims) : Ints();
    for (size_t i = 0; i < rank; ++i)
      sizes[i] = own.size() == rank && own[i] == sizes[i] ? own[i] : -1;
  }
  return writes.sizes.emplace(sizes);
}

const Value* TensorArrays::Root(const Value* array) {
  const Value* root = array;
  while (parents_.contains(root)) root = parents_.at(root);
  while (array != root) array = std::exchange(parents_.at(array), root);
  return root;
}

bool TensorArrays::InferRead(const Node& node) {
  const Job job = parents_.empty() ? Job::kNone : JobOf(node);
  if (job != Job::kRead && job != Job::kJoin && job != Job::kPop) return false;
  const Value* written = FirstWritten(ArrayReadBy(node));
  for (const Use& use : node.results) {
    if (!use.value) continue;
    use.value->fact = {};
    if (!written || !written->fact.dims || use.value != ResultOfJob(node, job)) continue;
    Ints sizes = CommonSizes(ArrayReadBy(node), node, written->fact.dims->size());
    if (job == Job::kJoin) {
      const bool stacks = IntegerIn(node, "use_stack") != 0;
      const int64_t rank = std::ssize(sizes) + stacks;
      const int64_t axis = IntegerIn(node, "axis");
      if (axis < -rank || axis >= rank) continue;
      const auto place = sizes.begin() + (axis + rank) % rank;
      *(stacks ? sizes.insert(place, 0) : place) = -1;
    }
    Dims& dims = use.value->fact.dims.emplace();
    for (const int64_t size : sizes)
      dims.push_back(size < 0 ? Dim::SizeOf(use.value, dims.size()) : size);
  }
  return true;
}

void TensorArrays::CorrectTypes(Graph& graph) {
  for (Value& value : graph.values()) {
    const Value* element = parents_.empty() || !IsArray(value) ? nullptr : FirstWritten(&value);
    if (element && !AreAlike(value.fact.type, element->fact.type))
      value.fact.type = element->fact.type;
  }
}

void TensorArrays::RequireOneRank(const ArrayUse& write) {
  const Value* first = FirstWritten(write.result);
  const std::optional<Dims>& dims = write.element->fact.dims;
  if (!first || !dims || !first->fact.dims || dims->size() != first->fact.dims->size())
    ops::Refuse("the elements of its array may differ in rank");
}

}  // namespace pdesc
