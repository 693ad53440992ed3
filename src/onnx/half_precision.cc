#include "onnx/half_precision.h"

#include <ranges>

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>

#include "tensor/half.h"

namespace pdesc::onnx {
namespace {

using proto::VarType;
using OperationSet = absl::flat_hash_set<const Operation*>;

// A smaller table is not worth a cast.
constexpr int64_t kLeastTableSize = 1024;
constexpr int64_t kMostWeightsOfNarrowLayer = 1 << 15;

bool IsOneOf(const Operation& operation, std::initializer_list<std::string_view> types) {
  return std::ranges::count(types, operation.type) > 0;
}

bool IsFloat(const Tensor* x) { return x && x->fact.type == VarType::FP32 && !x->is_sequence; }

// The scales of a Resize are always float32.
absl::Span<Tensor*> DataOf(Operation& operation) {
  return absl::MakeSpan(operation.inputs)
      .first(operation.type == "Resize" ? 1 : operation.inputs.size());
}

// Where the time and the weights are.
bool IsHeavy(const Operation& operation) {
  if (operation.type == "Gather")
    return operation.inputs[0]->array && operation.inputs[0]->array->size() >= kLeastTableSize;
  return IsOneOf(operation, {"Conv", "ConvTranspose", "MatMul", "Gemm", "LSTM", "GRU", "RNN"});
}

bool IsActivation(const Operation& operation) {
  return IsOneOf(operation, {"Relu", "LeakyRelu", "PRelu", "Elu", "Sigmoid", "HardSigmoid",
                             "HardSwish", "Tanh", "Erf", "Gelu"});
}

// It loses no more in float16 than its operands have.
bool IsHarmless(const Operation& operation) {
  if (operation.type == "Div") return operation.inputs[1]->array != nullptr;
  return IsActivation(operation) ||
         IsOneOf(operation, {"Add",           "Sub",         "Mul",
                             "Clip",          "Max",         "Min",
                             "MaxPool",       "AveragePool", "GlobalAveragePool",
                             "GlobalMaxPool", "Resize",      "Pad",
                             "Concat",        "Split",       "Slice",
                             "Gather",        "Reshape",     "Flatten",
                             "Squeeze",       "Unsqueeze",   "Transpose",
                             "DepthToSpace",  "Expand",      "Tile",
                             "Identity"});
}

// Whether that input says where to read, so that a small error in it makes a large one.
bool TakesPlaces(const Operation& operation, size_t input) {
  if (IsOneOf(operation, {"GridSample", "RoiAlign", "Resize"})) return input > 0;
  if (operation.type == "Cast") return IsIntegral(operation.outputs[0]->fact.type);
  return IsOneOf(operation, {"Floor", "Ceil", "Round", "Sin", "Cos", "Range"});
}

void ListInOrder(const Body& body, std::vector<Operation*>& all) {
  for (Operation* operation : body.operations) {
    for (const Body* inner : operation->bodies) ListInOrder(*inner, all);
    all.push_back(operation);
  }
}

class Halver {
 public:
  explicit Halver(Model& model) : model_(model) { ListInOrder(model.root, all_); }

  Halving Run() && {
    FindPlaces();
    KeepStem();
    KeepBatchTransposes();
    Choose();
    Convert(model_.root);
    result_.halved = chosen_.size();
    return std::move(result_);
  }

 private:
  // What they are worked out from, back to the network's own features.
  void FindPlaces() {
    for (const Operation* operation : all_ | std::views::reverse) {
      const bool passes_on = exact_.contains(operation) && !IsActivation(*operation) &&
                             (IsHarmless(*operation) || operation->type == "MatMul");
      for (size_t i = 0; i < operation->inputs.size(); ++i) {
        const Tensor* input = operation->inputs[i];
        if (IsFloat(input) && input->producer && (passes_on || TakesPlaces(*operation, i)))
          exact_.insert(input->producer);
      }
    }
  }

  // The first layers, while they are narrow: all that follows magnifies their errors.
  void KeepStem() {
    const auto weights_of = [](const Operation* operation) {
      int64_t count = 0;
      for (const Tensor* x : operation->inputs)
        count += IsFloat(x) && x->array ? x->array->size() : 0;
      return IsHeavy(*operation) ? count : 0;
    };
    double share = 0;
    for (const Operation* operation : all_)
      share += kShareLeftWhole * static_cast<double>(weights_of(operation));
    for (const Operation* operation : all_) {
      const int64_t count = weights_of(operation);
      share -= static_cast<double>(count);
      if (count > kMostWeightsOfNarrowLayer || share < 0) break;
      if (count > 0) exact_.insert(operation);
    }
  }

  // ONNX Runtime 1.32 crashes as it fuses one of float16 into a product.
  void KeepBatchTransposes() {
    for (const Operation* operation : all_) {
      for (const Tensor* x : operation->type == "MatMul" ? operation->inputs : Tensors()) {
        const Operation* transpose = x->MadeBy("Transpose");
        if (transpose && std::get<Ints>(*transpose->Find("perm")).at(0) != 0)
          exact_.insert(transpose);
      }
    }
  }

  bool CanBeHalved(Operation& operation) {
    if (exact_.contains(&operation) || !IsFloat(operation.outputs[0])) return false;
    bool fits = true;
    for (const Tensor* input : DataOf(operation)) {
      if (!IsFloat(input)) continue;
      // A runtime computes that in integers.
      fits &=
          !input->MadeBy("DequantizeLinear") && (input->producer || !input->array || Fits(*input));
    }
    return fits;
  }

  bool Fits(const Tensor& constant) {
    const auto [entry, is_new] = fitting_.try_emplace(&constant);
    if (!is_new) return entry->second;
    const std::string why = WhyNotHalf(LargestIn(*constant.array));
    if (!why.empty()) result_.unfit.emplace_back(constant.name, why);
    return entry->second = why.empty();
  }

  // The heavy ones, and those that lie on a harmless way from one of them to another.
  void Choose() {
    OperationSet reached;
    for (Operation* operation : all_) {
      const auto is_reached = [&](const Tensor* x) {
        return IsFloat(x) && reached.contains(x->producer);
      };
      const bool follows =
          IsHarmless(*operation) && std::ranges::any_of(DataOf(*operation), is_reached);
      if ((IsHeavy(*operation) || follows) && !exact_.contains(operation))
        reached.insert(operation);
    }
    OperationSet wanted;
    for (Operation* operation : all_ | std::views::reverse) {
      if (!reached.contains(operation) || !(IsHeavy(*operation) || wanted.contains(operation)) ||
          !CanBeHalved(*operation))
        continue;
      chosen_.insert(operation);
      for (const Tensor* input : DataOf(*operation)) {
        if (IsFloat(input)) wanted.insert(input->producer);
      }
    }
  }

  Tensor* NewHalf(const Tensor& full) {
    Tensor* half = model_.NewTensor({VarType::FP16, full.fact.dims});
    half->name = full.name.empty() || full.array ? full.name : full.name + "_half";
    return half;
  }

  void AppendCast(Body& body, Tensor* from, Tensor* to) {
    model_.Append(body, "Cast", {from}, {to}).attributes = {{"to", ElementType(to->fact.type)}};
  }

  // Each tensor stays, as a cast of its half. Tidying drops those that nothing reads.
  void Convert(Body& body) {
    absl::flat_hash_map<const Tensor*, Tensor*> casts;
    for (Operation* operation : std::exchange(body.operations, {})) {
      for (Body* inner : operation->bodies) Convert(*inner);
      const bool is_chosen = chosen_.contains(operation);
      for (Tensor*& input : is_chosen ? DataOf(*operation) : absl::Span<Tensor*>()) {
        if (!IsFloat(input)) continue;
        const bool is_stored = input->array && !input->producer;
        Tensor*& half = (is_stored || halves_.contains(input) ? halves_ : casts)[input];
        if (!half) {
          half = NewHalf(*input);
          is_stored ? void(half->array = std::make_shared<Array>(Halved(*input->array)))
                    : AppendCast(body, input, half);
        }
        input = half;
      }
      body.operations.push_back(operation);
      for (Tensor*& output :
           is_chosen ? absl::MakeSpan(operation->outputs) : absl::Span<Tensor*>()) {
        if (!IsFloat(output)) continue;
        Tensor* full = output;
        output = halves_[full] = NewHalf(*full);
        output->producer = operation;
        AppendCast(body, output, full);
      }
    }
  }

  Model& model_;
  std::vector<Operation*> all_;
  OperationSet exact_;
  OperationSet chosen_;
  absl::flat_hash_map<const Tensor*, bool> fitting_;
  absl::flat_hash_map<const Tensor*, Tensor*> halves_;
  Halving result_;
};

}  // namespace

Halving ComputeInHalf(Model& model) {
  Halving result = Halver(model).Run();
  DropUnneeded(model);
  return result;
}

}  // namespace pdesc::onnx
