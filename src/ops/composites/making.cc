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
  for (const char* name : {"Start", "Stop"}) c[name] = d.Scalar(name, c.Type());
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

void OfThatShape(Call& c) { c.Out(AsSizes(c.Values("shape"))); }

Term Zeros(const Call& c, Emit& emit) {
  return {emit.Op("fill_constant", {{"shape", c["shape"]}, {"dtype", c.Type()}}), emit};
}

const Operand* RandomToOnnx(Call& c, Onnx& o) {
  o.Warn("it draws other random numbers");
  const Operand* like = Zeros(c, o).get();
  if (c.Takes("std"))
    return o.Node("RandomNormalLike", {like}, {{"mean", c.Real("mean")}, {"scale", c.Real("std")}});
  if (c.Int("diag_num") != 0) Refuse("it has a diagonal");
  return o.Node("RandomUniformLike", {like}, {{"low", c.Real("min")}, {"high", c.Real("max")}});
}

}  // namespace

std::vector<OpDef> MakingOps() {
  const Param dtype = Dtype("dtype", VarType::FP32);
  const std::vector<Param> shaped = {
      LongList("shape", Ints()).OrFrom("ShapeTensor", "ShapeTensorList"), dtype};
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
       .params = shaped,
       .pir = {{.name = "empty", .operands = {"shape"}, .has_place = true}},
       .types = kBool | kReals,
       .infer = OfThatShape,
       .type = FromDtype,
       .finish = DefineIfFromPir,
       .define = [](Defining& d) { return Zeros(d, d.emit()); },
       .for_pir = Define},
      {.name = "gaussian_random",
       .params = shaped + std::vector{Float("mean", 0), Float("std", 1), Int("seed", 0)},
       .pir = {{.name = "gaussian", .operands = {"shape"}, .has_place = true}},
       .infer = OfThatShape,
       .type = FromDtype,
       .onnx = RandomToOnnx},
      {.name = "uniform_random",
       .params =
           shaped + std::vector{Float("min", -1), Float("max", 1), Int("seed", 0),
                                Int("diag_num", 0).LegacyOnly(), Int("diag_step", 0).LegacyOnly(),
                                Float("diag_val", 1).LegacyOnly()},
       .pir = {{.name = "uniform", .operands = {"shape", "min", "max"}, .has_place = true}},
       .infer = OfThatShape,
       .type = FromDtype,
       .onnx = RandomToOnnx},
  };
}

}  // namespace pdesc::ops
