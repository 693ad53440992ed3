#pragma once

#include <algorithm>
#include <bit>
#include <cstring>
#include <vector>

#include "pdesc/io/blob.h"
#include "support/status.h"

namespace pdesc {

static_assert(std::endian::native == std::endian::little, "Paddle's files are little-endian");

// Reads small fields through a buffer, and checks each length against the bytes that remain.
class Cursor {
 public:
  // `if_cut_short` is the message for a read past the end.
  Cursor(const Blob& bytes, std::string_view if_cut_short)
      : bytes_(bytes), if_cut_short_(if_cut_short) {}

  uint64_t offset() const { return offset_; }
  uint64_t left() const { return bytes_.size() - offset_; }

  absl::Status Skip(uint64_t count, uint64_t item_size = 1) {
    if (count > left() / item_size) return Damaged(if_cut_short_);
    offset_ += count * item_size;
    return absl::OkStatus();
  }

  // Steps over the bytes without reading them.
  absl::StatusOr<Blob> Slice(uint64_t count) {
    RETURN_IF_ERROR(Skip(count));
    return bytes_.Slice(offset_ - count, count);
  }

  // Valid until the next call.
  absl::StatusOr<std::string_view> Bytes(uint64_t count) {
    const uint64_t start = offset_;
    RETURN_IF_ERROR(Skip(count));
    if (offset_ > buffered_from_ + buffer_.size()) {
      ASSIGN_OR_RETURN(buffer_, bytes_.Slice(start, std::max<uint64_t>(count, 1024)).ReadAll());
      buffered_from_ = start;
    }
    return std::string_view(buffer_).substr(start - buffered_from_, count);
  }

  template <typename T>
  absl::StatusOr<T> Number() {
    ASSIGN_OR_RETURN(const std::string_view bytes, Bytes(sizeof(T)));
    T value;
    std::memcpy(&value, bytes.data(), sizeof(T));
    return value;
  }

  // Reads `count` items into `out`, or steps over them if it is null.
  template <typename T>
  absl::Status List(uint64_t count, std::vector<T>* out) {
    const uint64_t start = offset_;
    RETURN_IF_ERROR(Skip(count, sizeof(T)));
    if (!out) return absl::OkStatus();
    out->resize(count);
    return bytes_.Read(start, {reinterpret_cast<char*>(out->data()), count * sizeof(T)});
  }

 private:
  const Blob& bytes_;
  std::string_view if_cut_short_;
  uint64_t offset_ = 0;
  uint64_t buffered_from_ = 0;
  std::string buffer_;
};

}  // namespace pdesc
