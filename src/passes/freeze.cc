#include "analysis/shapes.h"
#include "analysis/sound.h"
#include "model/model_access.h"
#include "ops/fold.h"
#include "passes/batch/batch.h"
#include "passes/batch/samples.h"
#include "passes/for_inference.h"
#include "passes/inputs.h"
#include "passes/reporting.h"
#include "passes/side_files/updating.h"
#include "pdesc/passes/surgery.h"
#include "tensor/array.h"

namespace pdesc {
namespace {

struct Frozen {
  Input input;
  Array array;
  bool is_one_sample;  // Of an input whose batch is open.
};

// A flat list, or one sample without its batch axis, takes the input's shape.
std::optional<Ints> ShapeFor(Ints given, const Ints& declared) {
  const int64_t count = ElementCount(given).value_or(0);
  if (declared.empty()) return count == 1 ? std::optional(declared) : std::nullopt;
  if (given.size() + 1 == declared.size() && given.size() > 1) given.insert(given.begin(), 1);
  if (given.size() <= 1) {
    given = declared;
    given[0] = 1;
    const auto open = std::ranges::find(given, -1);
    int64_t& free = open == given.end() ? given[0] : *open;
    free = 1;
    free = std::max<int64_t>(count / std::max<int64_t>(ElementCount(given).value_or(1), 1), 1);
    if (!ElementCount(given) || (count != 1 && ElementCount(given) != count)) return std::nullopt;
  }
  if (given[0] == 1 && declared[0] > 0) given[0] = declared[0];
  return Shape(given).IsCompatibleWith(Shape(declared)) ? std::optional(given) : std::nullopt;
}

// Only a fraction may be rounded, and only to another.
bool AreKept(const Elements& given, const Array& cast) {
  const Elements stored(cast);
  for (int64_t i = 0; i < cast.size(); ++i) {
    const bool may_round = given[i].is_real() && stored[i].is_real();
    if (may_round ? std::isfinite(given[i].real()) != std::isfinite(stored[i].real())
                  : !given[i].exact() || given[i].exact() != stored[i].exact())
      return false;
  }
  return true;
}

absl::StatusOr<Array> FittedTo(const Weight& given, const VarDesc& var) {
  const DataType type = var.GetDataType();
  if (given.kind() != proto::VarType::LOD_TENSOR || !IsReal(given.type()) || !IsReal(type))
    return Invalid("only real numbers can be frozen");
  Array array = {given.type(), given.shape().dims(), given.data()};
  const std::optional<Ints> dims = ShapeFor(array.dims, var.GetShape());
  if (!dims)
    return Invalid("it has the shape ", Shape(var.Dims()).ToString(), ", which values of shape ",
                   given.shape().ToString(), " do not fit");
  if (array.type != type) {
    const Elements elements(array);
    const std::optional<Array> cast =
        Array::Of(type, array.dims, [&](int64_t i) { return elements[i]; });
    if (!cast || !AreKept(elements, *cast))
      return Invalid("it is of ", DataTypeName(type), ", which cannot hold those values");
    array = *cast;
  }
  const int64_t count = ElementCount(*dims).value_or(0);
  if (array.size() == count) return array.Reshaped(*dims);
  if (count > kMostElements << 20) return Invalid("it is too large to be filled from fewer values");
  return array.Reshaped({1, array.size()})
      .BroadcastTo({count / array.size(), array.size()})
      .Reshaped(*dims);
}

// As many of them as the batch of `other` has.
const ops::Operand* ForEachSample(const ops::Operand* one, const ops::Operand* other,
                                  ops::Emit& emit) {
  return RepeatedAlong(one, 0, emit.SizeOf(other, 0, proto::VarType::INT32), emit);
}

const ops::Operand* AsConstant(const Frozen& frozen, Editor& editor,
                               std::optional<Weights>& weights) {
  const Array& array = frozen.array;
  if (const std::optional<Numbers> few = ops::FewElements(array);
      few && !few->empty() && ops::CanBeAssigned(array.type))
    return editor.Constant(array.type, array.dims, *few);
  if (!weights)
    ops::Refuse(Quote(frozen.input.name), " would be a weight, and the others are not there");
  const ops::Operand* weight =
      editor.AddWeight(frozen.input.name, Fact::Of(array.type, array.dims));
  const absl::StatusOr<Weight> record = Weight::Dense(array.type, Shape(array.dims), array.data);
  if (!record.ok()) throw Unreadable{record.status()};
  weights->emplace(weight->var->Name(), *record);
  return weight;
}

// Paddle 3 folds such an op as it loads, and fails on a result that the kernel leaves empty.
bool FailsOnConstants(const ops::OpDef& def) {
  constexpr auto kNames = std::to_array<std::string_view>(
      {"batch_norm", "sync_batch_norm", "hierarchical_sigmoid", "quantize_linear",
       "dequantize_linear", "norm", "unique_consecutive"});
  return std::ranges::count(kNames, def.name) > 0;
}

void WarnOfConstantOps(const ProgramDesc& program, Report* report) {
  const Graph graph(program);
  absl::flat_hash_set<const Node*> varying;
  for (const Node* node : graph.nodes()) {
    const auto varies = [&](const Use& use) {
      return use.value && !use.value->is_weight() &&
             (!use.value->producer || varying.contains(use.value->producer));
    };
    if (node->role == Role::kInput || std::ranges::any_of(node->operands, varies)) {
      varying.insert(node);
    } else if (node->def && FailsOnConstants(*node->def)) {
      return Warn(report,
                  Cat(Quote(node->op->Type()),
                      " is left with only constants, and Paddle 3's predictor fails on that"));
    }
  }
}

}  // namespace

absl::StatusOr<Model> Freeze(const Model& model, const Weights& values, Report* report) try {
  Graph graph(model.program());
  RETURN_IF_ERROR(RequireForInference(graph, "no input can be frozen"));
  if (values.empty()) return Invalid("name an input to freeze");
  std::vector<Input> left = InputsOf(graph);
  std::vector<Frozen> all;
  absl::flat_hash_map<const VarDesc*, Ints> shapes;
  for (const auto& [name, given] : values) {
    ASSIGN_OR_RETURN(const Input input, FindInput(left, name));
    const VarDesc& var = *input.value->var;
    if (var.GetLoDLevel() > 0)
      return Refused("input ", Quote(name), " has LoD, which a constant cannot");
    ASSIGN_OR_RETURN(const Array array, At(Cat("input ", Quote(name)), FittedTo(given, var)));
    all.push_back({input, array, !array.dims.empty() && array.dims[0] == 1 && var.Dims()[0] < 0});
    shapes[&var] = array.dims;
  }
  std::erase_if(left, [&](const Input& input) { return values.contains(input.name); });
  const Input* batched = LeadingInput(left);
  const bool has_rows = batched && batched->value->var->Dims()[0] != 1 &&
                        std::ranges::any_of(all, &Frozen::is_one_sample);
  const OneRow row = has_rows ? MeaningOfOneRow(model.program(), shapes) : OneRow::kServesAll;
  InferShapes(graph, {}, shapes);

  Report steps;
  Editor editor(graph);
  std::optional<Weights> weights;
  if (model.weights().ok()) weights = *model.weights();
  StartWith(editor, graph, left, [&] {
    for (const Frozen& frozen : all) {
      const Value& input = *frozen.input.value;
      const ops::Operand* value = AsConstant(frozen, editor, weights);
      const bool is_repeated = frozen.is_one_sample && row != OneRow::kServesAll;
      if (is_repeated) value = ForEachSample(value, batched->value, editor);
      if (is_repeated && row == OneRow::kUnknown)
        Warn(&steps, Cat(Quote(frozen.input.name),
                         " is repeated for each sample, which is right only if its first axis is "
                         "the batch"));
      editor.Assign(value, editor.Declare(editor.block(), input.var->Name(), value->fact));
      Changed(&steps, Cat("froze ", Quote(frozen.input.name), " as ",
                          DataTypeName(frozen.array.type), " ", Shape(frozen.array.dims).ToString(),
                          frozen.is_one_sample && batched ? ", for each sample" : ""));
      if (batched && !frozen.is_one_sample && !input.var->Dims().empty() &&
          input.var->Dims()[0] < 0 && batched->value->var->Dims()[0] < 0)
        Warn(&steps, Cat(Quote(frozen.input.name), " has ", frozen.array.dims[0],
                         " rows, so if they are samples, the batch must be of that size"));
    }
  });
  Graph edited(editor.program());
  RETURN_IF_ERROR(InferShapes(edited).mismatch);
  ASSIGN_OR_RETURN(
      const Model constant,
      ModelAccess::Derive(model, std::move(editor.program()),
                          weights ? absl::StatusOr<Weights>(*weights) : model.weights()));
  ASSIGN_OR_RETURN(const Model simple, Simplify(constant, &steps));
  WarnOfConstantOps(simple.program(), &steps);
  AddTo(report, std::move(steps));
  return WithSideFilesUpdated(model, simple, {}, report);
} catch (const Unreadable& failure) {
  return failure.status;
} catch (const ops::Decline& decline) {
  return Refused("the input cannot be frozen: ", decline.why);
}

}  // namespace pdesc
