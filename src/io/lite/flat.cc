#include "io/cursor.h"
#include "io/lite/forms.h"

#ifdef PDESC_WITH_FLATBUFFERS

#include <lite_generated.h>

namespace pdesc {
namespace {

// A verified copy: in the file, a buffer is not aligned.
template <typename Root>
class Verified {
 public:
  absl::Status Read(const Blob& bytes, std::string_view what) {
    if (bytes.size() >= FLATBUFFERS_MAX_BUFFER_SIZE)
      return Damaged("the Paddle-Lite model's ", what, " is larger than a FlatBuffer can be");
    words_.resize(bytes.size() / sizeof(uint64_t) + 1);
    RETURN_IF_ERROR(bytes.Read(0, {reinterpret_cast<char*>(words_.data()), bytes.size()}));
    // A table takes at least four bytes, so one that counts more shares them.
    const auto most_tables = static_cast<flatbuffers::uoffset_t>(bytes.size() / 4);
    flatbuffers::Verifier verifier(start(), bytes.size(), 16, most_tables);
    if (verifier.VerifyBuffer<Root>(nullptr)) return absl::OkStatus();
    return Damaged("the Paddle-Lite model is damaged in its ", what);
  }

  const Root& root() const { return *flatbuffers::GetRoot<Root>(start()); }
  const uint8_t* start() const { return reinterpret_cast<const uint8_t*>(words_.data()); }

 private:
  std::vector<uint64_t> words_;
};

// Null is an empty list. The verifier aligns only a list's length, and not wider items.
template <typename T>
std::vector<T> Numbers(const flatbuffers::Vector<T>* list) {
  std::vector<T> numbers(flatbuffers::VectorLength(list));
  if (!numbers.empty()) std::memcpy(numbers.data(), list->Data(), numbers.size() * sizeof(T));
  return numbers;
}

// Strings and lists may be shared, so each is paid for as it is copied.
class FlatReader {
 public:
  explicit FlatReader(MemoryBudget& budget) : budget_(budget) {}

  absl::Status Copy(const flat::Program& from, proto::ProgramDesc& to) {
    if (from.version()) to.mutable_version()->set_version(from.version()->version());
    return CopyAll(from.blocks(), *to.mutable_blocks());
  }

  absl::Status Add(const flat::Param& param, const uint8_t* start, const Blob& bytes, Weights& to) {
    const flat::Record* record = param.content_as_Record();
    std::string name;
    RETURN_IF_ERROR(Copy(param.name(), name));
    if (!record || !record->data()) return Damaged("weight ", Quote(name), " has no data");
    google::protobuf::RepeatedField<int64_t> dims;
    RETURN_IF_ERROR(CopyNumbers(record->dims(), dims));
    return AddLiteWeight(name, record->data_type(), Shape(dims),
                         bytes.Slice(record->data()->Data() - start, record->data()->size()), to);
  }

 private:
  absl::Status Copy(const flatbuffers::String* from, std::string& to) {
    RETURN_IF_ERROR(budget_.Spend(from ? from->size() : 0));
    to = flatbuffers::GetString(from);
    return absl::OkStatus();
  }

  template <typename T, typename Field>
  absl::Status CopyNumbers(const flatbuffers::Vector<T>* from, Field& to) {
    RETURN_IF_ERROR(budget_.Spend(flatbuffers::VectorLength(from) * sizeof(T)));
    for (const T number : Numbers(from)) to.Add(number);
    return absl::OkStatus();
  }

  template <typename T, typename Field>
  absl::Status CopyAll(const flatbuffers::Vector<flatbuffers::Offset<T>>* from, Field& to) {
    if (!from) return absl::OkStatus();
    RETURN_IF_ERROR(budget_.Spend(from->size() * kBytesOfAMessage));
    for (const T* item : *from) RETURN_IF_ERROR(Copy(item, *to.Add()));
    return absl::OkStatus();
  }

  absl::Status Copy(const flat::Block* from, proto::BlockDesc& to) {
    to.set_idx(from->idx());
    to.set_parent_idx(from->parent_idx());
    RETURN_IF_ERROR(CopyAll(from->vars(), *to.mutable_vars()));
    return CopyAll(from->ops(), *to.mutable_ops());
  }

  absl::Status Copy(const flat::Var* from, proto::VarDesc& to) {
    RETURN_IF_ERROR(Copy(from->name(), *to.mutable_name()));
    to.set_persistable(from->persistable());
    if (!from->type()) return Damaged("the variable ", Quote(to.name()), " has no type");
    ASSIGN_OR_RETURN(const auto kind, VarTypeNumbered(from->type()->kind()));
    to.mutable_type()->set_type(kind);
    const flat::LoDTensor* dense = from->type()->lod_tensor();
    if (kind != proto::VarType::LOD_TENSOR || !dense || !dense->tensor()) return absl::OkStatus();
    proto::VarType::TensorDesc& tensor = *to.mutable_type()->mutable_lod_tensor()->mutable_tensor();
    ASSIGN_OR_RETURN(const auto type, VarTypeNumbered(dense->tensor()->data_type()));
    tensor.set_data_type(type);
    return CopyNumbers(dense->tensor()->dims(), *tensor.mutable_dims());
  }

  absl::Status Copy(const flat::Op* from, proto::OpDesc& to) {
    RETURN_IF_ERROR(Copy(from->type(), *to.mutable_type()));
    RETURN_IF_ERROR(CopyAll(from->inputs(), *to.mutable_inputs()));
    RETURN_IF_ERROR(CopyAll(from->outputs(), *to.mutable_outputs()));
    return CopyAll(from->attrs(), *to.mutable_attrs());
  }

  absl::Status Copy(const flat::Slot* from, proto::OpDesc::Var& to) {
    RETURN_IF_ERROR(Copy(from->parameter(), *to.mutable_parameter()));
    return CopyAll(from->arguments(), *to.mutable_arguments());
  }

  absl::Status Copy(const flat::Attr* from, proto::OpDesc::Attr& to) {
    RETURN_IF_ERROR(Copy(from->name(), *to.mutable_name()));
    to.set_i(from->i());
    to.set_f(from->f());
    to.set_b(from->b());
    to.set_l(from->l());
    to.set_block_idx(from->block_idx());
    to.set_float64(from->real());
    RETURN_IF_ERROR(Copy(from->s(), *to.mutable_s()));
    RETURN_IF_ERROR(CopyAll(from->strings(), *to.mutable_strings()));
    RETURN_IF_ERROR(CopyNumbers(from->ints(), *to.mutable_ints()));
    RETURN_IF_ERROR(CopyNumbers(from->floats(), *to.mutable_floats()));
    RETURN_IF_ERROR(CopyNumbers(from->bools(), *to.mutable_bools()));
    RETURN_IF_ERROR(CopyNumbers(from->blocks_idx(), *to.mutable_blocks_idx()));
    RETURN_IF_ERROR(CopyNumbers(from->longs(), *to.mutable_longs()));
    RETURN_IF_ERROR(CopyNumbers(from->reals(), *to.mutable_float64s()));
    return KeepOnlyType(from->type(), to);
  }

  MemoryBudget& budget_;
};

absl::StatusOr<Weights> ReadOneBuffer(const Blob& bytes, FlatReader reader) {
  Verified<flat::Params> buffer;
  RETURN_IF_ERROR(buffer.Read(bytes, "weights"));
  Weights weights;
  if (!buffer.root().params()) return weights;
  for (const flat::Param* param : *buffer.root().params())
    RETURN_IF_ERROR(reader.Add(*param, buffer.start(), bytes, weights));
  return weights;
}

absl::StatusOr<Weights> ReadBufferOfEach(const Blob& bytes, FlatReader reader) {
  Cursor in(bytes, kLiteCutShort);
  RETURN_IF_ERROR(in.Skip(sizeof(uint16_t)));  // A version.
  ASSIGN_OR_RETURN(const uint16_t reserved, in.Number<uint16_t>());
  RETURN_IF_ERROR(in.Skip(reserved + sizeof(uint16_t)));  // And the size of the next two fields.
  ASSIGN_OR_RETURN(const uint16_t count, in.Number<uint16_t>());
  RETURN_IF_ERROR(in.Skip(sizeof(uint32_t)));  // The size of the largest.
  Weights weights;
  Verified<flat::Param> buffer;
  for (uint16_t i = 0; i < count; ++i) {
    ASSIGN_OR_RETURN(const uint32_t size, in.Number<uint32_t>());
    ASSIGN_OR_RETURN(const Blob record, in.Slice(size));
    const Blob param = record.Slice(sizeof(uint32_t), size);  // After the offset of itself.
    RETURN_IF_ERROR(buffer.Read(param, Cat("weight ", i)));
    RETURN_IF_ERROR(reader.Add(buffer.root(), buffer.start(), param, weights));
  }
  if (in.left() > 0) return Damaged(Counted(in.left(), "stray byte"), " after the last weight");
  return weights;
}

}  // namespace

absl::Status ReadFlatProgram(const Blob& bytes, MemoryBudget& budget, proto::ProgramDesc& out) {
  Verified<flat::Program> buffer;
  RETURN_IF_ERROR(buffer.Read(bytes, "program"));
  return FlatReader(budget).Copy(buffer.root(), out);
}

absl::StatusOr<Weights> ReadFlatWeights(const Blob& bytes, int meta_version, MemoryBudget& budget) {
  return (meta_version == 1 ? ReadOneBuffer : ReadBufferOfEach)(bytes, FlatReader(budget));
}

}  // namespace pdesc

#else

namespace pdesc {

absl::Status ReadFlatProgram(const Blob& /*bytes*/, MemoryBudget& /*budget*/,
                             proto::ProgramDesc& /*out*/) {
  return Unsupported(
      "it is a Paddle-Lite model, and pdesc was built without PDESC_WITH_FLATBUFFERS");
}

absl::StatusOr<Weights> ReadFlatWeights(const Blob& bytes, int /*meta_version*/,
                                        MemoryBudget& budget) {
  proto::ProgramDesc unused;
  return ReadFlatProgram(bytes, budget, unused);
}

}  // namespace pdesc

#endif
