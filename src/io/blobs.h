#pragma once

#include <functional>
#include <vector>

#include "pdesc/io/blob.h"

// Blobs that are made of others.

namespace pdesc {

// `make` gives all `size` bytes. It is called when a read starts, and they go when a read reaches
// their end, so that a model of many such blobs is saved with one in memory at a time.
Blob ComputedBlob(uint64_t size, std::function<absl::StatusOr<std::string>()> make);

struct BlobAccess {
  // The same bytes, with neighbours in one file as one piece, which one call reads.
  static std::vector<Blob> Merged(const std::vector<Blob>& pieces);
};

Blob JoinedBlob(std::vector<Blob> pieces);

}  // namespace pdesc
