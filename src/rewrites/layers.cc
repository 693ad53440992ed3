// Normalisation and matrix products.

#include "ops/families/layers.h"

#include <algorithm>

#include "ops/term.h"
#include "rewrites/rewrites.h"

namespace pdesc::rewrites {
namespace {

const Operand* Standardised(const Operand* x, const Ints& axes, double epsilon, Emit& emit) {
  if (axes.empty()) ops::Refuse("it has nothing to normalise over");
  const auto mean = [&](const Operand* of) {
    return emit.Op("reduce_mean", {{"X", of}, {"dim", axes}, {"keep_dim", true}});
  };
  const Operand* centred = emit.Minus(x, mean(x));
  return emit.Over(centred,
                   emit.Unary("sqrt", emit.Scale(mean(emit.Times(centred, centred)), 1, epsilon)));
}

// Where a channel has one element in the whole batch, Paddle gives the input back.
ops::Term UnlessAlone(const ops::Term& normalised, const ops::Term& x, const Ints& axes) {
  if (std::ranges::any_of(axes, [&](int64_t axis) { return x.dims()[axis].IsAtLeast(2); }))
    return normalised;
  if (std::ranges::all_of(axes, [&](int64_t axis) { return x.dims()[axis] == 1; })) return x;
  ops::Term count = x.Size(axes[0]);
  for (const int64_t axis : absl::MakeConstSpan(axes).subspan(1)) count = count * x.Size(axis);
  return Choose(count > 1, normalised, x);
}

Ints BatchOf(const Dims& dims) {
  return Declared(Part(dims, 0, std::max<size_t>(dims.size(), 2) - 2));
}

bool HasUnlikeBatches(const Node&, const Call& c) {
  return c.In().size() > 2 && c.In("Y").size() > 2 && BatchOf(c.In()) != BatchOf(c.In("Y"));
}

// Adding the other's zeros needs no sizes.
const Operand* AlikeBatches(Call& c, Emit& emit) {
  const auto zeros = [&](const Operand* x) {
    const auto rank = std::ssize(Call::DimsOf(x));
    return emit.FilledLike(emit.Slice(emit.Slice(x, rank - 2, 0, 1), rank - 1, 0, 1), 0);
  };
  c["X"] = emit.Plus(c.Tensor(), zeros(c.Tensor("Y")));
  c["Y"] = emit.Plus(c.Tensor("Y"), zeros(c.Tensor()));
  return nullptr;
}

bool TransposesASharedSquare(const Node&, const Call& c) {
  const std::optional<Call> transpose = MadeBy(c.Tensor("Y"), "transpose2");
  const auto* matrix = static_cast<const Value*>(transpose ? transpose->Tensor() : c.Tensor("Y"));
  return matrix->is_weight() && matrix->users.size() > 1 && c.In("Y").size() == 2 &&
         c.In("Y")[0] == c.In("Y")[1] &&
         (transpose || c.Flag(c.Takes("trans_y") ? "trans_y" : "transpose_Y"));
}

// Doubling and halving are exact, and leave a runtime with two matrices.
const Operand* ByTwiceTheMatrix(Call& c, Emit& emit) {
  c["Y"] = emit.Scale(c.Tensor("Y"), 2);
  return emit.Scale(emit.Afresh(c), 0.5);
}

const Operand* VectorsAsMatrices(Call& c, Emit& emit) {
  const bool is_old = c.Takes("alpha");
  const bool is_row = c.In().size() == 1;
  const bool is_column = c.In("Y").size() == 1;
  if (is_row)
    c["X"] = emit.Unsqueeze(c.Tensor(), {0}), c[is_old ? "transpose_X" : "trans_x"] = false;
  if (is_column)
    c["Y"] = emit.Unsqueeze(c.Tensor("Y"), {1}), c[is_old ? "transpose_Y" : "trans_y"] = false;
  const Operand* product = emit.Afresh(c);
  return emit.Squeeze(product, {std::ssize(Call::DimsOf(product)) - (is_column ? 1 : 2)});
}

const Operand* TransposeFirst(Call& c, Emit& emit) {
  const bool is_old = c.Takes("alpha");
  for (const auto& [name, flag] : {std::pair("X", is_old ? "transpose_X" : "trans_x"),
                                   {"Y", is_old ? "transpose_Y" : "trans_y"}}) {
    Ints order = ops::AxesFrom(0, c.In(name).size());
    if (c.Flag(flag) && order.size() > 1) {
      std::swap(order.back(), order[order.size() - 2]);
      c[name] = emit.Transpose(c.Tensor(name), order);
    }
    c[flag] = false;
  }
  return nullptr;
}

}  // namespace

const Operand* NormAsArithmetic(Call& c, Emit& emit) {
  const Operand* x = c.Tensor();
  const size_t rank = c.In().size();
  const double epsilon = c.Takes("epsilon") ? c.Real("epsilon") : 0;
  const bool is_last = c.Takes("data_layout") && c.Text("data_layout").ends_with('C');
  const size_t first = c.Takes("begin_norm_axis") ? ops::Axis(c.Int("begin_norm_axis"), rank)
                                                  : ops::Axis(is_last ? -1 : 1, rank);
  Ints axes = ops::AxesFrom(first, rank);
  if (!c.Takes("begin_norm_axis")) std::fill(axes.begin() + 1, axes.end(), -1);
  const auto lined_up = [&](const char* name) {
    return emit.ReshapeLike(c.Tensor(name), c.Tensor(), axes);
  };
  Ints others;  // That a batch's own statistics are over.
  if (!c.Takes("epsilon")) {
    // affine_channel only scales and shifts.
  } else if (c.Takes("begin_norm_axis")) {
    x = Standardised(x, axes, epsilon, emit);
  } else if (c.Takes("groups")) {
    if (first != 1) ops::Refuse("its channels are last");
    x = emit.ReshapeLike(
        Standardised(emit.Reshape(x, {0, c.Int("groups"), -1}), {2}, epsilon, emit), x);
  } else if (!c.Takes("Mean")) {
    x = Standardised(x, ops::AxesFrom(2, rank), epsilon, emit);
  } else if (ops::UsesStoredStatistics(c)) {
    x = emit.Minus(x, lined_up("Mean"));
    x = emit.Over(x, emit.Unary("sqrt", emit.Scale(lined_up("Variance"), 1, epsilon)));
  } else {
    if (!c.Flag("is_test")) ops::Refuse("it is in training mode");
    others = ops::AxesFrom(0, rank);
    std::erase(others, first);
    x = Standardised(x, others, epsilon, emit);
  }
  if (c.Has("Scale")) x = emit.Times(x, lined_up("Scale"));
  if (c.Has("Bias")) x = emit.Plus(x, lined_up("Bias"));
  return others.empty() ? x : UnlessAlone({x, emit}, {c.Tensor(), emit}, others).get();
}

Group Layers() {
  const ops::Words products = {"matmul_v2", "matmul"};
  return {
      .mends = {{"norm-as-arithmetic",
                 {"batch_norm", "sync_batch_norm", "layer_norm", "group_norm", "instance_norm",
                  "affine_channel"},
                 NormAsArithmetic},
                {"alike-batches", products, AlikeBatches},
                {"by-twice-the-matrix", products, ByTwiceTheMatrix},
                {"vectors-as-matrices", products, VectorsAsMatrices},
                {"transpose-first", products, TransposeFirst},
                {"as-matmul",
                 {"bmm"},
                 [](Call& c, Emit& emit) {
                   return emit.Binary("matmul_v2", c.Tensor(), c.Tensor("Y"));
                 }}},
      .tests = {{"has-unlike-batches", products, HasUnlikeBatches},
                {"transposes-a-shared-square", products, TransposesASharedSquare},
                {"spans-several-axes",
                 {"layer_norm"},
                 [](const Node&, const Call& c) {
                   return ops::Axis(c.Int("begin_norm_axis"), c.In().size()) + 1 < c.In().size();
                 }}},
  };
}

}  // namespace pdesc::rewrites
