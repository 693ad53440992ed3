#include "passes/simplify/affine.h"

#include <cmath>

#include "graph/spelling.h"
#include "ops/families/arithmetic.h"
#include "ops/families/layers.h"
#include "ops/fold.h"
#include "passes/simplify/work.h"

namespace pdesc {
namespace {

using ops::Call;

constexpr int64_t kMostChannels = 1 << 16;
constexpr double kLargestShift = 1024;

std::vector<double> ChannelValues(const Array& array, const Dim& channels) {
  if (array.type != proto::VarType::FP32 || array.size() > kMostChannels || array.size() == 0 ||
      (array.size() != 1 && channels != array.size()))
    throw ops::CannotTell();
  const std::vector<float> floats = array.Floats();
  return {floats.begin(), floats.end()};
}

Affine OfElementwise(const Call& c, bool is_constant_first) {
  const Dims& dims = c.In(is_constant_first ? "Y" : "X");
  const Array array = ops::LinedUpArray(c, is_constant_first ? "X" : "Y");
  if (array.dims.size() > dims.size()) throw ops::CannotTell();
  Affine affine;
  for (size_t i = 0; i < array.dims.size(); ++i) {
    if (array.dims[i] != 1 && std::exchange(affine.axis, dims.size() - array.dims.size() + i))
      throw ops::CannotTell();
  }
  std::vector<double> values = ChannelValues(array, affine.axis ? dims[*affine.axis] : 1);
  const std::string_view name = c.def().name;
  if (name.ends_with("div") && is_constant_first) throw ops::CannotTell();
  if (name.ends_with("sub") && is_constant_first) affine.scale = {-1};
  for (double& value : values) {
    if (name.ends_with("div")) value = 1 / value;
    if (name.ends_with("sub") && !is_constant_first) value = -value;
  }
  (name.ends_with("mul") || name.ends_with("div") ? affine.scale : affine.shift) =
      std::move(values);
  return affine;
}

std::optional<Affine> OfNorm(const Call& c) {
  const size_t axis = ops::Axis(c.Text("data_layout").ends_with('C') ? -1 : 1, c.In().size());
  const auto values = [&](const char* name, double otherwise) {
    return c.Has(name) ? ChannelValues(ops::ArrayOf(c.Tensor(name)), c.In()[axis])
                       : std::vector{otherwise};
  };
  const Affine own = {axis, values("Scale", 1), values("Bias", 0)};
  if (!c.Takes("Mean")) return own;
  if (!ops::UsesStoredStatistics(c)) return std::nullopt;
  Affine centring = {.axis = axis, .shift = values("Mean", 0)};
  Affine spreading = {.axis = axis, .scale = values("Variance", 1)};
  const double epsilon = c.Real("epsilon");
  for (double& mean : centring.shift) mean = -mean;
  for (double& variance : spreading.scale) variance = 1 / std::sqrt(variance + epsilon);
  const std::optional<Affine> standard = centring.Then(spreading);
  return standard ? standard->Then(own) : std::nullopt;
}

std::optional<Affine> AffineOf(const Call& c, bool is_constant_first) {
  if (c.Takes("Y")) return OfElementwise(c, is_constant_first);
  if (c.Takes("data_layout")) return OfNorm(c);
  if (c.Takes("bias")) {
    const double scale = c.Real("scale");
    if (!c.Flag("bias_after_scale") &&
        !Affine{.shift = {c.Real("bias")}}.CanPrecede({.scale = {scale}}))
      return std::nullopt;
    return Affine{{}, {scale}, {c.Real("bias") * (c.Flag("bias_after_scale") ? 1 : scale)}};
  }
  if (!c.Flag("is_test")) return std::nullopt;
  const bool keeps = c.Text("dropout_implementation") == "upscale_in_train";
  return Affine{.scale = {keeps ? 1 : 1 - c.Real("dropout_prob")}};
}

}  // namespace

bool Affine::scales() const { return std::ranges::count(scale, 1.0) < std::ssize(scale); }
bool Affine::shifts() const { return std::ranges::count(shift, 0.0) < std::ssize(shift); }

bool Affine::CanPrecede(const Affine& next) const {
  const size_t count = axis == next.axis ? std::max(shift.size(), next.scale.size()) : shift.size();
  const double largest =
      axis == next.axis
          ? 0
          : std::abs(std::ranges::max(next.scale, {}, [](double x) { return std::abs(x); }));
  for (int64_t i = 0; std::cmp_less(i, count); ++i) {
    const double factor = axis == next.axis ? std::abs(next.ScaleAt(i)) : largest;
    if (!(std::abs(ShiftAt(i)) * std::max(factor, 1.0) <= kLargestShift)) return false;
  }
  return true;
}

std::optional<Affine> Affine::Then(const Affine& next) const {
  if (axis && next.axis && axis != next.axis) return std::nullopt;
  Affine both = {axis ? axis : next.axis, {}, {}};
  const size_t count = std::max({scale.size(), shift.size(), next.scale.size(), next.shift.size()});
  both.scale.reserve(count), both.shift.reserve(count);
  for (int64_t i = 0; std::cmp_less(i, count); ++i) {
    both.scale.push_back(ScaleAt(i) * next.ScaleAt(i));
    both.shift.push_back(ShiftAt(i) * next.ScaleAt(i) + next.ShiftAt(i));
    // Past this, float32 might overflow where the separate steps do not.
    const bool fits = std::abs(both.scale.back()) < 1e18 && std::abs(both.shift.back()) < 1e18;
    if (!fits) return std::nullopt;
  }
  return both;
}

std::optional<AffineOp> AsAffine(const Node& node) {
  static constexpr auto kTypes = std::to_array<std::string_view>(
      {"elementwise_add", "elementwise_sub", "elementwise_mul", "elementwise_div", "scale",
       "batch_norm", "sync_batch_norm", "affine_channel", "dropout"});
  if (!node.def || std::ranges::count(kTypes, node.def->name) == 0 || IsCalibrated(node))
    return std::nullopt;
  const Value* input = nullptr;
  for (const Use& use : node.operands) {
    if (!use.value || (!ops::IsConstant(use.value) && std::exchange(input, use.value)))
      return std::nullopt;
  }
  if (!input || input->fact.type != proto::VarType::FP32 || !input->fact.dims ||
      input->fact.is_guess)
    return std::nullopt;
  Departures departures;
  const Call c = CallOf(node, &departures);
  if (!departures.empty() || c.outputs[0].size() != 1) return std::nullopt;
  const auto* result = static_cast<const Value*>(c.outputs[0][0]);
  const auto is_also_read = [&](const Use& use) {
    return use.value && use.value != result && use.value->is_read;
  };
  if (result->fact.type != input->fact.type || result->fact.dims != input->fact.dims ||
      std::ranges::any_of(node.results, is_also_read) || (!c.Takes("Y") && c.Tensor() != input))
    return std::nullopt;
  try {
    std::optional<Affine> affine = AffineOf(c, c.Tensor() != input);
    return affine ? std::optional(AffineOp{input, result, *std::move(affine)}) : std::nullopt;
  } catch (const ops::Decline&) {
    return std::nullopt;
  }
}

}  // namespace pdesc
