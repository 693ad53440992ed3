// Ops that make a tensor from sizes.

#include "ops/families/family.h"

namespace pdesc::ops {
namespace {

Term Eye(Defining& d) {
  const Term rows = d.Scalar("num_rows", VarType::INT32);
  const Term columns =
      d.Value("num_columns") == Number(-1) ? rows : d.Scalar("num_columns", VarType::INT32);
  return Same(rows.Count().Unsqueeze({1}), columns.Count()).Cast(d.Type());
}

// Paddle counts the first half from the start, and the second from the stop.
Term Linspace(Defining& d) {
  const DataType type = d.Type() == VarType::FP32 ? VarType::FP32 : VarType::FP64;
  const Term start = d.Scalar("Start", d.Type()).Cast(type);
  const Term stop = d.Scalar("Stop", d.Type()).Cast(type);
  const Term count = d.Scalar("Num", VarType::INT32);
  const Term gaps = Max(count - 1, 1).Cast(type);
  const Term step = (stop - start) / gaps;
  const Term places = count.Count();
  const Term steps = places.Cast(type);
  return Choose(places < Max(count / 2, 1), steps * step + start, stop - (gaps - steps) * step)
      .Cast(d.Type());
}

void FinishLinspace(Call& c, Emit& emit) {
  const Defining d(c, emit);
  for (const char* name : {"Start", "Stop", "Base"}) {
    if (c.Takes(name)) c[name] = d.Scalar(name, c.Type());
  }
  c["Num"] = d.Scalar("Num", VarType::INT32);
}

Term ElementTotal(Defining& d) {
  Term total = d.Whole(1);
  for (const Term& size : d("Input").Sizes()) total = total * size;
  return total.Cast(d.Type()).Squeeze({0});
}

Term SequenceMask(Defining& d) {
  const Term lengths = d().Cast(IsIntegral(d().type()) ? VarType::INT32 : d().type());
  Term longest = d.Scalar("maxlen", VarType::INT32);
  if (const Number given = d.Value("maxlen"); !given.whole().IsAtLeast(0)) {
    const Term most = lengths.Flat().Reduce("reduce_max", {0}, true).Cast(VarType::INT32);
    longest = given.is_known() ? most : Choose(longest < 0, most, longest);
  }
  return (longest.Count().Cast(lengths.type()) < lengths.Unsqueeze({-1})).Cast(d.Type());
}

Term Logspace(Defining& d) {
  if (IsIntegral(d.Type())) Refuse("a power that is rounded down may come out one less");
  const Term powers =
      d.Op("linspace",
           {{"Start", d("Start")}, {"Stop", d("Stop")}, {"Num", d("Num")}, {"dtype", d.Type()}});
  return (powers.Like(0) + d.Scalar("Base", d.Type())).With("elementwise_pow", powers);
}

// Unlike a range, it includes its end.
Term ClosedRange(Defining& d) {
  const Term start = d.Scalar("start", d.Type());
  const Term step = d.Scalar("step", d.Type());
  const Term steps = (d.Scalar("end", d.Type()) - start).Abs() / step.Abs();
  return (steps.Cast(VarType::INT32) + 1).Count().Cast(d.Type()) * step + start;
}

bool IsLower(const Call& c) { return c.def().name == "tril_indices"; }

Ints RowsAndColumns(const Call& c) {
  const Ints sides = {c.Int(c.def().params[0].name), c.Int(c.def().params[1].name)};
  Require(std::ranges::min(sides) >= 0 && std::ranges::max(sides) <= INT32_MAX &&
              c.Int("offset") >= INT32_MIN && c.Int("offset") <= INT32_MAX,
          "its sizes or its offset are out of range");
  return sides;
}

void InferTriangle(Call& c) {
  const Ints sides = RowsAndColumns(c);
  // The places on or below a diagonal: a triangle, less the parts of it outside the matrix.
  const auto below = [&](int64_t offset) {
    const auto triangle = [](int64_t side) { return side > 0 ? side * (side + 1) / 2 : 0; };
    offset = std::clamp(offset, -sides[0], sides[1]);
    const int64_t width = std::min(sides[0] + offset, sides[1]);
    return triangle(width) - triangle(offset) + (sides[0] + offset - width) * sides[1];
  };
  c.Out(
      {2, IsLower(c) ? below(c.Int("offset")) : sides[0] * sides[1] - below(c.Int("offset") - 1)});
}

Term TrianglePlaces(Defining& d) {
  const Ints sides = RowsAndColumns(d);
  const int64_t inward = IsLower(d) ? sides[0] + d.Int("offset") : sides[1] - d.Int("offset");
  if (std::min({inward, sides[0], sides[1]}) <= 0) Refuse("its result is empty");
  const Term diagonals = d.Whole(sides[1]).Count() - d.Whole(sides[0]).Count().Unsqueeze({1});
  const Term is_inside = IsLower(d) ? diagonals <= d.Int("offset") : diagonals >= d.Int("offset");
  return d.Op("where_index", {{"Condition", is_inside}}).Transpose({1, 0}).Cast(d.Type());
}

OpDef Triangle(std::string_view name, std::string_view rows, std::string_view columns) {
  return {
      .name = name,
      .params = {Int(rows, 0), Int(columns, 0), Int("offset", 0), Dtype("dtype", VarType::INT64)},
      .results = {{"out"}},
      .pir = {{.name = name, .operands = {}, .has_place = true}},
      .types = kInts,
      .infer = InferTriangle,
      .type = FromDtype,
      .define = TrianglePlaces};
}

}  // namespace

std::vector<OpDef> MakingOps() {
  const Param dtype = Dtype("dtype", VarType::FP32);
  return {
      {.name = "eye",
       .params = {Long("num_rows"), Long("num_columns", -1), dtype},
       .pir = {{.name = "eye", .operands = {"num_rows", "num_columns"}, .has_place = true}},
       .types = kWide,
       .type = FromDtype,
       .define = Eye},
      {.name = "linspace",
       .params = {Input("Start"), Input("Stop"), Input("Num"), Dtype("dtype")},
       .pir = {{.name = "linspace", .operands = {"Start", "Stop", "Num"}, .has_place = true}},
       .types = kWide,
       .infer = [](Call& c) { c.Out({AsSize(c.Values("Num", 1)[0])}); },
       .type = FromDtype,
       .finish = FinishLinspace,
       .define = Linspace},
      {.name = "size",
       .params = {Data("Input")},
       .pir = {{"numel", {"Input"}}},
       .types = kBool | kWide,
       .infer = [](Call& c) { c.Out({}, Numbers{Product(c.In("Input"))}); },
       .type = [](const Call&) { return VarType::INT64; },
       .define = ElementTotal},
      {.name = "sequence_mask",
       .params = {Data(), Int("maxlen", -1).OrFrom("MaxLenTensor"), Dtype("out_dtype")},
       .results = {{"Y"}},
       .pir = {{"sequence_mask", {"X", "maxlen"}}},
       .types = kInts,
       .type = [](const Call& c) { return TypeIn(c, "out_dtype"); },
       // Paddle 2 takes no negative length from a tensor.
       .finish = [](Call& c,
                    Emit&) { c.needs_definition = c.spelling && c["maxlen"].is_run_time(); },
       .define = SequenceMask},
      {.name = "fill_zeros_like",
       .params = {Data()},
       .types = kBool | kWide,
       .infer = SameShape,
       .define = [](Defining& d) { return d().Like(0); }},
      {.name = "empty",
       .params = {LongList("shape", Ints()).OrFrom("ShapeTensor", "ShapeTensorList"), dtype},
       .pir = {{.name = "empty", .operands = {"shape"}, .has_place = true}},
       .types = kBool | kReals,
       .infer = OfThatShape,
       .type = FromDtype,
       .finish = DefineIfFromPir,
       .define =
           [](Defining& d) {
             return d.Op("fill_constant", {{"shape", d["shape"]}, {"dtype", d.Type()}});
           },
       .for_pir = Define},
      {.name = "logspace",
       .params = {Input("Start"), Input("Stop"), Input("Num"), Input("Base"), Dtype("dtype")},
       .pir = {{.name = "logspace",
                .operands = {"Start", "Stop", "Num", "Base"},
                .has_place = true}},
       .types = kWide,
       .infer = [](Call& c) { c.Out({AsSize(c.Values("Num", 1)[0])}); },
       .type = FromDtype,
       .finish = FinishLinspace,
       .define = Logspace},
      Newer({.name = "range_v2",
             .params = {Input("start"), Input("end"), Input("step"), dtype},
             .results = {{"out"}},
             .pir = {{.name = "range_v2", .operands = {"start", "end", "step"}, .has_place = true}},
             .types = kWide,
             .type = FromDtype,
             .define = ClosedRange}),
      Triangle("tril_indices", "rows", "cols"),
      Triangle("triu_indices", "row", "col"),
  };
}

}  // namespace pdesc::ops
