#include "io/checkpoint/arrays.h"

#include <array>
#include <cstring>

#include "io/blobs.h"

namespace pdesc {
namespace {

constexpr size_t kMostNumpyAxes = 64;

constexpr auto kNumpyTypes = std::to_array<std::pair<std::string_view, DataType>>({
    {"b1", proto::VarType::BOOL},
    {"i1", proto::VarType::INT8},
    {"i2", proto::VarType::INT16},
    {"i4", proto::VarType::INT32},
    {"i8", proto::VarType::INT64},
    {"u1", proto::VarType::UINT8},
    {"u2", proto::VarType::BF16},  // NumPy has none, so Paddle stores it as this.
    {"u4", proto::VarType::UINT32},
    {"u8", proto::VarType::UINT64},
    {"f2", proto::VarType::FP16},
    {"f4", proto::VarType::FP32},
    {"f8", proto::VarType::FP64},
    {"c8", proto::VarType::COMPLEX64},
    {"c16", proto::VarType::COMPLEX128},
});

absl::Status NotAsNumpyWrites() { return Damaged("the array is not pickled as NumPy does it"); }

bool HasState(const PickleValue& call, size_t items) {
  return call.state && call.state->kind == PickleValue::kTuple && call.state->items.size() >= items;
}

absl::StatusOr<DataType> TypeIn(const PickleValue& dtype) {
  if (!dtype.IsCallOf(PickleValue::kDtype) || !HasState(dtype, 2)) return NotAsNumpyWrites();
  if (dtype.state->items[1]->Is(">")) return Unsupported("the array is big-endian");
  for (const auto& [code, type] : kNumpyTypes) {
    if (dtype.items[0]->Is(code)) return type;
  }
  return Unsupported("Paddle has no data type for NumPy's ", Quote(dtype.items[0]->text));
}

// Protocol 2 has no bytes. It stores the text whose characters are those bytes, as UTF-8.
Blob FromLatin1(const Blob& utf8, uint64_t size) {
  return ComputedBlob(size, [utf8, size]() -> absl::StatusOr<std::string> {
    const auto corrupt = [] { return Damaged("the data of a checkpoint's array is corrupt"); };
    std::string bytes;
    bytes.reserve(size);
    unsigned lead = 0;
    RETURN_IF_ERROR(utf8.ForEachChunk([&](std::string_view chunk) {
      for (const unsigned char unit : chunk) {
        const bool leads = unit == 0xc2 || unit == 0xc3;
        if (lead != 0 ? unit >> 6 != 2 : unit >= 0x80 && !leads) return corrupt();
        if (!leads) bytes += static_cast<char>(lead != 0 ? lead << 6 | (unit & 0x3f) : unit);
        lead = leads ? unit : 0;
      }
      return absl::OkStatus();
    }));
    if (lead != 0 || bytes.size() != size) return corrupt();
    return bytes;
  });
}

absl::StatusOr<Blob> DataIn(const PickleValue& data, DataType type, const Shape& shape) {
  if (data.kind == PickleValue::kBytes) return data.bytes;
  if (!data.IsCallOf(PickleValue::kEncode)) return NotAsNumpyWrites();
  const Blob& utf8 = data.items[0]->bytes;
  const auto size = static_cast<uint64_t>(ByteSize(type, shape.dims()).value_or(0));
  if (utf8.size() < size || utf8.size() - size > size)
    return Damaged("the array's data does not fit its shape, ", shape.ToString());
  return FromLatin1(utf8, size);
}

// The stored data has the first axis moving fastest.
Blob FromFortranOrder(const Weight& stored) {
  return ComputedBlob(stored.data().size(), [stored]() -> absl::StatusOr<std::string> {
    ASSIGN_OR_RETURN(const std::string from, stored.data().ReadAll());
    const std::vector<int64_t>& dims = stored.shape().dims();
    const size_t width = ElementSize(stored.type()).value_or(1);
    std::vector<size_t> steps = {width};
    for (const int64_t size : dims) steps.push_back(steps.back() * size);
    std::string to(from.size(), '\0');
    std::vector<int64_t> index(dims.size());
    for (size_t at = 0, source = 0; at < to.size(); at += width) {
      std::memcpy(&to[at], &from[source], width);
      for (size_t axis = dims.size(); axis-- > 0; index[axis] = 0, source -= steps[axis + 1]) {
        source += steps[axis];
        if (++index[axis] < dims[axis]) break;
      }
    }
    return to;
  });
}

}  // namespace

absl::StatusOr<Shape> ShapeIn(const PickleValue* sizes) {
  if (!sizes || sizes->kind != PickleValue::kTuple || sizes->items.size() > kMostNumpyAxes)
    return NotAsNumpyWrites();
  std::vector<int64_t> dims;
  for (const PickleValue* size : sizes->items) {
    if (size->kind != PickleValue::kInteger || size->integer < 0) return NotAsNumpyWrites();
    dims.push_back(size->integer);
  }
  return Shape(dims);
}

absl::StatusOr<Weight> ArrayIn(const PickleValue& call) {
  if (call.IsCallOf(PickleValue::kScalar)) {
    ASSIGN_OR_RETURN(const DataType type, TypeIn(*call.items[0]));
    ASSIGN_OR_RETURN(const Blob data, DataIn(*call.items[1], type, Shape()));
    return Weight::Dense(type, Shape(), data);
  }
  // A version, the shape, the type, the order and the data.
  if (!call.IsCallOf(PickleValue::kReconstruct) || !HasState(call, 5)) return NotAsNumpyWrites();
  const std::vector<const PickleValue*>& state = call.state->items;
  ASSIGN_OR_RETURN(const Shape shape, ShapeIn(state[1]));
  ASSIGN_OR_RETURN(const DataType type, TypeIn(*state[2]));
  ASSIGN_OR_RETURN(const Blob data, DataIn(*state[4], type, shape));
  ASSIGN_OR_RETURN(const Weight stored, Weight::Dense(type, shape, data));
  return state[3]->integer == 0 ? stored : stored.WithData(FromFortranOrder(stored));
}

}  // namespace pdesc
