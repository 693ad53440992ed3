#include "tensor/array.h"

#include <fp16.h>

#include <algorithm>
#include <array>
#include <cstring>

#include "io/blobs.h"

namespace pdesc {
namespace {

using proto::VarType;

template <typename T>
T LoadAt(const std::string& bytes, int64_t index) {
  T value;
  std::memcpy(&value, bytes.data() + index * sizeof(T), sizeof(T));
  return value;
}

template <typename T>
bool Append(std::string& bytes, T value) {
  bytes.append(reinterpret_cast<const char*>(&value), sizeof(T));
  return true;
}

template <typename T>
bool AppendWhole(std::string& bytes, const Number& number) {
  const std::optional<int64_t> whole = number.whole().fixed();
  return whole && std::in_range<T>(*whole) && Append(bytes, static_cast<T>(*whole));
}

bool AppendElement(std::string& bytes, DataType type, const Number& number) {
  const auto single = static_cast<float>(number.real());
  switch (type) {
    case VarType::BOOL:
      return Append<uint8_t>(bytes, number.real() != 0);
    case VarType::INT8:
      return AppendWhole<int8_t>(bytes, number);
    case VarType::UINT8:
      return AppendWhole<uint8_t>(bytes, number);
    case VarType::INT16:
      return AppendWhole<int16_t>(bytes, number);
    case VarType::INT32:
      return AppendWhole<int32_t>(bytes, number);
    case VarType::INT64:
      return AppendWhole<int64_t>(bytes, number);
    case VarType::FP16:
      return Append(bytes, fp16_ieee_from_fp32_value(single));
    case VarType::BF16:
      return Append(bytes, static_cast<uint16_t>(fp32_to_bits(single) >> 16));
    case VarType::FP32:
      return Append(bytes, single);
    default:
      return type == VarType::FP64 && Append(bytes, number.real());
  }
}

class ChangedSource : public Blob::Source {
 public:
  ChangedSource(Blob floats, Array::Change change)
      : floats_(std::move(floats)), change_(std::move(change)) {}

  absl::Status Read(uint64_t offset, absl::Span<char> out) const override {
    while (!out.empty()) {
      // An element of which only some bytes are wanted goes by itself.
      const size_t skipped = offset % 4;
      const bool is_cut = skipped > 0 || out.size() < 4;
      std::array<char, 4> one = {};
      const absl::Span<char> part = is_cut ? absl::MakeSpan(one) : out.first(out.size() / 4 * 4);
      if (absl::Status status = floats_.Read(offset - skipped, part); !status.ok()) return status;
      change_(static_cast<int64_t>(offset / 4), part);
      const size_t count = std::min(out.size(), part.size() - skipped);
      if (is_cut) std::memcpy(out.data(), &one[skipped], count);
      out.remove_prefix(count);
      offset += count;
    }
    return absl::OkStatus();
  }

 private:
  Blob floats_;
  Array::Change change_;
};

Blob PutOff(std::function<std::string()> make, uint64_t size) {
  return ComputedBlob(size, [make = std::move(make)]() -> absl::StatusOr<std::string> {
    try {
      return make();
    } catch (const Unreadable& failure) {
      return failure.status;
    }
  });
}

}  // namespace

bool IsReal(DataType type) {
  std::string scratch;
  return AppendElement(scratch, type, 0.0);
}

Ints StepsOf(const Ints& dims) {
  Ints steps(dims.size(), 1);
  for (size_t i = dims.size(); i-- > 1;)
    steps[i - 1] = ElementCount({steps[i], dims[i]}).value_or(0);
  return steps;
}

std::optional<Array> Array::Of(DataType type, Ints dims,
                               absl::FunctionRef<Number(int64_t)> element) {
  std::string bytes;
  for (int64_t i = 0, count = ElementCount(dims).value_or(0); i < count; ++i) {
    const Number number = element(i);
    if (!number.is_known() || !AppendElement(bytes, type, number)) return std::nullopt;
  }
  return Array{type, std::move(dims), Blob(std::move(bytes))};
}

Array Array::OfFloats(Ints dims, const std::vector<float>& elements) {
  return {VarType::FP32, std::move(dims),
          Blob(std::string(reinterpret_cast<const char*>(elements.data()), 4 * elements.size()))};
}

std::string Array::Bytes() const {
  absl::StatusOr<std::string> bytes = data.ReadAll();
  if (!bytes.ok()) throw Unreadable{bytes.status()};
  return *std::move(bytes);
}

std::vector<float> Array::Floats() const {
  std::vector<float> floats(data.size() / 4);
  const absl::Status status = data.Read(0, {reinterpret_cast<char*>(floats.data()), data.size()});
  if (!status.ok()) throw Unreadable{status};
  return floats;
}

Array Array::Strided(int64_t first, Ints new_dims, const Ints& steps) const {
  const auto width = static_cast<int64_t>(ElementSize(type).value_or(0));
  const int64_t count = ElementCount(new_dims).value_or(0);
  // The axes from `outer` on lie in one run.
  size_t outer = new_dims.size();
  int64_t run = 1;
  while (outer > 0 && count > 0 && (steps[outer - 1] == run || new_dims[outer - 1] == 1))
    run *= new_dims[--outer];
  if (count == 0 || outer == 0)
    return {type, std::move(new_dims), data.Slice(first * width, count * width)};
  auto gather = [=, source = *this] {
    const std::string from = source.Bytes();
    std::string bytes;
    bytes.reserve(count * width);
    Ints place(outer);
    for (int64_t done = 0, at = first; done < count; done += run) {
      bytes.append(from, at * width, run * width);
      for (size_t axis = outer; axis-- > 0;) {
        at += steps[axis];
        if (++place[axis] < new_dims[axis]) break;
        at -= steps[axis] * std::exchange(place[axis], 0);
      }
    }
    return bytes;
  };
  const bool is_put_off =
      std::cmp_equal(count * width, data.size()) && count * width > kMostBytesMovedAtOnce;
  return {type, new_dims, is_put_off ? PutOff(gather, count * width) : Blob(gather())};
}

Array Array::BroadcastTo(const Ints& new_dims) const {
  Ints steps = StepsOf(dims);
  for (size_t i = 0; i < dims.size(); ++i) steps[i] *= dims[i] != 1;
  std::ranges::reverse(steps);
  steps.resize(new_dims.size());
  std::ranges::reverse(steps);
  return Strided(0, new_dims, steps);
}

Array Array::Changed(Change change) const {
  return {type, dims, Blob(std::make_shared<ChangedSource>(data, std::move(change)), data.size())};
}

Array Concatenated(const std::vector<Array>& parts, size_t axis) {
  Ints dims = parts[0].dims;
  dims[axis] = 0;
  std::vector<std::string> all;
  for (const Array& part : parts) dims[axis] += part.dims[axis], all.push_back(part.Bytes());
  const int64_t rows = ElementCount(dims) == 0 ? 0 : ElementCount({dims.data(), axis}).value_or(0);
  std::string bytes;
  for (int64_t row = 0; row < rows; ++row) {
    for (const std::string& part : all)
      bytes.append(part, part.size() / rows * row, part.size() / rows);
  }
  return {parts[0].type, std::move(dims), Blob(std::move(bytes))};
}

Number Elements::operator[](int64_t index) const {
  switch (type_) {
    case VarType::BOOL:
      return LoadAt<uint8_t>(bytes_, index) != 0;
    case VarType::INT8:
      return LoadAt<int8_t>(bytes_, index);
    case VarType::UINT8:
      return LoadAt<uint8_t>(bytes_, index);
    case VarType::INT16:
      return LoadAt<int16_t>(bytes_, index);
    case VarType::INT32:
      return LoadAt<int32_t>(bytes_, index);
    case VarType::INT64:
      return LoadAt<int64_t>(bytes_, index);
    case VarType::FP16:
      return fp16_ieee_to_fp32_value(LoadAt<uint16_t>(bytes_, index));
    case VarType::BF16:
      return fp32_from_bits(uint32_t{LoadAt<uint16_t>(bytes_, index)} << 16);
    case VarType::FP32:
      return LoadAt<float>(bytes_, index);
    case VarType::FP64:
      return LoadAt<double>(bytes_, index);
    default:
      return Number::Unknown();
  }
}

}  // namespace pdesc
