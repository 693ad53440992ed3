#include "onnx/fallbacks.h"

#include "ops/families/image.h"
#include "ops/families/versions.h"
#include "rewrites/rewrites.h"

namespace pdesc::onnx {
namespace {

using ops::Call;

bool Always(const Call&) { return true; }

bool IsAdaptive(const Call& c) { return c.Flag("adaptive") && c.Text("pooling_type") == "max"; }

bool CountsPadding(const Call& c) {
  return !c.Flag("adaptive") && !c.Flag("exclusive") && c.Text("pooling_type") == "avg";
}

bool HasSizesInFloat32(const Call& c) { return !ops::NeedsFloat64(c); }

const std::vector<Fallback>& AllFallbacks() {
  static const auto* const all = [] {
    auto* list = new std::vector<Fallback>;
    const auto add = [&](std::string_view name, bool (*suits)(const Call&) = Always) {
      const auto found = std::ranges::find(rewrites::All().mends, name, &rewrites::NamedMend::name);
      list->push_back({found->op_types, found->mend, suits});
    };
    add("channels-first", ops::HasChannelsLast);
    add("adaptive-max-as-windows", IsAdaptive);
    add("pad-then-pool", CountsPadding);
    add("extent-as-padding");
    add("sizes-outright", ops::NeedsFloat64);
    add("by-sizes", [](const Call& c) { return c.def().name == "bilinear_interp"; });
    add("nearest-as-gather", HasSizesInFloat32);
    add("bilinear-as-gather", HasSizesInFloat32);
    add("bicubic-as-gather", HasSizesInFloat32);
    // Paddle multiplies here, and in elementwise_pow goes through float64.
    add("power-as-product",
        [](const Call& c) { return c.def().name == "pow" && IsIntegral(c.Type()); });
    add("pad-as-gather");
    add("shuffle-as-transpose");
    add("norm-as-arithmetic");
    add("roll-flattened", [](const Call& c) { return c.Values("axis").empty(); });
    add("triangle-as-where");
    add("priors-by-arithmetic");
    add("yolo-by-arithmetic");
    return list;
  }();
  return *all;
}

}  // namespace

std::vector<const Fallback*> FallbacksFor(const Call& call) {
  std::vector<const Fallback*> found;
  for (const Fallback& fallback : AllFallbacks()) {
    if (std::ranges::count(fallback.op_types, call.def().name) > 0 && fallback.suits(call))
      found.push_back(&fallback);
  }
  return found;
}

}  // namespace pdesc::onnx
