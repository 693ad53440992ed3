#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include <absl/functional/function_ref.h>
#include <absl/status/statusor.h>
#include <absl/types/span.h>

namespace pdesc {

// Hears how many bytes of a long copy are done.
using Progress = std::function<void(uint64_t done, uint64_t total)>;

// A run of bytes in memory or in a file, read only when asked for. Copies are cheap, share the
// bytes and keep them alive. Safe to read from many threads.
class Blob {
 public:
  class Source {
   public:
    virtual ~Source() = default;
    virtual absl::Status Read(uint64_t offset, absl::Span<char> out) const = 0;
    // The first byte, if all of them are in memory.
    virtual const char* Address() const { return nullptr; }
  };

  Blob() = default;
  explicit Blob(std::string bytes);
  Blob(std::shared_ptr<const Source> source, uint64_t size)
      : source_(std::move(source)), size_(size) {}

  uint64_t size() const { return size_; }

  // Cut short where it would pass the end.
  Blob Slice(uint64_t offset, uint64_t size) const;

  // The bytes themselves, if they are in memory or in a mapped file; otherwise null. They last as
  // long as any copy of this blob, and need not be aligned.
  const char* Address() const;

  // These fail if the file has changed since it was opened.
  absl::Status Read(uint64_t offset, absl::Span<char> out) const;
  absl::StatusOr<std::string> ReadAll() const;
  // Streams through a buffer of at most 1 MiB. Every chunk but the last has that size.
  absl::Status ForEachChunk(absl::FunctionRef<absl::Status(std::string_view)> consume) const;

 private:
  friend struct BlobAccess;

  std::shared_ptr<const Source> source_;
  uint64_t offset_ = 0;
  uint64_t size_ = 0;
};

}  // namespace pdesc
