#include "pdesc/io/checkpoint.h"

#include <cstring>

#include "io/blobs.h"
#include "io/checkpoint/arrays.h"
#include "io/checkpoint/info.h"
#include "io/wrong_kind.h"
#include "pdesc/desc/attribute.h"
#include "pdesc/io/safetensors.h"

namespace pdesc {
namespace {

constexpr std::string_view kNameTable = "StructuredToParameterName@@";
constexpr std::string_view kCutTensors = "UnpackBigParamInfor@@";
constexpr int kDeepestNest = 64;
constexpr uint64_t kBytesOfAnEntry = 512;

template <typename T>
T FirstElement(const std::string& bytes) {
  T value;
  std::memcpy(&value, bytes.data(), sizeof(T));
  return value;
}

// A learning rate or a metric is often one of NumPy's numbers.
absl::StatusOr<std::string> ScalarText(const PickleValue& call) {
  const absl::StatusOr<Weight> scalar = ArrayIn(call);
  if (absl::IsUnimplemented(scalar.status())) return "a NumPy scalar";
  RETURN_IF_ERROR(scalar.status());
  ASSIGN_OR_RETURN(const std::string bytes, scalar->data().ReadAll());
  switch (scalar->type()) {
    case proto::VarType::FP32:
      return ToString(Attribute(FirstElement<float>(bytes)));
    case proto::VarType::FP64:
      return ToString(Attribute(FirstElement<double>(bytes)));
    case proto::VarType::INT32:
      return Cat(FirstElement<int32_t>(bytes));
    case proto::VarType::INT64:
      return Cat(FirstElement<int64_t>(bytes));
    default:
      return Cat("a scalar of ", DataTypeName(scalar->type()));
  }
}

absl::StatusOr<std::string> LeafText(const PickleValue& value) {
  if (value.IsCallOf(PickleValue::kScalar)) return ScalarText(value);
  if (value.IsCallOf(PickleValue::kEncode)) return LeafText(*value.items[0]);
  switch (value.kind) {
    case PickleValue::kNone:
      return "None";
    case PickleValue::kBool:
      return value.integer == 0 ? "False" : "True";
    case PickleValue::kInteger:
      return Cat(value.integer);
    case PickleValue::kReal:
      return ToString(Attribute(value.real));
    case PickleValue::kText:
    case PickleValue::kBytes:
      if (value.text.size() == value.bytes.size()) return value.text;
      return "a string of " + Counted(value.bytes.size(), "byte");
    default:
      return Unsupported("it is neither a tensor, a number nor a string");
  }
}

class CheckpointReader {
 public:
  CheckpointReader(const Pickle& pickle, MemoryBudget& budget)
      : budget_(budget), steps_left_(16 * pickle.opcodes) {}

  absl::StatusOr<TrainingCheckpoint> Read(const PickleValue& root) && {
    RETURN_IF_ERROR(Walk(root, "", 0));
    // A network with no parameters has its table, and plain SGD has only its schedule.
    if (checkpoint_.tensors.empty() && !root.Find(kNameTable) && !root.Find("LR_Scheduler"))
      return Invalid("the file is a pickle that holds no tensor, and so is no checkpoint");
    return std::move(checkpoint_);
  }

 private:
  // What is shared is walked each time, and a few bytes can share it without end.
  absl::Status Step(const std::string& key, int depth) {
    if (depth > kDeepestNest || steps_left_-- == 0) {
      return absl::ResourceExhaustedError(Cat("the pickle nests past the limit of ", kDeepestNest,
                                              " levels, or repeats itself over and over"));
    }
    return budget_.Spend(kBytesOfAnEntry + key.size());
  }

  absl::Status Walk(const PickleValue& value, const std::string& key, int depth) {
    RETURN_IF_ERROR(Step(key, depth));
    const std::string start = depth == 0 ? "" : key + "/";
    if (value.kind == PickleValue::kDict) return WalkDict(value, start, depth);
    if (value.IsCallOf(PickleValue::kEval)) return AddTensor(key, *value.items[1]->items[1]);
    if (value.IsCallOf(PickleValue::kReconstruct)) return AddTensor(key, value);
    const PickleValue& plain = value.IsCallOf(PickleValue::kMakeTuple) ? *value.items[0] : value;
    if (plain.kind != PickleValue::kTuple && plain.kind != PickleValue::kList) {
      ASSIGN_OR_RETURN(checkpoint_.values[key], At("entry " + Quote(key), LeafText(value)));
      return budget_.Spend(value.text.size());
    }
    if (plain.kind == PickleValue::kTuple && plain.items.size() == 2 &&
        plain.items[0]->IsString() && plain.items[1]->IsCallOf(PickleValue::kReconstruct)) {
      checkpoint_.own_names[key] = plain.items[0]->text;
      return AddTensor(key, *plain.items[1]);
    }
    for (size_t i = 0; i < plain.items.size(); ++i)
      RETURN_IF_ERROR(Walk(*plain.items[i], Cat(start, i), depth + 1));
    return absl::OkStatus();
  }

  // `visit` gets each key, after `start`, and its value.
  absl::Status ForEachItem(
      const PickleValue* dict, const std::string& start,
      absl::FunctionRef<absl::Status(const std::string&, const PickleValue&)> visit) {
    if (!dict) return absl::OkStatus();
    if (dict->kind != PickleValue::kDict) return Damaged("a table of the checkpoint is no dict");
    for (size_t i = 0; i < dict->items.size(); i += 2) {
      ASSIGN_OR_RETURN(const std::string name, At("a key", LeafText(*dict->items[i])));
      RETURN_IF_ERROR(Step(start + name, 0));
      RETURN_IF_ERROR(visit(start + name, *dict->items[i + 1]));
    }
    return absl::OkStatus();
  }

  absl::Status WalkDict(const PickleValue& dict, const std::string& start, int depth) {
    RETURN_IF_ERROR(ForEachItem(&dict, start, [&](const std::string& key, const auto& value) {
      const std::string_view name = std::string_view(key).substr(start.size());
      return name == kNameTable || name == kCutTensors ? absl::OkStatus()
                                                       : Walk(value, key, depth + 1);
    }));
    RETURN_IF_ERROR(
        ForEachItem(dict.Find(kCutTensors), start, [&](const std::string& key, const auto& cut) {
          return At("tensor " + Quote(key), Rejoin(key, start, cut));
        }));
    return ForEachItem(dict.Find(kNameTable), start, [&](const std::string& key, const auto& name) {
      if (checkpoint_.tensors.contains(key)) checkpoint_.own_names[key] = name.text;
      return budget_.Spend(name.text.size());
    });
  }

  // Protocols 2 and 3 hold a tensor of 1 GiB or more as flat slices.
  absl::Status Rejoin(const std::string& key, const std::string& start, const PickleValue& cut) {
    const PickleValue* names = cut.items.size() == 4 ? cut.Find("slices") : nullptr;
    if (!names || names->items.empty()) return Damaged("its slices are not listed");
    ASSIGN_OR_RETURN(const Shape shape, ShapeIn(cut.Find("OriginShape")));
    std::vector<Blob> pieces;
    std::optional<DataType> type;
    for (const PickleValue* name : names->items) {
      const auto slice = checkpoint_.tensors.extract(start + name->text);
      if (!slice || slice.mapped().type() != type.value_or(slice.mapped().type()))
        return Damaged("its slice ", Quote(name->text), " is missing, or of another type");
      type = slice.mapped().type();
      pieces.push_back(slice.mapped().data());
    }
    ASSIGN_OR_RETURN(Weight whole, Weight::Dense(*type, shape, JoinedBlob(std::move(pieces))));
    return Add(key, std::move(whole));
  }

  absl::Status AddTensor(const std::string& key, const PickleValue& array) {
    ASSIGN_OR_RETURN(Weight tensor, At("tensor " + Quote(key), ArrayIn(array)));
    return Add(key, std::move(tensor));
  }

  absl::Status Add(const std::string& key, Weight tensor) {
    if (checkpoint_.tensors.emplace(key, std::move(tensor)).second) return absl::OkStatus();
    return Invalid("two tensors have the key ", Quote(key));
  }

  MemoryBudget& budget_;
  uint64_t steps_left_;
  TrainingCheckpoint checkpoint_;
};

}  // namespace

absl::StatusOr<TrainingCheckpoint> ParseCheckpoint(const Blob& bytes, const Limits& limits) {
  ASSIGN_OR_RETURN(const FileKind kind, Identify(bytes));
  if (kind == FileKind::kSafetensors) {
    ASSIGN_OR_RETURN(Weights tensors, ParseSafetensors(bytes));
    return TrainingCheckpoint{std::move(tensors)};
  }
  if (kind != FileKind::kPickle) return WrongKind(kind, "a checkpoint or a safetensors file");
  MemoryBudget budget(limits);
  ASSIGN_OR_RETURN(const Pickle pickle, ParsePickle(bytes, budget));
  ASSIGN_OR_RETURN(TrainingCheckpoint checkpoint,
                   CheckpointReader(pickle, budget).Read(*pickle.root));
  checkpoint.protocol = pickle.protocol;
  return checkpoint;
}

absl::StatusOr<std::map<std::string, std::string>> ParseStructuredNames(const Blob& info) {
  ASSIGN_OR_RETURN(const FileKind kind, Identify(info));
  if (kind != FileKind::kPickle) return WrongKind(kind, "a pickle of names");
  MemoryBudget budget({});
  ASSIGN_OR_RETURN(const Pickle pickle, ParsePickle(info, budget));
  if (pickle.root->kind != PickleValue::kDict) return Invalid("it is not a table of names");
  std::map<std::string, std::string> names;
  const std::vector<const PickleValue*>& items = pickle.root->items;
  for (size_t i = 0; i < items.size(); i += 2) {
    RETURN_IF_ERROR(budget.Spend(kBytesOfAnEntry + items[i + 1]->items.size()));
    if (const PickleValue* key = items[i + 1]->Find("structured_name"); key && key->IsString())
      names[items[i]->text] = key->text;
  }
  return names;
}

}  // namespace pdesc
