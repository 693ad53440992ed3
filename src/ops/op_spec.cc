#include "ops/op_spec.h"

#include <map>
#include <string>

#include "support/strings.h"

namespace pdesc::ops {

const std::vector<OpSpec>& AllOps() {
  static const auto* const all = [] {
    auto* specs = new std::vector<OpSpec>;
    for (const auto family : {ConstantOps, DetectionOps, ElementwiseOps, ImageOps, IndexingOps,
                              LayerOps, LayoutOps, ReductionOps, SequenceOps}) {
      for (OpSpec& spec : family()) specs->push_back(std::move(spec));
    }
    return specs;
  }();
  return *all;
}

const OpSpec* FindOp(std::string_view type) {
  // Where several PIR ops share a legacy one, the first entry describes it.
  static const auto* const index = [] {
    auto* specs = new std::map<std::string, const OpSpec*, std::less<>>;
    for (const OpSpec& spec : AllOps()) {
      specs->emplace(spec.legacy, &spec);
      if (spec.pir.empty()) continue;
      specs->emplace(Cat("pd_op.", spec.pir), &spec);
      specs->emplace(Cat("pd_op.", spec.pir, "_"), &spec);
    }
    return specs;
  }();
  const auto found = index->find(type);
  return found == index->end() ? nullptr : found->second;
}

}  // namespace pdesc::ops
