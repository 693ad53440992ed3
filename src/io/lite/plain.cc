// Every field is there, in order, with no tags. A string or a list starts with a count of 64 bits.

#include <array>

#include "io/cursor.h"
#include "io/lite/forms.h"

namespace pdesc {
namespace {

// From 7 up, this form numbers the types in its own way.
int32_t UsualNumber(int32_t own) {
  using proto::VarType;
  constexpr std::array kFrom7 = {
      VarType::SIZE_T,         VarType::UINT8,           VarType::INT8,       VarType::LOD_TENSOR,
      VarType::SELECTED_ROWS,  VarType::FEED_MINIBATCH,  VarType::FETCH_LIST, VarType::STEP_SCOPES,
      VarType::LOD_RANK_TABLE, VarType::LOD_TENSOR_ARRAY};
  if (own < 7) return own;
  return own < 7 + std::ssize(kFrom7) ? kFrom7[own - 7] : VarType::RAW;
}

// After the first failure, each read gives nothing.
class PlainReader {
 public:
  PlainReader(const Blob& bytes, MemoryBudget& budget)
      : in_(bytes, kLiteCutShort), budget_(budget) {}

  absl::Status Program(proto::ProgramDesc& to) {
    Each([&] { Block(*to.add_blocks()); });
    to.mutable_version()->set_version(Number<int64_t>());
    return Finish();
  }

  absl::StatusOr<Weights> Params(bool is_one) {
    Weights weights;
    is_one ? Param(weights) : Each([&] { Param(weights); });
    RETURN_IF_ERROR(Finish());
    return weights;
  }

 private:
  absl::Status Finish() const {
    if (!status_.ok() || in_.left() == 0) return status_;
    return Damaged("the Paddle-Lite model is damaged at byte ", in_.offset(), " of a part");
  }

  template <typename T>
  T Take(absl::StatusOr<T> result) {
    status_.Update(result.status());
    return status_.ok() ? *std::move(result) : T();
  }

  template <typename T>
  T Number() {
    return Take(in_.Number<T>());
  }

  bool Flag() { return Number<uint8_t>() != 0; }

  std::string Text() {
    const std::string_view text = Take(in_.Bytes(Number<uint64_t>()));
    status_.Update(budget_.Spend(text.size()));
    return std::string(text);
  }

  void Each(absl::FunctionRef<void()> read_one, uint64_t cost = kBytesOfAMessage) {
    for (auto count = Number<uint64_t>(); count > 0 && status_.ok(); --count) {
      read_one();
      status_.Update(budget_.Spend(cost));
    }
  }

  template <typename T>
  void Numbers(google::protobuf::RepeatedField<T>& to) {
    Each([&] { to.Add(Number<T>()); }, sizeof(T));
  }

  void SkipList(uint64_t item_size) { status_.Update(in_.Skip(Number<uint64_t>(), item_size)); }

  // Its data type means nothing, and it has no dimensions.
  void SkipTensor(bool has_lod_level) {
    Number<int32_t>();
    SkipList(sizeof(int64_t));
    if (has_lod_level) Number<int32_t>();
  }

  void Block(proto::BlockDesc& to) {
    to.set_idx(Number<int32_t>());
    to.set_parent_idx(Number<int32_t>());
    Each([&] { Variable(*to.add_vars()); });
    Each([&] { Operation(*to.add_ops()); });
    Number<int32_t>();  // The forward block, which is for training.
  }

  void Variable(proto::VarDesc& to) {
    to.set_name(Text());
    to.mutable_type()->set_type(Take(VarTypeNumbered(UsualNumber(Number<int32_t>()))));
    SkipTensor(false);                // Selected rows.
    SkipTensor(true);                 // A tensor.
    SkipTensor(true);                 // An array.
    Each([&] { SkipTensor(true); });  // A reader.
    SkipList(sizeof(int32_t));        // A tuple.
    to.set_persistable(Flag());
  }

  void Operation(proto::OpDesc& to) {
    to.set_type(Text());
    for (auto* slots : {to.mutable_inputs(), to.mutable_outputs()}) {
      Each([&] {
        proto::OpDesc::Var& slot = *slots->Add();
        slot.set_parameter(Text());
        Each([&] { slot.add_arguments(Text()); });
      });
    }
    Each([&] { Attr(*to.add_attrs()); });
    Flag();  // Whether it is a target.
  }

  void Attr(proto::OpDesc::Attr& to) {
    to.set_name(Text());
    const auto type = Number<int32_t>();
    to.set_i(Number<int32_t>());
    to.set_f(Number<float>());
    to.set_s(Text());
    Numbers(*to.mutable_ints());
    Numbers(*to.mutable_floats());
    Each([&] { to.add_strings(Text()); });
    to.set_b(Flag());
    Each([&] { to.add_bools(Flag()); }, 1);
    to.set_block_idx(Number<int32_t>());
    to.set_l(Number<int64_t>());
    Numbers(*to.mutable_blocks_idx());
    Numbers(*to.mutable_longs());
    status_.Update(KeepOnlyType(type, to));
  }

  void Param(Weights& weights) {
    const std::string name = Text();
    status_.Update(in_.Skip(sizeof(uint32_t) + sizeof(uint64_t)));  // A version, and the LoD level.
    Each([&] { SkipList(sizeof(uint64_t)); });
    Number<uint32_t>();  // Another version.
    const int32_t type = UsualNumber(Number<int32_t>());
    google::protobuf::RepeatedField<int64_t> dims;
    Numbers(dims);
    const Blob data = Take(in_.Slice(Number<uint64_t>()));
    status_.Update(AddLiteWeight(name, type, Shape(dims), data, weights));
  }

  Cursor in_;
  MemoryBudget& budget_;
  absl::Status status_;
};

}  // namespace

absl::Status ReadPlainProgram(const Blob& bytes, MemoryBudget& budget, proto::ProgramDesc& out) {
  return PlainReader(bytes, budget).Program(out);
}

absl::StatusOr<Weights> ReadPlainWeights(const Blob& bytes, bool is_one, MemoryBudget& budget) {
  return PlainReader(bytes, budget).Params(is_one);
}

}  // namespace pdesc
