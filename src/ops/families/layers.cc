// Matrix products, normalisation and embeddings.

#include "ops/families/layers.h"

#include <numeric>

#include "ops/families/family.h"
#include "ops/families/versions.h"

namespace pdesc::ops {
namespace {

void Multiplied(Call& c, bool turn_x, bool turn_y) {
  Dims x = c.In();
  Dims y = c.In("Y");
  Require(!x.empty() && !y.empty(), "an operand has no dimensions");
  if (x.size() > 1 && turn_x) std::swap(x.back(), x[x.size() - 2]);
  if (y.size() > 1 && turn_y) std::swap(y.back(), y[y.size() - 2]);
  const Dim inner =
      Agree(x.back(), y[y.size() > 1 ? y.size() - 2 : 0], "the inner dimensions differ");
  const auto batch = [](const Dims& dims) {
    return Part(dims, 0, std::max<size_t>(dims.size(), 2) - 2);
  };
  Dims result = Broadcast(batch(x), batch(y));
  if (x.size() > 1) result.push_back(x[x.size() - 2]);
  if (y.size() > 1) result.push_back(y.back());
  c.Cost(Joined(result, {inner}));
  c.Out(result);
}

// Each matrix of an operand, for each of the result's, with its rows along the inner axis.
std::vector<float> RowsToMultiply(const Operand* operand, bool turns, Ints batch) {
  Array x = ArrayOf(operand);
  if (x.dims.size() == 1) x.dims.insert(x.dims.begin(), 1), turns = false;
  Ints steps = StepsOf(x.dims);
  const size_t rows = steps.size() - 2;
  if (turns) {
    Ints dims = x.dims;
    std::swap(dims[rows], dims.back()), std::swap(steps[rows], steps.back());
    x = x.Strided(0, dims, steps);
  }
  batch.insert(batch.end(), {x.dims[rows], x.dims.back()});
  return x.BroadcastTo(batch).Floats();
}

Array FoldProduct(const Call& c) {
  constexpr int64_t kMostProducts = 1 << 26;
  const bool turns_x = c.Takes("trans_x") && c.Flag("trans_x");
  const bool turns_y = c.Takes("trans_y") && c.Flag("trans_y");
  const Ints x = Declared(c.In());
  Ints batch = ResultShape(c);
  const size_t matrix_axes = (x.size() > 1) + (c.In("Y").size() > 1);
  if (x.empty() || c.In("Y").empty() || batch.size() < matrix_axes) throw CannotTell();
  const int64_t inner = x[x.size() - 1 - (turns_x && x.size() > 1)];
  const int64_t count = ElementCount(batch).value_or(0);
  const int64_t columns = c.In("Y").size() > 1 ? batch.back() : 1;
  const int64_t rows = x.size() > 1 ? batch[batch.size() - matrix_axes] : 1;
  if (c.Tensor()->fact.type != VarType::FP32 || c.Tensor("Y")->fact.type != VarType::FP32 ||
      count == 0 || inner > kMostProducts / count ||
      count / std::min(rows, columns) * inner > kMostProducts / 16)
    throw CannotTell();
  batch.resize(batch.size() - matrix_axes);
  const std::vector<float> left = RowsToMultiply(c.Tensor(), turns_x, batch);
  const std::vector<float> right = RowsToMultiply(c.Tensor("Y"), !turns_y, batch);
  if (std::ssize(left) != count / columns * inner || std::ssize(right) != count / rows * inner)
    throw CannotTell();
  return Generated(c, [&](int64_t i) {
    const auto row = left.begin() + i / columns * inner;
    const auto column = right.begin() + (i / columns / rows * columns + i % columns) * inner;
    return Number(std::inner_product(row, row + inner, column, 0.0, std::plus<double>(),
                                     std::multiplies<double>()));
  });
}

void InferMul(Call& c) {
  const Dims& x = c.In();
  const Dims& y = c.In("Y");
  const size_t x_cut = Axis(c.Int("x_num_col_dims"), x.size());
  const size_t y_cut = Axis(c.Int("y_num_col_dims"), y.size());
  const Dim inner = Agree(Product(x, x_cut), Product(y, 0, y_cut), "the inner dimensions differ");
  const Dims result = Joined(Part(x, 0, x_cut), Part(y, y_cut));
  c.Cost(Joined(result, {inner}));
  c.Out(result);
}

Dim ChannelsOf(const Call& c) {
  const Dims& x = c.In();
  const bool last = c.Takes("data_layout") && c.Text("data_layout").ends_with('C');
  const Dim& channels = x[Axis(last ? -1 : 1, x.size())];
  if (!c.Has("Scale")) return channels;
  return Agree(channels, Product(c.In("Scale")), "the channels do not match the scale");
}

void InferBatchNorm(Call& c) {
  c.Out(c.In());
  const Dim channels =
      Agree(ChannelsOf(c), Product(c.In("Mean")), "the channels do not match the mean");
  for (const char* name : {"Mean", "Variance"}) {
    // A legacy op writes it back, so its later readers must see the size that they were given.
    const std::optional<Dims>& own = c.Tensor(name)->fact.dims;
    c.Set(Cat(name, "Out"), own && own->size() == 1 ? *own : Dims{channels});
    c.Set(Cat("Saved", name), {channels});
  }
}

void InferLayerNorm(Call& c) {
  const Dims& x = c.In();
  const size_t axis = Axis(c.Int("begin_norm_axis"), x.size());
  if (c.Has("Scale"))
    Agree(Product(x, axis), Product(c.In("Scale")), "the normalised size does not match the scale");
  c.Out(x);
  // Paddle 2.6 stopped flattening the statistics.
  for (const char* result : {"Mean", "Variance"})
    c.Set(result, c.DeclaredRank(result) == 1U ? Dims{Product(x, 0, axis)} : Part(x, 0, axis));
}

void InferGroupNorm(Call& c) {
  ChannelsOf(c);
  c.Out(c.In());
  for (const char* result : {"Mean", "Variance"}) c.Set(result, {c.In()[0], c.Int("groups")});
}

void InferInstanceNorm(Call& c) {
  const Dim channels = ChannelsOf(c);
  c.Out(c.In());
  for (const char* result : {"SavedMean", "SavedVariance"}) c.Set(result, {c.In()[0] * channels});
}

// The first version takes ids with a last dimension of 1.
template <size_t kDroppedAxes>
void InferEmbedding(Call& c) {
  const Dims& ids = c.In("Ids");
  c.Out(Joined(Part(ids, 0, ids.size() - kDroppedAxes), {c.In("W", 2)[1]}));
}

Array FoldEmbedding(const Call& c) {
  const Array table = ArrayOf(c.Tensor("W"));
  const int64_t width = c.In("W", 2)[1].declared();
  const int64_t padding = c.Int("padding_idx");
  const Elements ids(ArrayOf(c.Tensor("Ids")));
  const Elements rows(table);
  return Generated(c, [&](int64_t i) {
    const int64_t id = ids[i / width].exact().value_or(-1);
    if (id < 0 || id >= table.dims[0]) throw CannotTell();
    return id == padding ? Number(0) : rows[id * width + i % width];
  });
}

void InferLinear(Call& c) {
  const Dims& x = c.In();
  const Dims& weight = c.In("Weight", 2);
  const size_t inner = c.Flag("transpose_weight") ? 1 : 0;
  Agree(x[Axis(-1, x.size())], weight[inner], "the inner dimensions differ");
  c.Cost(Joined(x, {weight[1 - inner]}));
  c.Out(Joined(Part(x, 0, x.size() - 1), {weight[1 - inner]}));
}

// Paddle 2 has no kernel without these two.
void FinishBatchNorm(Call& c, Emit& emit) {
  if (!c.Has("Scale")) c["Scale"] = emit.FilledLike(c.Tensor("Mean"), 1);
  if (!c.Has("Bias")) c["Bias"] = emit.FilledLike(c.Tensor("Mean"), 0);
}

const Operand* Turned(const Operand* x, bool turns, Onnx& o) {
  Ints order = turns ? AxesFrom(0, Call::DimsOf(x).size()) : Ints();
  if (order.size() < 2) return x;
  std::swap(order.back(), order[order.size() - 2]);
  return o.Transpose(x, order);
}

const Operand* ProductToOnnx(Call& c, Onnx& o) {
  const Operand* x = Turned(c.Tensor(), c.Flag("trans_x"), o);
  const Operand* y = Turned(c.Tensor("Y"), c.Flag("trans_y"), o);
  // ONNX Runtime gives a wrong product of a transposed matrix and a vector.
  const bool is_vector = y->fact.dims && y->fact.dims->size() == 1;
  const Operand* product = o.Node("MatMul", {x, is_vector ? o.Unsqueeze(y, {1}) : y});
  return is_vector ? o.Along("Squeeze", product, -1) : product;
}

Term DefineFirstProduct(Defining& d) {
  if (d.Int("head_number") != 1) Refuse("it has several heads");
  if (MayDropAnAxis(d)) Refuse("Paddle gives it the lower of its operands' ranks");
  return d().Apply("matmul_v2", {{"Y", d("Y")},
                                 {"trans_x", d.Flag("transpose_X")},
                                 {"trans_y", d.Flag("transpose_Y")}}) *
         d.Value("alpha");
}

Term DefineMul(Defining& d) {
  const Term x = d();
  const Term y = d("Y");
  const int64_t x_cut = x.Axis(d.Int("x_num_col_dims"));
  const int64_t y_cut = y.Axis(d.Int("y_num_col_dims"));
  const Term matrix = y.Flatten(y_cut, y.rank() - 1).Flatten(0, y_cut - 1);
  const Term product = x.Flatten(x_cut, x.rank() - 1).With("matmul_v2", matrix);
  return y_cut + 1 == y.rank() ? product : product.ToSizes(x.Sizes(0, x_cut) + y.Sizes(y_cut));
}

// The scale or the bias of a norm, which ONNX does not let be left out.
const Operand* NormWeight(const Call& c, std::string_view name, const Dims& dims, Onnx& o) {
  if (!Product(dims).fixed()) Refuse("the size that it normalises is not fixed");
  if (c.Has(name)) return o.Reshape(o.Cast(c.Tensor(name), c.Type()), Declared(dims));
  return o.Op("fill_constant",
              {{"dtype", c.Type()}, {"shape", Declared(dims)}, {"value", name == "Scale"}});
}

const Operand* BatchNormToOnnx(Call& c, Onnx& o) {
  if (!UsesStoredStatistics(c)) Refuse("it is in training mode");
  if (c.Text("data_layout").ends_with('C') && c.In().size() > 2) Refuse("its channels are last");
  for (const char* name : {"Mean", "Variance"})
    GiveIfWanted(c, Cat(name, "Out"), c.Tensor(name), o);
  Operands inputs = {c.Tensor()};
  for (const char* name : {"Scale", "Bias", "Mean", "Variance"})
    inputs.push_back(NormWeight(c, name, {Product(c.In("Mean"))}, o));
  return o.Node("BatchNormalization", inputs, {{"epsilon", c.Real("epsilon")}});
}

// Those over the axes of `x` from that one on.
void GiveStatistics(const Call& c, const Term& x, int64_t first, Onnx& o) {
  if (c.Outputs("Mean").empty() && c.Outputs("Variance").empty()) return;
  const Term rows = x.Flatten(first, x.rank() - 1);
  const Term centred = rows - rows.Reduce("reduce_mean", {-1}, true);
  for (const auto& [name, of] : {std::pair("Mean", rows), {"Variance", centred * centred}}) {
    const Term mean = of.Reduce("reduce_mean", {-1});
    GiveIfWanted(c, name, (c.DeclaredRank(name) == 1U ? mean.Flat() : mean).get(), o);
  }
}

// Toolchains know it as the instance norm of its groups.
const Operand* GroupNormToOnnx(Call& c, Onnx& o) {
  const int64_t channels = c.Text("data_layout").ends_with('C') ? -1 : 1;
  const Term x = Term(c.Tensor(), o).Move(channels, 1);
  const Term groups = x.Reshape({0, c.Int("groups"), -1});
  GiveStatistics(c, groups, 2, o);
  if (c.Type() == VarType::FP64) Refuse("ONNX Runtime would compute it in float32");
  Term y(
      o.ReshapeLike(groups.Apply("instance_norm", {{"epsilon", c.Real("epsilon")}}).get(), x.get()),
      o);
  const auto by_channel = [&](std::string_view name) {
    return Term(c.Tensor(name), o).Cast(x.type()).Flat().Along(1, x.rank());
  };
  if (c.Has("Scale")) y = y * by_channel("Scale");
  if (c.Has("Bias")) y = y + by_channel("Bias");
  return y.Move(1, channels).get();
}

const Operand* LayerNormToOnnx(Call& c, Onnx& o) {
  const size_t axis = Axis(c.Int("begin_norm_axis"), c.In().size());
  GiveStatistics(c, {c.Tensor(), o}, static_cast<int64_t>(axis), o);
  Dims dims = Part(c.In(), axis);
  if (dims.size() == 1 && c.Has("Scale")) dims = {Product(c.In("Scale"))};
  return o.Node("LayerNormalization",
                {c.Tensor(), NormWeight(c, "Scale", dims, o), NormWeight(c, "Bias", dims, o)},
                {{"axis", static_cast<int64_t>(axis)}, {"epsilon", c.Real("epsilon")}});
}

const Operand* InstanceNormToOnnx(Call& c, Onnx& o) {
  if (c.In().size() < 3) Refuse("it has nothing to normalise over");
  const Dims dims = {ChannelsOf(c)};
  return o.Node("InstanceNormalization",
                {c.Tensor(), NormWeight(c, "Scale", dims, o), NormWeight(c, "Bias", dims, o)},
                {{"epsilon", c.Real("epsilon")}});
}

const Operand* EmbeddingToOnnx(Call& c, Onnx& o) {
  const Operand* ids = c.Tensor("Ids");

  const Operand* rows =
      IsConstant(ids) ? o.Reshape(o.Gather(c.Tensor("W"), 0, o.Reshape(ids, {-1})), ResultShape(c))
                      : o.Node("Gather", {c.Tensor("W"), ids});
  if (c.Int("padding_idx") == -1) return rows;
  const Operand* is_padding = o.Node("Equal", {ids, o.ScalarOf(c, "padding_idx", ids->fact.type)});
  return o.Where(o.Along("Unsqueeze", is_padding, -1), o.Scalar(0, c.Type()), rows);
}

OpDef BatchNorm(std::string_view name) {
  return {
      .name = name,
      .params = {Data(), Input("Mean"), Input("Variance"), Maybe("Scale"), Maybe("Bias"),
                 Maybe("MomentumTensor"), Flag("is_test", false), Float("momentum", 0.9),
                 Float("epsilon", 1e-5), AnyLayout("data_layout"), Flag("use_global_stats", false),
                 Flag("trainable_statistics", false)},
      .results = {{"Y"},
                  {.name = "MeanOut", .same_as = "Mean"},
                  {.name = "VarianceOut", .same_as = "Variance"},
                  {"SavedMean"},
                  {"SavedVariance"},
                  // It is for training, and Paddle-Lite refuses it.
                  {"ReserveSpace", Result::kOptional | Result::kScratch, VarType::UINT8}},
      .pir = {{name, {"X", "Mean", "Variance", "Scale", "Bias"}, {{"data_layout", "data_format"}}}},
      .infer = InferBatchNorm,
      .finish = FinishBatchNorm,
      .onnx = BatchNormToOnnx,
      .for_pir = [](Call& c, Emit&) { c["MomentumTensor"] = {}; },
      .leaves_weights = true};
}

// Only GPUs have a kernel for it.
OpDef SyncBatchNorm() {
  OpDef def = ForPir(Newer(BatchNorm("sync_batch_norm")), Define);
  return WithDefinition(std::move(def), [](Defining& d) { return d.As("batch_norm"); });
}

}  // namespace

bool UsesStoredStatistics(const Call& c) {
  return c.Flag("use_global_stats") || (c.Flag("is_test") && !c.Flag("trainable_statistics"));
}

std::vector<OpDef> LayerOps() {
  const std::vector<Param> normalised = {Data(), Maybe("Scale"), Maybe("Bias")};
  const Words scaled = {"X", "Scale", "Bias"};
  return {
      {.name = "matmul_v2",
       .params = {Data(), Data("Y"), Flag("trans_x", false), Flag("trans_y", false)},
       .pir = {{"matmul", {"X", "Y"}, {{"trans_x", "transpose_x"}, {"trans_y", "transpose_y"}}}},
       .types = kWide | kBytes | kComplex,
       .infer = [](Call& c) { Multiplied(c, c.Flag("trans_x"), c.Flag("trans_y")); },
       .fold = FoldProduct,
       .onnx = ProductToOnnx},
      {.name = "matmul",
       .params = {Data(), Data("Y"), Flag("transpose_X", false), Flag("transpose_Y", false),
                  Float("alpha", 1), Int("head_number", 1)},
       .types = kFloats | kBytes,
       .infer = [](Call& c) { Multiplied(c, c.Flag("transpose_X"), c.Flag("transpose_Y")); },
       .define = DefineFirstProduct},
      {.name = "bmm",
       .params = {Data(), Data("Y")},
       .pir = {{"bmm", {"X", "Y"}}},
       .infer = [](Call& c) { Multiplied(c, false, false); },
       .fold = FoldProduct,
       .onnx = "MatMul"},
      {.name = "linear_v2",
       .params = {Data(), Data("Weight"), Data("Bias"),
                  Flag("transpose_weight", false).With(Param::kPirOnly)},
       .pir = {{"linear_v2", {"X", "Weight", "Bias"}}},
       .infer = InferLinear,
       .finish = LinearAsProduct,
       .is_hidden = true,
       .onnx = [](Call& c, Onnx& o) { return LinearAsProduct(c, o), o.Afresh(c); }},
      {.name = "mul",
       .params = {Data(), Data("Y"), Int("x_num_col_dims", 1), Int("y_num_col_dims", 1)},
       .types = kFloats | kBytes,
       .infer = InferMul,
       .define = DefineMul},
      BatchNorm("batch_norm"),
      SyncBatchNorm(),
      {.name = "layer_norm",
       .params = normalised + std::vector{Float("epsilon", 1e-5), Int("begin_norm_axis", 1)},
       .results = {{"Y"}, {"Mean"}, {"Variance"}},
       .pir = {{"layer_norm", scaled}},
       .infer = InferLayerNorm,
       .finish = [](Call& c, Emit&) { CountFromFront(c, "X", {"begin_norm_axis"}); },
       .onnx = LayerNormToOnnx},
      {.name = "group_norm",
       .params = normalised + std::vector{Float("epsilon", 1e-5).WideInPir(4), Int("groups", -1),
                                          AnyLayout("data_layout")},
       .results = {{"Y"}, {"Mean"}, {"Variance"}},
       .pir = {{"group_norm", scaled, {{"data_layout", "data_format"}}}},
       .infer = InferGroupNorm,
       .onnx = GroupNormToOnnx},
      {.name = "instance_norm",
       .params = normalised + std::vector{Float("epsilon", 1e-5)},
       .results = {{"Y"}, {"SavedMean", Result::kScratch}, {"SavedVariance", Result::kScratch}},
       .pir = {{"instance_norm", scaled}},
       .infer = InferInstanceNorm,
       .onnx = InstanceNormToOnnx},
      {.name = "lookup_table_v2",
       .params = {Indices("Ids"), Data("W"), Long("padding_idx", -1),
                  Flag("sparse", false).With(Param::kPirOnly)},
       .pir = {{"embedding", {"Ids", "W"}}},
       .types = kFloats | kInt8,
       .infer = InferEmbedding<0>,
       .fold = FoldEmbedding,
       .onnx = EmbeddingToOnnx},
      {.name = "lookup_table",
       .params = {Indices("Ids"), Data("W"), Long("padding_idx", -1), Flag("is_sparse", false),
                  Flag("is_distributed", false), Flag("remote_prefetch", false),
                  Text("entry_config", ""), Flag("is_test", false), Text("entry", "none"),
                  Text("table_class", "none"), TextList("table_names", Ints()),
                  Int("trainer_id", 0), Flag("grad_inplace", false), TextList("epmap", Ints()),
                  LongList("height_sections", Ints())},
       .types = kFloats | kInt8 | kInt16,
       .infer = InferEmbedding<1>,
       .define =
           [](Defining& d) {
             return d.As("lookup_table_v2", {{"Ids", d("Ids").Squeeze({-1})}});
           }},
  };
}

}  // namespace pdesc::ops
