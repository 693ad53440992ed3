#include "ops/families/versions.h"

#include "ops/families/family.h"
#include "ops/families/image.h"
#include "pdesc/desc/program_desc.h"

namespace pdesc::ops {
namespace {

const Operand* AsNumber(const Operand* truth, const Operand* like, Emit& emit) {
  return emit.Cast(truth, like->fact.type);
}

// The sizes that an axis may have for which float64 gives another result, and by how much.
std::pair<Numbers, Numbers> Disputed(const Dim& size, const Number& scale) {
  std::pair<Numbers, Numbers> found;
  if (!(scale.real() > 0) || scale == scale.As(VarType::FP32)) return found;
  for (int64_t n = size.fixed().value_or(1); n <= size.fixed().value_or(kLongestSide); ++n) {
    const Dim gain = ScaledSize(n, scale, true) - ScaledSize(n, scale, false);
    if (gain == 0) continue;
    found.first.emplace_back(n);
    found.second.emplace_back(gain);
  }
  return found;
}

// Not every runtime has float64, so the size is looked for among those in dispute.
const Operand* ScaledAtRunTime(const Operand* size, const Number& scale, Emit& emit) {
  const Operand* scaled = emit.Unary("floor", emit.Times(size, emit.Filled(scale)));
  const auto [sizes, gains] = Disputed(Dim::Size(), scale);
  if (sizes.empty()) return scaled;
  const Operand* gaps = emit.Minus(emit.Constant(VarType::FP32, {std::ssize(sizes)}, sizes), size);
  const Operand* is_it = emit.Unary("relu", emit.Scale(emit.Times(gaps, gaps), -1, 1));
  const Operand* gain = emit.Times(is_it, emit.Constant(VarType::FP32, {std::ssize(gains)}, gains));
  return emit.Plus(scaled, emit.Op("reduce_sum", {{"X", gain}, {"dim", 0}, {"keep_dim", true}}));
}

}  // namespace

int64_t PaddleOf(const Call& c) {
  if (!c.source) return kPaddle26;
  const ProgramDesc& program = *c.source->Block()->Program();
  if (!program.IsPir()) return program.Version();
  // Each release has raised the version of the format by one. Version 0 is a development build.
  const int64_t format = program.Proto()->pir().version();
  return kPaddle30 + 1000 * (format <= 0 ? 99 : std::min<int64_t>(format - 1, 99));
}

const Operand* EqualAsIn(int64_t version, const Operand* x, const Operand* y, Emit& emit) {
  const Operand* at_least = emit.Binary("greater_equal", x, y);
  const Operand* same = emit.Binary("logical_and", at_least, emit.Binary("less_equal", x, y));
  if (version >= kPaddle31) return same;
  const Operand* gap = emit.Unary("abs", emit.Minus(x, y));
  return emit.Binary("logical_or", same, emit.Binary("less_than", gap, emit.FilledLike(gap, 1e-8)));
}

void CompareByOrder(Call& c, Emit& emit) {
  if (c.Int("axis") != -1) Refuse("it has an axis");
  const Operand* same = EqualAsIn(PaddleOf(c), c.Tensor(), c.Tensor("Y"), emit);
  c.Become(c.def().name == "equal" ? "assign" : "logical_not", {{"X", same}});
}

Args RoundedMagnitudeAndSign(const Operand* x, bool to_even, Emit& emit) {
  const Operand* size = emit.Unary("abs", x);
  const Operand* whole = emit.Unary("floor", size);
  const Operand* fraction = emit.Minus(size, whole);
  const Operand* half = emit.FilledLike(x, 0.5);
  const Operand* up = emit.Binary("greater_equal", fraction, half);
  if (to_even) {
    const Operand* halved = emit.Scale(whole, 0.5);
    const Operand* is_odd = emit.Binary("greater_than", halved, emit.Unary("floor", halved));
    up =
        emit.Binary("logical_and", up,
                    emit.Binary("logical_or", is_odd, emit.Binary("greater_than", fraction, half)));
  }
  const Operand* rounded = emit.Plus(whole, AsNumber(up, x, emit));
  const Operand* sign = emit.Scale(AsNumber(emit.Binary("less_than", x, size), x, emit), -2, 1);
  return {{"X", rounded}, {"Y", sign}};
}

void RoundByFlooring(Call& c, Emit& emit) {
  c.Become("elementwise_mul", RoundedMagnitudeAndSign(c.Tensor(), PaddleOf(c) >= kPaddle31, emit));
}

bool MayIndexFromTheEnd(const Call& c) {
  const std::optional<Numbers>& known = c.Tensor("Index")->fact.elements;
  const auto is_from_front = [](const Number& index) { return index.whole().IsAtLeast(0); };
  return PaddleOf(c) >= kPaddle30 && !(known && std::ranges::all_of(*known, is_from_front));
}

void IndexFromTheFront(Call& c, Emit& emit) {
  const Operand* index = c.Tensor("Index");
  const DataType type = index->fact.type;
  const std::string_view name = c.Takes("dim") ? "dim" : "axis";
  const Operand* sizes = nullptr;
  if (!c.Takes(name)) {
    const int64_t depth = c.In("Index")[Axis(-1, c.In("Index").size())].declared();
    if (depth < 0) Refuse("the length of its indices is not fixed");
    if (depth == 0) return;
    sizes = emit.Slice(emit.ShapeOf(c.Tensor()), 0, 0, depth);
  } else if (c[name].is_run_time()) {
    const Operand* rank = emit.Filled(c.In().size(), VarType::INT32);
    c[name] = emit.Binary("elementwise_mod", emit.Cast(c.Tensor(name), VarType::INT32), rank);
    sizes = emit.Gather(emit.ShapeOf(c.Tensor()), 0, c.Tensor(name));
  } else {
    sizes = emit.SizeOf(c.Tensor(), Axis(c.Int(name), c.In().size()), type);
  }
  const Operand* wrapped = emit.Binary("elementwise_mod", index, emit.Cast(sizes, type));
  c["Index"] = c.In("Index").empty() ? emit.Squeeze(wrapped, {0}) : wrapped;
}

Dim ScaledSize(const Dim& size, const Number& scale, bool in_float64) {
  if (size.fixed() && in_float64) return AsSize(Number(size).real() * scale.real());
  if (size.fixed())
    return AsSize(static_cast<float>(size.declared()) * static_cast<float>(scale.real()));
  if (scale.exact()) return size * scale.whole();
  const int64_t inverse = Number(1 / scale.real()).exact().value_or(0);
  return inverse > 0 && (inverse & (inverse - 1)) == 0 ? FloorDiv(size, inverse) : Dim::Size();
}

bool NeedsFloat64(const Call& c) {
  const Numbers& scales = c["scale"].numbers;
  if (c.Has("SizeTensor") || c.Has("OutSize") || c.Has("Scale") || !c.spelling) return false;
  for (size_t i = 0; i < scales.size(); ++i) {
    const Dim& size = c.In()[Axis(static_cast<int64_t>(FirstSide(c) + i), c.In().size())];
    if (!Disputed(size, scales[i]).first.empty()) return true;
  }
  return false;
}

// The scale stays, since it still says where each pixel is sampled.
void GiveSizesOutright(Call& c, Emit& emit) {
  Operands sizes;
  for (const Number& scale : c.Values("scale", c.In().size() - 2)) {
    const size_t axis = FirstSide(c) + sizes.size();
    const Dim size = ScaledSize(c.In()[axis], scale, true);
    sizes.push_back(size.fixed()
                        ? emit.Filled(size, VarType::INT32)
                        : emit.Cast(ScaledAtRunTime(emit.SizeOf(c.Tensor(), axis), scale, emit),
                                    VarType::INT32));
  }
  c["OutSize"] = emit.Concat(sizes, 0);
}

void LinearAsProduct(Call& c, Emit& emit) {
  const Operand* product = emit.Op(
      "matmul_v2", {{"X", c["X"]}, {"Y", c["Weight"]}, {"trans_y", c.Flag("transpose_weight")}});
  c.Become("elementwise_add", {{"X", product}, {"Y", c["Bias"]}});
}

void ThresholdAsWhere(Call& c, Emit& emit) {
  const Operand* x = c.Tensor();
  const Operand* is_above =
      emit.Binary("greater_than", x, emit.FilledLike(x, c.Value("threshold")));
  c.Become("where",
           {{"Condition", is_above}, {"X", x}, {"Y", emit.FilledLike(x, c.Value("value"))}});
}

bool TakesNearestInAVolume(const Call& c) {
  const std::optional<Dims>& dims = c.Tensor()->fact.dims;
  return c.Text("mode") == "nearest" && dims && dims->size() == 5;
}

}  // namespace pdesc::ops
