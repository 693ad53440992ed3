// Axes, ranks, and operands that arrive at run time.

#include <algorithm>
#include <array>

#include "ops/families/reversing.h"
#include "rewrites/rewrites.h"

namespace pdesc::rewrites {
namespace {

using ops::Call;
using ops::Emit;
using ops::Operand;

constexpr std::array kBounds = {"starts", "ends", "steps"};

// Paddle inserts the axes one at a time. These are the places where they end up.
Ints FinalAxes(const Call& c) {
  const Ints axes = c.Integers("axes");
  ops::Require(std::ssize(axes) <= kMostElements, "it has too many axes");
  Ints placed;
  for (const int64_t asked : axes) {
    const auto axis = static_cast<int64_t>(ops::Axis(asked, c.In().size() + placed.size() + 1));
    for (int64_t& earlier : placed) earlier += earlier >= axis ? 1 : 0;
    placed.push_back(axis);
  }
  std::ranges::sort(placed);
  return placed;
}

bool HasMovingAxes(const Node&, const Call& c) {
  return !c["axes"].is_run_time() && c["axes"].numbers.size() > 1 &&
         FinalAxes(c) != c.Integers("axes");
}

bool NamesOpenAxis(const Node&, const Call& c) {
  const Dims& dims = c.In();
  return !dims.empty() && std::ranges::any_of(c.Integers("axes"), [&](int64_t axis) {
    return !dims[ops::Axis(axis, dims.size())].fixed();
  });
}

int64_t AxisFromFront(const Call& c) {
  return c.Flag("flatten") ? 0 : static_cast<int64_t>(ops::Axis(c.Int("axis"), c.In().size()));
}

const Operand* KeepDimsAsUnsqueeze(Call& c, Emit& emit) {
  if (!c.Flag("keepdims")) return nullptr;
  const int64_t axis = AxisFromFront(c);
  c["keepdims"] = false;
  c.outputs[0].clear();
  const Operand* index = emit.Add(c);
  if (c.Flag("flatten") || c.In().size() == 1) return emit.Reshape(index, Ints(c.In().size(), 1));
  return emit.Op("unsqueeze2", {{"X", index}, {"axes", axis}});
}

bool HasNarrowBounds(const Node&, const Call& c) {
  const auto is_narrow = [](const Operand* bound) {
    return bound->fact.type != proto::VarType::INT64;
  };
  return std::ranges::any_of(kBounds, [&](const char* name) {
    return c[name].is_run_time() && std::ranges::any_of(c[name].tensors, is_narrow);
  });
}

const Operand* WideBounds(Call& c, Emit& emit) {
  for (const char* name : kBounds) emit.CastAll(c[name], proto::VarType::INT64);
  return nullptr;
}

// Paddle writes x[i] as x[i : i + 1], and takes -1 : 0 for the last element.
std::optional<size_t> LastIndexAt(const Call& c) {
  const Ints axes = c.Integers("axes");
  for (size_t i = 0; i < axes.size(); ++i) {
    if (std::ranges::count(c.Integers("decrease_axis"), axes[i]) > 0 &&
        c.Values("starts", axes.size())[i] == Number(-1) &&
        c.Values("ends", axes.size())[i] == Number(0))
      return i;
  }
  return std::nullopt;
}

const Operand* LastIndexToEnd(Call& c, Emit&) {
  Ints ends = c.Integers("ends");
  while (const std::optional<size_t> i = LastIndexAt(c)) {
    ends[*i] = INT32_MAX;
    c["ends"] = ends;
  }
  c["starts"] = c.Integers("starts");
  return nullptr;
}

// Whether a legacy slice means what only Paddle 3 makes of it, or only Paddle 2.
template <bool kPaddle3>
bool EndsAsOnlyIn(const Node&, const Call& c) {
  if (c.spelling || ops::IsFromPaddle3(c) != kPaddle3) return false;
  const size_t count = c.Integers("axes").size();
  for (size_t i = 0; i < count; ++i) {
    if (ops::MayEndInDispute(c, i) && (kPaddle3 || c.Values("ends", count)[i] == Number(-1)))
      return true;
  }
  return false;
}

const Operand* ReverseAsFlip(Call& c, Emit& emit) {
  ops::ReverseByFlipping(c, emit);
  return nullptr;
}

}  // namespace

Group Operands() {
  const ops::Words extremes = {"arg_max", "arg_min"};
  return {
      .mends =
          {{"axes-in-order",
            {"unsqueeze2"},
            [](Call& c, Emit&) -> const Operand* { return c["axes"] = FinalAxes(c), nullptr; }},
           {"axes-from-front", extremes,
            [](Call& c, Emit&) -> const Operand* { return c["axis"] = AxisFromFront(c), nullptr; }},
           {"keepdims-as-unsqueeze", extremes, KeepDimsAsUnsqueeze},
           {"reverse-as-flip", {"strided_slice"}, ReverseAsFlip},
           {"last-index-to-end", {"slice"}, LastIndexToEnd},
           {"wide-bounds", {"set_value"}, WideBounds}},
      .tests = {{"has-moving-axes", {"unsqueeze2"}, HasMovingAxes},
                {"names-open-axis", {"squeeze2"}, NamesOpenAxis},
                {"has-narrow-bounds", {"set_value"}, HasNarrowBounds},
                {"has-last-index",
                 {"slice"},
                 [](const Node&, const Call& c) { return LastIndexAt(c).has_value(); }},
                {"ends-as-in-paddle-2", {"strided_slice"}, EndsAsOnlyIn<false>},
                {"ends-as-in-paddle-3", {"strided_slice"}, EndsAsOnlyIn<true>}},
  };
}

}  // namespace pdesc::rewrites
