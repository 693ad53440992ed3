// NumPy's format for one array: a magic word, a version, a Python dict, and the data.

#include "io/file.h"
#include "pdesc/passes/surgery.h"
#include "support/lists.h"
#include "support/status.h"
#include "tensor/array.h"

namespace pdesc {
namespace {

constexpr std::string_view kNpyMagic = "\x93NUMPY";
constexpr uint64_t kMostNpyHeaderBytes = 4096;

// What follows the key, between those two marks.
std::string_view NpyField(std::string_view header, std::string_view key, char opens, char closes) {
  const size_t at = header.find(Cat("'", key, "':"));
  const size_t start = at == std::string::npos ? at : header.find(opens, at + key.size() + 3);
  const size_t end = start == std::string::npos ? start : header.find(closes, start + 1);
  return end == std::string::npos ? "?!" : header.substr(start + 1, end - start - 1);
}

std::optional<DataType> NpyType(std::string_view code) {
  using proto::VarType;
  constexpr auto kCodes =
      std::to_array<std::pair<std::string_view, DataType>>({{"|b1", VarType::BOOL},
                                                            {"|i1", VarType::INT8},
                                                            {"|u1", VarType::UINT8},
                                                            {"<i2", VarType::INT16},
                                                            {"<i4", VarType::INT32},
                                                            {"<i8", VarType::INT64},
                                                            {"<f2", VarType::FP16},
                                                            {"<f4", VarType::FP32},
                                                            {"<f8", VarType::FP64}});
  const auto* const found = std::ranges::find(kCodes, code, &decltype(kCodes)::value_type::first);
  return found == kCodes.end() ? std::nullopt : std::optional(found->second);
}

absl::StatusOr<Weight> ParseNpy(const Blob& file) try {
  ASSIGN_OR_RETURN(const std::string start, file.Slice(0, kMostNpyHeaderBytes).ReadAll());
  if (!start.starts_with(kNpyMagic) || start.size() < 12) return Invalid("it is not a .npy file");
  const auto byte = [&](size_t at) { return uint64_t{static_cast<uint8_t>(start[at])}; };
  const bool is_short = byte(6) == 1;
  const uint64_t end =
      byte(8) + (byte(9) << 8) + (is_short ? 10 : 12 + (byte(10) << 16) + (byte(11) << 24));
  if (end > start.size()) return Damaged("its header is cut short or too long");
  const std::string_view header = std::string_view(start).substr(0, end);
  const std::string_view code = NpyField(header, "descr", '\'', '\'');
  const std::optional<DataType> type = NpyType(code);
  if (!type)
    return Unsupported("its type ", Quote(code),
                       " is not one of little-endian numbers that Paddle has");
  const std::optional<Ints> dims = ParseSizes(Cat("(", NpyField(header, "shape", '(', ')'), ")"));
  if (!dims || ByteSize(*type, *dims) != static_cast<int64_t>(file.size() - end))
    return Damaged("its data does not fit its shape");
  Array array = {*type, *dims, file.Slice(end, file.size())};
  if (header.find("'fortran_order': True") != std::string::npos) {
    Ints steps = StepsOf({dims->rbegin(), dims->rend()});
    std::ranges::reverse(steps);
    array = array.Strided(0, *dims, steps);
  }
  return Weight::Dense(*type, Shape(*dims), array.data);
} catch (const Unreadable& failure) {
  return failure.status;
}

}  // namespace

absl::StatusOr<Weight> LoadNpy(const Path& path) {
  ASSIGN_OR_RETURN(const Blob file, OpenFile(path));
  return At(path, ParseNpy(file));
}

}  // namespace pdesc
