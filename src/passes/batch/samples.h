#pragma once

#include <functional>

#include <absl/container/node_hash_map.h>

#include "graph/graph.h"
#include "ops/emit.h"

namespace pdesc {

// An op is seen to combine samples, or to take some and not others.
struct MixesSamples : ops::Decline {};

// Follows the samples of a batch through a graph, which was inferred at a batch of one size.
//
// A tensor has them along an axis if, at any other size, it is what each sample gives by itself,
// joined along that axis. A tensor of sizes may instead hold their number, and an index may say
// which sample each of its elements is of. All others are the same for any batch.
class Samples {
 public:
  using Rewrite = std::function<const ops::Operand*(ops::Call&, ops::Emit&)>;

  explicit Samples(int64_t batch) : batch_(batch) {}

  void AddInput(const Value& input) { axes_[&input] = 0; }
  std::optional<size_t> AxisOf(const ops::Operand* tensor) const;
  bool HoldsTheirNumber(const ops::Operand* tensor) const { return counts_.contains(tensor); }
  bool NamesThem(const ops::Operand* tensor) const { return indices_.contains(tensor); }

  // Takes the nodes of block 0 in their order. If the old size is written into this one, it gives a
  // rewrite that takes any. It throws MixesSamples, or Decline if it cannot tell.
  Rewrite Follow(const Node& node);

 private:
  class Step;
  // Which elements of an index are the places of their samples in the batch.
  enum class Naming { kAll, kFirstOfLastAxis };

  const int64_t batch_;
  const Dim any_batch_ = Dim::Size();
  absl::flat_hash_map<const ops::Operand*, size_t> axes_;
  // Each as it is for any batch.
  absl::node_hash_map<const ops::Operand*, ops::Operand> counts_;
  absl::flat_hash_map<const ops::Operand*, Naming> indices_;  // These are in `axes_` too.
};

// `times` is int32, of shape [1].
const ops::Operand* RepeatedAlong(const ops::Operand* x, size_t axis, const ops::Operand* times,
                                  ops::Emit& emit);

}  // namespace pdesc
