#include "io/blobs.h"

#include <atomic>
#include <list>

#include "io/file.h"
#include "support/status.h"

namespace pdesc {
namespace {

class ComputedSource : public Blob::Source {
 public:
  explicit ComputedSource(std::function<absl::StatusOr<std::string>()> make)
      : make_(std::move(make)) {}

  absl::Status Read(uint64_t offset, absl::Span<char> out) const override {
    // The last two, since a comparison reads two in turns.
    thread_local std::list<std::pair<uint64_t, std::string>> held;
    auto own = std::ranges::find(held, id_, &decltype(held)::value_type::first);
    if (own == held.end()) {
      if (held.size() > 1) held.pop_front();
      ASSIGN_OR_RETURN(std::string bytes, make_());
      own = held.emplace(held.end(), id_, std::move(bytes));
    }
    own->second.copy(out.data(), out.size(), offset);
    if (offset + out.size() == own->second.size()) held.erase(own);
    return absl::OkStatus();
  }

 private:
  static inline std::atomic<uint64_t> next_id_;

  std::function<absl::StatusOr<std::string>()> make_;
  uint64_t id_ = next_id_++;
};

class JoinedSource : public Blob::Source {
 public:
  explicit JoinedSource(std::vector<Blob> pieces) : pieces_(std::move(pieces)) {}

  absl::Status Read(uint64_t offset, absl::Span<char> out) const override {
    for (const Blob& piece : pieces_) {
      const Blob part = piece.Slice(offset, out.size());
      RETURN_IF_ERROR(part.Read(0, out.first(part.size())));
      out.remove_prefix(part.size());
      offset -= std::min(offset, piece.size());
    }
    return absl::OkStatus();
  }

 private:
  std::vector<Blob> pieces_;
};

}  // namespace

Blob ComputedBlob(uint64_t size, std::function<absl::StatusOr<std::string>()> make) {
  return {std::make_shared<ComputedSource>(std::move(make)), size};
}

std::vector<Blob> BlobAccess::Merged(const std::vector<Blob>& pieces) {
  std::vector<Blob> merged;
  for (const Blob& piece : pieces) {
    Blob* last = merged.empty() ? nullptr : &merged.back();
    if (last && last->source_ == piece.source_ && last->offset_ + last->size_ == piece.offset_) {
      last->size_ += piece.size_;
    } else {
      merged.push_back(piece);
    }
  }
  return merged;
}

Blob JoinedBlob(std::vector<Blob> pieces) {
  const uint64_t size = TotalSize(pieces);
  return {std::make_shared<JoinedSource>(std::move(pieces)), size};
}

}  // namespace pdesc
