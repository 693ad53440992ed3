// Matrix products, normalisation and embeddings.

#include "ops/families/family.h"

namespace pdesc::ops {
namespace {

void MatmulShape(Shapes& s) {
  Dims x = s.In();
  Dims y = s.In("Y");
  Require(!x.empty() && !y.empty(), "an operand has no dimensions");
  const bool first_version = s.op().Type() == "matmul";
  if (x.size() > 1 && s.Flag(first_version ? "transpose_X" : "trans_x"))
    std::swap(x.back(), x[x.size() - 2]);
  if (y.size() > 1 && s.Flag(first_version ? "transpose_Y" : "trans_y"))
    std::swap(y.back(), y[y.size() - 2]);
  const int64_t inner =
      Agree(x.back(), y[y.size() > 1 ? y.size() - 2 : 0], "the inner dimensions differ");
  const auto batch = [](const Dims& dims) {
    return Part(dims, 0, std::max<size_t>(dims.size(), 2) - 2);
  };
  Dims result = Broadcast(batch(x), batch(y));
  if (x.size() > 1) result.push_back(x[x.size() - 2]);
  if (y.size() > 1) result.push_back(y.back());
  s.Cost({Product(result), inner});
  s.Out(result);
}

void MulShape(Shapes& s) {
  const Dims x = s.In();
  const Dims y = s.In("Y");
  const size_t x_cut = Axis(s.Int("x_num_col_dims", 1), x.size());
  const size_t y_cut = Axis(s.Int("y_num_col_dims", 1), y.size());
  const int64_t inner =
      Agree(Product(x, x_cut), Product(y, 0, y_cut), "the inner dimensions differ");
  const Dims result = Joined(Part(x, 0, x_cut), Part(y, y_cut));
  s.Cost({Product(result), inner});
  s.Out(result);
}

int64_t ChannelsOf(const Shapes& s) {
  const Dims x = s.In();
  const int64_t channels =
      s.Text("data_layout").ends_with('C') ? x[Axis(-1, x.size())] : x[Axis(1, x.size())];
  return s.Has("Scale")
             ? Agree(channels, Product(s.In("Scale")), "the channels do not match the scale")
             : channels;
}

void BatchNormShape(Shapes& s) {
  s.Set("Y", s.In());
  for (const char* slot : {"MeanOut", "VarianceOut", "SavedMean", "SavedVariance"})
    s.Set(slot, {ChannelsOf(s)});
}

void LayerNormShape(Shapes& s) {
  const Dims x = s.In();
  const size_t axis = Axis(s.Int("begin_norm_axis", 1), x.size());
  if (s.Has("Scale"))
    Agree(Product(x, axis), Product(s.In("Scale")), "the normalised size does not match the scale");
  s.Set("Y", x);
  // Paddle 2.6 stopped flattening the statistics.
  for (const char* slot : {"Mean", "Variance"})
    s.Set(slot, s.DeclaredRank(slot) == 1 ? Dims{Product(x, 0, axis)} : Part(x, 0, axis));
}

void GroupNormShape(Shapes& s) {
  ChannelsOf(s);
  s.Set("Y", s.In());
  for (const char* slot : {"Mean", "Variance"}) s.Set(slot, {s.In()[0], s.Int("groups")});
}

void EmbeddingShape(Shapes& s) {
  Dims ids = s.In("Ids");
  // The first version takes ids with a last dimension of 1.
  if (s.op().Type() == "lookup_table" && !ids.empty()) ids.pop_back();
  s.Out(Joined(ids, {s.In("W", 2)[1]}));
}

// The running statistics are updated in place.
void LowerBatchNorm(Lowering& l) {
  l.draft.RemoveOutput("ReserveSpace");  // It is for training, and Paddle-Lite refuses it.
  l.draft.SetOutput("MeanOut", {l.Input("Mean")});
  l.draft.SetOutput("VarianceOut", {l.Input("Variance")});
}

}  // namespace

std::vector<OpSpec> LayerOps() {
  const std::vector<Operand> pair = {In("X"), In("Y")};
  const std::vector<Operand> normalised = {In("X"), Optional("Scale"), Optional("Bias")};
  const Attr layout = Renamed("data_format", "data_layout", STRING);
  return {
      {.pir = "matmul",
       .legacy = "matmul_v2",
       .operands = pair,
       .attrs = {Renamed("transpose_x", "trans_x", BOOLEAN),
                 Renamed("transpose_y", "trans_y", BOOLEAN)},
       .shape = MatmulShape},
      {.pir = "bmm", .legacy = "bmm", .operands = pair, .shape = MatmulShape},
      {.legacy = "matmul", .operands = pair, .shape = MatmulShape},
      {.legacy = "mul", .operands = pair, .shape = MulShape},
      {.pir = "batch_norm",
       .legacy = "batch_norm",
       .operands = {In("X"), In("Mean"), In("Variance"), In("Scale"), In("Bias")},
       .results = {"Y", "MeanOut", "VarianceOut", "SavedMean", "SavedVariance", "ReserveSpace"},
       .attrs = {Same("is_test", BOOLEAN), Same("momentum", FLOAT), Same("epsilon", FLOAT), layout,
                 Same("use_global_stats", BOOLEAN), Same("trainable_statistics", BOOLEAN)},
       .shape = BatchNormShape,
       .lower = LowerBatchNorm},
      {.legacy = "sync_batch_norm",
       .operands = normalised,
       .results = {"Y"},
       .shape = BatchNormShape},
      {.pir = "layer_norm",
       .legacy = "layer_norm",
       .operands = normalised,
       .results = {"Y", "Mean", "Variance"},
       .attrs = {Same("epsilon", FLOAT), Same("begin_norm_axis", INT)},
       .shape = LayerNormShape,
       .lower = [](Lowering& l) { l.CountFromFront("X", {"begin_norm_axis"}); }},
      {.pir = "group_norm",
       .legacy = "group_norm",
       .operands = normalised,
       .results = {"Y", "Mean", "Variance"},
       .attrs = {Same("epsilon", FLOAT), Same("groups", INT), layout},
       .shape = GroupNormShape},
      {.legacy = "instance_norm",
       .operands = normalised,
       .results = {"Y"},
       .shape = [](Shapes& s) { s.Set("Y", s.In()); }},
      {.pir = "embedding",
       .legacy = "lookup_table_v2",
       .operands = {In("Ids"), In("W")},
       .attrs = {Same("padding_idx", LONG), Ignored("sparse")},
       .shape = EmbeddingShape},
      {.legacy = "lookup_table", .operands = {In("Ids"), In("W")}, .shape = EmbeddingShape},
  };
}

}  // namespace pdesc::ops
