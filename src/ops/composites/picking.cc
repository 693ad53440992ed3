// Ops that pick or overwrite elements by indices or by a mask.

#include "ops/families/family.h"
#include "ops/families/versions.h"

namespace pdesc::ops {
namespace {

// Where in the flattened `x` each index along that axis points.
Term FlatPlaces(const Term& x, const Term& index, int64_t axis) {
  Require(index.rank() == x.rank(), "its index must have the rank of its input");
  axis = x.Axis(axis);
  const auto along = [&](int64_t i) {
    return i == axis ? FromFront(index, x.Size(i)) : index.Places(i);
  };
  Term places = along(0);
  for (int64_t i = 1; i < x.rank(); ++i) places = places * x.Size(i) + along(i);
  return places;
}

// `updates` has one row for each of `places`. Not every runtime adds into a vector.
Term Scattered(const Term& x, const Term& places, const Term& updates, bool adds) {
  if (!adds) return x.Apply("scatter", {{"Ids", places}, {"Updates", updates}});
  const Ints column(x.rank() == 1, 1);
  return x.Unsqueeze(column)
      .Apply("scatter_nd_add",
             {{"Index", places.Unsqueeze({1})}, {"Updates", updates.Unsqueeze(column)}})
      .Squeeze(column);
}

Term PutAlongAxis(Defining& d) {
  const std::string& how = d.Text("Reduce");
  if (how != "assign" && (how != "add" || !d.Flag("Include_self")))
    Refuse("it neither assigns nor adds to what is there");
  const Term x = d("Input");
  const Term places = FlatPlaces(x, d("Index"), d.Int("Axis"));
  const Term values = d("Value").Cast(x.type()).Expand(places.Sizes());
  return Scattered(x.Flat(), places.Flat(), values.Flat(), how == "add").ToSizes(x.Sizes());
}

Term IndexPut(Defining& d) {
  const Term x = d("x");
  const Term value = d.Data("value");
  const Terms given = d.List("indices");
  if (given.size() == 1 && given[0].type() == VarType::BOOL && Product(value.dims()) == 1 &&
      given[0].rank() <= x.rank()) {
    const Term mask = given[0].Unsqueeze(AxesFrom(given[0].dims().size(), x.dims().size()));
    return Choose(mask, (d.Flag("accumulate") ? x : x.Like(0)) + value.Flat(), x);
  }
  Terms indices;
  for (const Term& index : given) {
    if (index.type() != VarType::BOOL) {
      indices.push_back(index);
      continue;
    }
    const Term found = d.Op("where_index", {{"Condition", index}});
    for (int64_t i = 0; i < index.rank(); ++i) indices.push_back(found.At(1, i).Squeeze({1}));
  }
  const int64_t depth = std::ssize(indices);
  Require(depth > 0 && depth <= x.rank(), "it has more indices than axes");
  Term rows = FromFront(indices[0], x.Size(0));
  for (int64_t i = 1; i < depth; ++i) rows = rows * x.Size(i) + FromFront(indices[i], x.Size(i));
  if (rows.rank() == 0) rows = rows.Flat();
  const Term updates = value.Expand(rows.Sizes() + x.Sizes(depth)).Flatten(0, rows.rank() - 1);
  return Scattered(x.Flatten(0, depth - 1), rows.Flat(), updates, d.Flag("accumulate"))
      .ToSizes(x.Sizes());
}

Term IndexAdd(Defining& d) {
  const int64_t axis = d().Axis(d.Int("axis"));
  return Scattered(d().Move(axis, 0), FromFront(d("Index").Flat(), d().Size(axis)),
                   d("AddValue").Move(axis, 0), true)
      .Move(0, axis);
}

// The rows that it names start from zero. If it overwrites, only the last update of each counts,
// and finding those takes the square of their number.
Term ScatterByAdding(Defining& d) {
  const Term x = d();
  const Term places = FromFront(d("Ids").Flat(), x.Size(0));
  Term updates = d.In("Ids").empty() ? d("Updates").Unsqueeze({0}) : d("Updates");
  if (d.Flag("overwrite")) {
    const Term turns = places.Size(0).Count();
    const Term is_repeated = Same(places.Unsqueeze({1}), places) & (turns.Unsqueeze({1}) < turns);
    const Term repeats = is_repeated.Cast(VarType::FP32).Reduce("reduce_sum", {1});
    updates = Choose(repeats.Along(0, x.rank()) > 0, updates.Like(0), updates);
  }
  const Term hits = Scattered(d.Filled({x.Size(0)}, 0, VarType::FP32), places,
                              places.Cast(VarType::FP32).Like(1), true);
  return Choose(hits.Along(0, x.rank()) > 0, Scattered(x.Like(0), places, updates, true), x);
}

// From Paddle 3 on, an index may count from the end.
void FinishScatter(Call& c, Emit& emit) {
  if (PaddleOf(c) < kPaddle30) return;
  const Term x(c.Tensor(), emit);
  if (c.Takes("Ids")) return void(c["Ids"] = FromFront({c.Tensor("Ids"), emit}, x.Size(0)));
  const Term index(c.Tensor("Index"), emit);
  if (index.Fixed(-1) > 0) c["Index"] = FromFront(index, Join(x.Sizes(0, index.Fixed(-1)), 0));
}

const Operand* ScatterToOnnx(Call& c, Onnx& o) {
  if (!c.Flag("overwrite")) return ByDefinition(c, o);
  const Operand* updates =
      c.In("Ids").empty() ? o.Unsqueeze(c.Tensor("Updates"), {0}) : c.Tensor("Updates");
  return o.Node("ScatterND",
                {c.Tensor(), o.Reshape(o.Cast(c.Tensor("Ids"), VarType::INT64), {-1, 1}), updates});
}

const Operand* ScatterAddToOnnx(Call& c, Onnx& o) {
  o.Need(16);
  if (Term(c.Tensor("Index"), o).Fixed(-1) == 0) Refuse("its indices are empty");
  return o.Node("ScatterND",
                {c.Tensor(), o.Cast(c.Tensor("Index"), VarType::INT64), c.Tensor("Updates")},
                {{"reduction", "add"}});
}

Term MaskedSelect(Defining& d) {
  const Terms pair = Together({d(), d("Mask")});
  return pair[0].Flat().Gather(0,
                               d.Op("where_index", {{"Condition", pair[1].Flat()}}).Squeeze({1}));
}

const Operand* NonzeroToOnnx(Call& c, Onnx& o) {
  if (c.In("Condition").empty()) Refuse("its input has rank 0");
  return o.Transpose(o.Node("NonZero", {o.Cast(c.Tensor("Condition"), VarType::BOOL)}), {1, 0});
}

Term RepeatInterleave(Defining& d) {
  const Term x = d();
  const int64_t axis = x.Axis(d.Int("dim"));
  if (!d.Has("RepeatsTensor")) {
    Ints times(x.dims().size() + 1, 1);
    times[axis + 1] = d.Several("Repeats", 1)[0];
    return x.Unsqueeze({axis + 1}).Apply("tile", {{"repeat_times", times}}).Flatten(axis, axis + 1);
  }
  const Term ends = d("RepeatsTensor").Cast(VarType::INT32).Flat().Apply("cumsum", {{"axis", 0}});
  const Term places = ends.Reduce("reduce_max", {0}, true).Count();
  return x.Gather(
      axis,
      d.Op("searchsorted",
           {{"SortedSequence", ends}, {"Values", places}, {"right", true}, {"out_int32", true}}));
}

void LikeIndex(Call& c) { c.Out(c.In("Index")); }

// Each row is that of the candidate which its id names.
Term Multiplex(Defining& d) {
  const Terms candidates = d.List();
  const Term rows = candidates[0].Size(0);
  return Join(candidates, 0).Gather(0, d("Ids").Flat().Cast(VarType::INT32) * rows + rows.Count());
}

Term ShardIndex(Defining& d) {
  const int64_t size = (d.Several("index_num", 1)[0] - 1) / d.Several("nshards", 1)[0] + 1;
  const Term own = d() - d().Beside(size) * d.Int("shard_id");
  return Choose((own >= 0) & (own < size), own, own.Like(d.Int("ignore_value")));
}

// The last axis of Y runs along the diagonal, and its others are the rest of those of X.
Term FillDiagonal(Defining& d) {
  const int64_t first = d().Axis(d.Int("dim1"));
  const int64_t second = d().Axis(d.Int("dim2"));
  Require(first != second && d("Y").rank() == d().rank() - 1, "its Y does not fit a diagonal");
  const Term rows = d().Size(first).Count() + std::min<int64_t>(d.Int("offset"), 0);
  const Term values = d.Data("Y").Gather(-1, Min(Max(rows, 0), d("Y").Size(-1) - 1));
  return Choose(Same(d().Places(first) + d.Int("offset"), d().Places(second)),
                values.Move(-1, first - (second < first)).Unsqueeze({second}), d());
}

}  // namespace

std::vector<OpDef> PickingOps() {
  const std::vector<std::pair<std::string_view, std::string_view>> repeats = {
      {"Repeats", "repeats"}, {"dim", "axis"}};
  return {
      {.name = "take_along_axis",
       .params = {Data("Input"), Indices("Index"), Int("Axis")},
       .results = {{"Result"}},
       .pir = {{"take_along_axis", {"Input", "Index"}, {{"Axis", "axis"}}}},
       .types = kWide,
       .infer = LikeIndex,
       .finish = DefineIfFromPir,
       .onnx =
           [](Call& c, Onnx& o) {
             return o.Node("GatherElements", {c.Tensor("Input"), c.Tensor("Index")},
                           {{"axis", c.Int("Axis")}});
           },
       .define =
           [](Defining& d) {
             return d("Input").Flat().Gather(0, FlatPlaces(d("Input"), d("Index"), d.Int("Axis")));
           }},
      {.name = "put_along_axis",
       .params = {Data("Input"), Indices("Index"), Data("Value"), Int("Axis"),
                  Text("Reduce", "assign")
                      .OneOf({"assign", "add", "mul", "multiply", "mean", "amax", "amin"}),
                  Flag("Include_self", true)},
       .results = {{"Result"}},
       .pir = {{"put_along_axis",
                {"Input", "Index", "Value"},
                {{"Axis", "axis"}, {"Reduce", "reduce"}, {"Include_self", "include_self"}}}},
       .types = kWide,
       .infer = LikeInput,
       .finish = DefineIfFromPir,
       .define = PutAlongAxis},
      {.name = "index_sample",
       .params = {Data(), Indices("Index")},
       .pir = {{"index_sample", {"X", "Index"}}},
       .types = kWide,
       .infer = LikeIndex,
       .define =
           [](Defining& d) {
             return d.As("take_along_axis", {{"Input", d()}, {"Axis", 1}});
           }},
      {.name = "index_put",
       .params = {Data("x"), Input("indices").With(Param::kList), Data("value"),
                  Flag("accumulate", false)},
       .results = {{"out"}},
       .pir = {{"index_put", {"x", "indices", "value"}}},
       .types = kBool | kWide,
       .infer = LikeInput,
       // From the second run on, Paddle's own starts from its last result.
       .finish = Define,
       .define = IndexPut,
       .for_pir = Define},
      {.name = "index_add",
       .params = {Data(), Indices("Index"), Data("AddValue"), Int("axis", 0)},
       .pir = {{"index_add", {"X", "Index", "AddValue"}}},
       .types = kWide,
       .infer = LikeInput,
       .finish = DefineIfFromPir,
       .define = IndexAdd},
      {.name = "scatter",
       .params = {Data(), Indices("Ids"), Data("Updates"), Flag("overwrite", true)},
       .pir = {{"scatter", {"X", "Ids", "Updates"}}},
       .types = kWide,
       .infer = LikeInput,
       .finish = FinishScatter,
       .onnx = ScatterToOnnx,
       .define = ScatterByAdding},
      {.name = "scatter_nd_add",
       .params = {Data(), Indices("Index"), Data("Updates")},
       .pir = {{"scatter_nd_add", {"X", "Index", "Updates"}}},
       .types = kWide,
       .infer = LikeInput,
       .finish = FinishScatter,
       .onnx = ScatterAddToOnnx},
      {.name = "where_index",
       .params = {Data("Condition")},
       .results = {{"Out", 0, VarType::INT64}},
       .pir = {{"nonzero", {"Condition"}}},
       .types = kBool | kWide,
       .infer =
           [](Call& c) {
             c.Out({Dim::Size(), std::ssize(c.In("Condition"))});
           },
       .onnx = NonzeroToOnnx},
      {.name = "masked_select",
       .params = {Data(), {"Mask", Param::kCondition}},
       .results = {{"Y"}},
       .pir = {{"masked_select", {"X", "Mask"}}},
       .types = kWide,
       .infer = [](Call& c) { c.Out({Dim::Size()}); },
       .define = MaskedSelect},
      Newer({.name = "masked_fill",
             .params = {Data("x"), {"mask", Param::kCondition}, Data("value")},
             .results = {{"out"}},
             .pir = {{"masked_fill", {"x", "mask", "value"}}},
             .types = kBool | kWide,
             .define = [](Defining& d) { return Choose(d("mask"), d.Data("value"), d("x")); }}),
      {.name = "repeat_interleave",
       .params = {Data(), Maybe("RepeatsTensor"), Int("Repeats", 0), Int("dim", 0),
                  Long("output_size", -1).With(Param::kPirOnly)},
       .pir = {{.name = "repeat_interleave", .renamed = repeats},
               {.name = "repeat_interleave_with_tensor_index",
                .operands = {"X", "RepeatsTensor"},
                .renamed = repeats,
                .implied = {{"Repeats", 0}}}},
       .types = kWide,
       .finish = [](Call& c, Emit&) { CountFromFront(c, "X", {"dim"}); },
       .define = RepeatInterleave,
       .for_pir = Define},
      {.name = "multiplex",
       .params = {Data().With(Param::kList), Indices("Ids")},
       .pir = {{"multiplex", {"X", "Ids"}}},
       .types = kWide,
       .infer = SameShape,
       .finish = DefineIfFromPir,
       .define = Multiplex},
      {.name = "shard_index",
       .params = {Data(), Int("index_num"), Int("nshards"), Int("shard_id"),
                  Int("ignore_value", -1)},
       .pir = {{"shard_index"}},
       .types = kInts,
       .infer = SameShape,
       .define = ShardIndex},
      {.name = "fill_diagonal_tensor",
       .params = {Data(), Data("Y"), Long("offset", 0), Int("dim1", 0), Int("dim2", 1)},
       .pir = {{"fill_diagonal_tensor", {"X", "Y"}}},
       .types = kBool | kWide,
       .infer = SameShape,
       .define = FillDiagonal},
  };
}

}  // namespace pdesc::ops
