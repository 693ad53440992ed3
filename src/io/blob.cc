#include "pdesc/io/blob.h"

#include <algorithm>

#include "support/status.h"

namespace pdesc {
namespace {

constexpr uint64_t kChunkBytes = 1 << 20;

class MemorySource : public Blob::Source {
 public:
  explicit MemorySource(std::string bytes) : bytes_(std::move(bytes)) {}

  absl::Status Read(uint64_t offset, absl::Span<char> out) const override {
    bytes_.copy(out.data(), out.size(), offset);
    return absl::OkStatus();
  }
  const char* Address() const override { return bytes_.data(); }

 private:
  std::string bytes_;
};

}  // namespace

Blob::Blob(std::string bytes) : size_(bytes.size()) {
  source_ = std::make_shared<MemorySource>(std::move(bytes));
}

Blob Blob::Slice(uint64_t offset, uint64_t size) const {
  offset = std::min(offset, size_);
  Blob slice(source_, std::min(size, size_ - offset));
  slice.offset_ = offset_ + offset;
  return slice;
}

const char* Blob::Address() const {
  return source_ && source_->Address() ? source_->Address() + offset_ : nullptr;
}

absl::Status Blob::Read(uint64_t offset, absl::Span<char> out) const {
  if (offset > size_ || out.size() > size_ - offset)
    return absl::OutOfRangeError("read past the end of the data");
  return out.empty() ? absl::OkStatus() : source_->Read(offset_ + offset, out);
}

absl::StatusOr<std::string> Blob::ReadAll() const {
  std::string bytes(size_, '\0');
  RETURN_IF_ERROR(Read(0, absl::MakeSpan(bytes)));
  return bytes;
}

absl::Status Blob::ForEachChunk(absl::FunctionRef<absl::Status(std::string_view)> consume) const {
  std::string chunk;
  for (uint64_t done = 0; done < size_; done += chunk.size()) {
    chunk.resize(std::min(kChunkBytes, size_ - done));
    RETURN_IF_ERROR(Read(done, absl::MakeSpan(chunk)));
    RETURN_IF_ERROR(consume(chunk));
  }
  return absl::OkStatus();
}

}  // namespace pdesc
