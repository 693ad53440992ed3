#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include <absl/status/statusor.h>

#include "pdesc/desc/data_type.h"
#include "pdesc/desc/shape.h"
#include "pdesc/io/blob.h"

namespace pdesc {

// The offsets of the sequences in a tensor, level by level.
using LoD = std::vector<std::vector<uint64_t>>;

// One stored tensor: a record of a weights file. The data stays where it is until it is read.
class Weight {
 public:
  // `data` is row-major and little-endian, and must be exactly as long as the shape says.
  static absl::StatusOr<Weight> Dense(DataType type, const Shape& shape, Blob data,
                                      const LoD& lod = {});
  static absl::StatusOr<Weight> Floats(const Shape& shape, absl::Span<const float> values);

  // Reads the header of the record at the start of `bytes`. A record does not say what kind it is:
  // LOD_TENSOR, SELECTED_ROWS or VOCAB comes from the variable's declaration.
  static absl::StatusOr<Weight> Parse(const Blob& bytes, VarKind kind);

  VarKind kind() const { return kind_; }
  // For SELECTED_ROWS, those of the rows that are stored. A VOCAB is INT32 [entries].
  DataType type() const { return type_; }
  const Shape& shape() const { return shape_; }

  // The record is the header followed by the data.
  const Blob& header() const { return header_; }
  const Blob& data() const { return data_; }
  uint64_t record_size() const { return header_.size() + data_.size(); }

  // The same record with other elements, of the same length.
  absl::StatusOr<Weight> WithData(Blob data) const;

  // Each fails for a weight of another kind.
  struct Rows {
    std::vector<int64_t> indices;
    int64_t height = 0;
  };
  absl::StatusOr<LoD> ReadLoD() const;
  absl::StatusOr<Rows> ReadRows() const;
  absl::StatusOr<std::map<std::string, int32_t>> ReadVocabulary() const;

 private:
  Weight() = default;

  VarKind kind_ = proto::VarType::LOD_TENSOR;
  DataType type_ = proto::VarType::FP32;
  Shape shape_;
  Blob header_;
  Blob data_;
};

// By name. The order of the map is the order of a combined file.
using Weights = std::map<std::string, Weight, std::less<>>;

}  // namespace pdesc
