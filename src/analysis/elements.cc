#include "analysis/elements.h"

#include <fp16.h>

#include <bit>
#include <cstring>

namespace pdesc {
namespace {

template <typename T>
double Load(const char* bytes) {
  T value;
  std::memcpy(&value, bytes, sizeof(T));
  return static_cast<double>(value);
}

double LoadHalf(const char* bytes) {
  return fp16_ieee_to_fp32_value(static_cast<uint16_t>(Load<uint16_t>(bytes)));
}

double LoadBrainFloat(const char* bytes) {
  return std::bit_cast<float>(static_cast<uint32_t>(Load<uint16_t>(bytes)) << 16);
}

}  // namespace

ElementLoader LoaderFor(DataType type) {
  switch (type) {
    case proto::VarType::FP32:
      return Load<float>;
    case proto::VarType::FP64:
      return Load<double>;
    case proto::VarType::FP16:
      return LoadHalf;
    case proto::VarType::BF16:
      return LoadBrainFloat;
    case proto::VarType::INT8:
      return Load<int8_t>;
    case proto::VarType::INT16:
      return Load<int16_t>;
    case proto::VarType::INT32:
      return Load<int32_t>;
    case proto::VarType::INT64:
      return Load<int64_t>;
    case proto::VarType::BOOL:
    case proto::VarType::UINT8:
      return Load<uint8_t>;
    case proto::VarType::UINT16:
      return Load<uint16_t>;
    case proto::VarType::UINT32:
      return Load<uint32_t>;
    case proto::VarType::UINT64:
      return Load<uint64_t>;
    default:
      return nullptr;
  }
}

}  // namespace pdesc
