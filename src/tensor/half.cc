#include "tensor/half.h"

#include <fp16.h>

#include <array>
#include <cmath>
#include <cstring>

#include "support/status.h"

namespace pdesc {
namespace {

constexpr float kSmallestNormalHalf = 0x1p-14F;

constexpr size_t kFloatsInPart = 1 << 13;
using FloatPart = std::array<float, kFloatsInPart>;

absl::Status ReadFloats(const Blob& data, uint64_t first, absl::Span<float> out) {
  return data.Read(4 * first, {reinterpret_cast<char*>(out.data()), 4 * out.size()});
}

// Rounds each to one of its two neighbours, so that the errors of a filter cancel. Its inputs
// mostly have one sign, and errors that were left to chance would shift its result.
void RoundFilter(absl::Span<const float> filter, uint16_t* halves) {
  float sum = 0;
  for (const float exact : filter) {
    const uint16_t nearest = fp16_ieee_from_fp32_value(exact);
    const float error = fp16_ieee_to_fp32_value(nearest) - exact;
    const auto other = static_cast<uint16_t>(nearest + ((error < 0) == (exact < 0) ? -1 : 1));
    const float other_error = fp16_ieee_to_fp32_value(other) - exact;
    const auto cost = [&](float own) { return (sum + own) * (sum + own) + own * own / 2; };
    const bool takes_other = error != 0 && cost(other_error) < cost(error);
    *halves++ = takes_other ? other : nearest;
    sum += takes_other ? other_error : error;
  }
}

class HalvedSource : public Blob::Source {
 public:
  HalvedSource(Blob floats, size_t filter_size)
      : floats_(std::move(floats)), filter_size_(filter_size) {}

  absl::Status Read(uint64_t offset, absl::Span<char> out) const override {
    FloatPart floats;
    std::array<uint16_t, floats.size()> halves;
    const size_t unit = 2 * filter_size_;
    while (!out.empty()) {
      const size_t skipped = offset % unit;
      const size_t count = std::min(out.size(), sizeof(halves) / unit * unit - skipped);
      const absl::Span<float> part(floats.data(),
                                   (skipped + count + unit - 1) / unit * filter_size_);
      RETURN_IF_ERROR(ReadFloats(floats_, (offset - skipped) / 2, part));
      if (filter_size_ == 1)
        std::ranges::transform(part, halves.begin(), fp16_ieee_from_fp32_value);
      for (size_t at = 0; filter_size_ > 1 && at < part.size(); at += filter_size_)
        RoundFilter(part.subspan(at, filter_size_), &halves[at]);
      std::memcpy(out.data(), reinterpret_cast<const char*>(halves.data()) + skipped, count);
      out.remove_prefix(count);
      offset += count;
    }
    return absl::OkStatus();
  }

 private:
  Blob floats_;
  size_t filter_size_;
};

}  // namespace

float LargestIn(const Array& floats) {
  float largest = 0;
  FloatPart buffer;
  for (uint64_t done = 0, count = floats.data.size() / 4; done < count; done += buffer.size()) {
    const absl::Span<float> part(buffer.data(), std::min<uint64_t>(buffer.size(), count - done));
    if (absl::Status read = ReadFloats(floats.data, done, part); !read.ok()) throw Unreadable{read};
    for (const float value : part) {
      if (std::abs(value) > largest && std::isfinite(value)) largest = std::abs(value);
    }
  }
  return largest;
}

std::string WhyNotHalf(float largest) {
  if (largest > kLargestHalf) return Cat("has values up to ", largest, ", which overflow float16");
  const bool is_tiny = largest > 0 && largest < kSmallestNormalHalf;
  return is_tiny ? Cat("has no value above ", largest, ", which float16 holds too coarsely") : "";
}

Array Halved(const Array& floats) {
  const size_t row =
      floats.dims.size() > 3 && floats.size() > 0 ? floats.size() / floats.dims[0] : 1;
  const auto source = std::make_shared<HalvedSource>(floats.data, row <= kFloatsInPart ? row : 1);
  return {proto::VarType::FP16, floats.dims, Blob(source, floats.data.size() / 2)};
}

}  // namespace pdesc
