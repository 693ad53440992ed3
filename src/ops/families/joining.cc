// Ops that join tensors, and that take one apart.

#include "ops/families/family.h"

namespace pdesc::ops {
namespace {

constexpr int64_t kMostParts = 1 << 16;

// The elements of tensors joined along their first axis, as far as they are known.
std::optional<Numbers> JoinedElements(const Operands& parts, const Dims& dims) {
  const int64_t count = Product(dims).declared();
  const auto is_known = [](const Operand* part) { return part->fact.elements.has_value(); };
  const auto is_fixed = [](const Operand* part) {
    return Product(Call::DimsOf(part)).declared() >= 0;
  };
  if (count < 0 || count > kMostElements || std::ranges::none_of(parts, is_known) ||
      !std::ranges::all_of(parts, is_fixed))
    return std::nullopt;
  Numbers joined;
  for (const Operand* part : parts) std::ranges::move(ElementsOf(part), std::back_inserter(joined));
  return joined;
}

// The shape that all parts have, but on the axis `free`, where they add up.
Dims Common(const Operands& parts, size_t free) {
  Dims dims = Call::DimsOf(parts[0]);
  for (size_t p = 1; p < parts.size(); ++p) {
    const Dims& other = Call::DimsOf(parts[p]);
    // Paddle passes over an empty tensor.
    if (other.size() != dims.size() && Product(other) * Product(dims) == 0) throw CannotTell();
    Require(other.size() == dims.size(), "the inputs differ in rank");
    for (size_t i = 0; i < dims.size(); ++i)
      dims[i] =
          i == free ? dims[i] + other[i] : Agree(dims[i], other[i], "the inputs differ in shape");
  }
  return dims;
}

void InferConcat(Call& c) {
  if (!c.Value("axis").is_known()) return c.Out(UnknownSizes(c.In().size()));
  const size_t axis = Axis(c.Int("axis"), c.In().size());
  const Dims dims = Common(c["X"].tensors, axis);
  c.Out(dims, axis == 0 ? JoinedElements(c["X"].tensors, dims) : std::nullopt);
}

void InferStack(Call& c) {
  const size_t axis = Axis(c.Int("axis"), c.In().size() + 1);
  const Operands& parts = c["X"].tensors;
  Dims dims = Common(parts, SIZE_MAX);
  dims.insert(dims.begin() + static_cast<ptrdiff_t>(axis), std::ssize(parts));
  c.Out(dims, axis == 0 ? JoinedElements(parts, dims) : std::nullopt);
}

size_t PartCount(int64_t count) {
  Require(count > 0 && count <= kMostParts,
          "the number of its results must be known, and from 1 to ", kMostParts);
  return static_cast<size_t>(count);
}

Dims Sections(const Call& c, const Dim& whole) {
  const int64_t count = c.Int("num");
  if (count > 0) {
    Require(
        !c.outputs[0].empty() || (c["sections"].numbers.empty() && !c["sections"].is_run_time()),
        "it takes sections or num, not both");
    Require(whole.fixed().value_or(0) % count == 0, "the axis does not divide into its parts");
    return Dims(PartCount(count), FloorDiv(whole, count));
  }
  Dims sections = AsSizes(c.Values("sections"));
  PartCount(std::ssize(sections));
  Dim left = whole;
  for (const Dim& section : sections) left = section == -1 ? left : left - section;
  const auto open = std::ranges::find(sections, Dim(-1));
  Require(open == sections.end() ? left.fixed().value_or(0) == 0 : left.fixed().value_or(0) >= 0,
          "its sections do not add up to the axis");
  if (open != sections.end()) *open = left;
  return sections;
}

void InferSplit(Call& c) {
  Dims dims = c.In();
  const std::optional<Numbers>& all = c.Tensor()->fact.elements;
  const size_t axis = Axis(c.Int("axis"), dims.size());
  const Dims sections = Sections(c, dims[axis]);
  Dim start = 0;
  for (const Dim& section : sections) {
    dims[axis] = section;
    const Dim end = start + section;
    std::optional<Numbers> part;
    if (all && dims.size() == 1 && start.declared() >= 0 && end.declared() >= start.declared() &&
        end.declared() <= std::ssize(*all))
      part.emplace(all->begin() + start.declared(), all->begin() + end.declared());
    c.Out(dims, part);
    start = end;
  }
}

void InferUnstack(Call& c) {
  const Dims& x = c.In();
  const std::optional<Numbers>& all = c.Tensor()->fact.elements;
  const size_t axis = Axis(c.Int("axis"), x.size());
  const int64_t asked = c.outputs[0].empty() ? c.Int("num") : std::ssize(c.outputs[0]);
  const size_t count = PartCount(
      Agree(x[axis], asked > 0 ? asked : x[axis], "the axis does not match the number of results")
          .declared());
  for (size_t i = 0; i < count; ++i) {
    c.Out(Joined(Part(x, 0, axis), Part(x, axis + 1)),
          all && x.size() == 1 ? std::optional(Numbers{(*all)[i]}) : std::nullopt);
  }
}

void FinishSplit(Call& c, Emit&) {
  CountFromFront(c, "X", {"axis"});
  if (c["sections"].is_run_time()) c["sections"].numbers.assign(c.outputs[0].size(), -1);
}

Array FoldJoin(const Call& c) {
  const bool stacks = c.def().name == "stack";
  const size_t axis = Axis(c.Int("axis"), c.In().size() + stacks);
  std::vector<Array> parts;
  for (const Operand* tensor : c["X"].tensors) {
    Array& part = parts.emplace_back(ArrayOf(tensor));
    Require(part.type == c.Type() && part.dims.size() == c.In().size(), "the inputs differ");
    part.dims.insert(part.dims.begin() + static_cast<ptrdiff_t>(axis), stacks, 1);
  }
  return Concatenated(parts, axis);
}

const Operand* ConcatToOnnx(Call& c, Onnx& o) {
  const Operands& parts = c["X"].tensors;
  return parts.size() == 1 ? parts[0] : o.Node("Concat", parts, {{"axis", c.Int("axis")}});
}

const Operand* StackToOnnx(Call& c, Onnx& o) {
  Operands parts = c["X"].tensors;
  for (const Operand*& part : parts) part = o.Unsqueeze(part, {c.Int("axis")});
  return o.Concat(parts, c.Int("axis"));
}

const Operand* SplitToOnnx(Call& c, Onnx& o) {
  const Operands& parts = c.outputs[0];
  const size_t axis = Axis(c.Int("axis"), c.In().size());
  Onnx::Attributes attributes = {{"axis", static_cast<int64_t>(axis)}};
  Operands inputs = {c.Tensor()};
  Ints sizes;
  for (const Operand* part : parts) {
    const Dims dims = part->fact.dims.value_or(Dims());
    sizes.push_back(axis < dims.size() ? dims[axis].declared() : -1);
  }
  if (ElementCount(sizes) && IsConstant(c.Tensor())) {
    for (int64_t i = 0, end = 0; i < std::ssize(parts); ++i)
      end += sizes[i],
          o.Give(parts[i], o.Slice(c.Tensor(), static_cast<int64_t>(axis), end - sizes[i], end));
    return parts[0];
  }
  if (ElementCount(sizes)) {
    o.opset() < 13 ? void(attributes.emplace_back("split", sizes))
                   : inputs.push_back(o.List(sizes));
  } else if (c.Int("num") > 0) {
    if (o.opset() >= 18) attributes.emplace_back("num_outputs", std::ssize(parts));
  } else {
    o.Need(13);
    // One of them may be -1, for the rest.
    const Operand* given = o.ListOf(c["sections"]);
    const Operand* rest = o.Minus(o.Size(c.Tensor(), axis), o.Along("ReduceSum", given, 0, true));
    inputs.push_back(o.Where(o.Node("Less", {given, o.List({0})}), o.Scale(rest, 1, -1), given));
  }
  const Operands results = o.Nodes("Split", inputs, attributes, parts.size());
  return o.GiveAll(parts, results), results[0];
}

const Operand* UnstackToOnnx(Call& c, Onnx& o) {
  Operands results;
  while (results.size() < c.outputs[0].size()) {
    results.push_back(o.Node("Gather", {c.Tensor(), o.Scalar(results.size(), VarType::INT64)},
                             {{"axis", c.Int("axis")}}));
  }
  return o.GiveAll(c.outputs[0], results), results[0];
}

}  // namespace

std::vector<OpDef> JoiningOps() {
  const Param parts = Data().With(Param::kList);
  const Param axis = Int("axis", 0).OrFrom("AxisTensor");
  return {
      {.name = "concat",
       .params = {parts, axis},
       .pir = {{"concat", {"X", "axis"}}},
       .types = kAllTypes,
       .infer = InferConcat,
       .fold = FoldJoin,
       .onnx = ConcatToOnnx},
      {.name = "stack",
       .params = {parts, Int("axis", 0)},
       .results = {{"Y"}},
       .pir = {{"stack"}},
       .types = kAllTypes,
       .infer = InferStack,
       .fold = FoldJoin,
       .onnx = StackToOnnx},
      {.name = "split",
       .params = {Data(), IntList("sections", Ints()).OrFrom({}, "SectionsTensorList"),
                  Int("num", 0), axis},
       .results = {{"Out", Result::kList}},
       .pir = {{.name = "split", .operands = {"X", "sections", "axis"}, .implied = {{"num", 0}}},
               {.name = "split_with_num",
                .operands = {"X", "axis"},
                .implied = {{"sections", Ints()}}}},
       .types = kAllTypes,
       .infer = InferSplit,
       .finish = FinishSplit,
       .onnx = SplitToOnnx,
       .for_pir =
           [](Call& c, Emit&) {
             if (c.Int("num") > 0) c["sections"] = {};
           }},
      {.name = "unstack",
       .params = {Data(), Int("axis", 0), Int("num", 0)},
       .results = {{"Y", Result::kList}},
       .pir = {{"unstack"}},
       .types = kWide | kComplex,
       .infer = InferUnstack,
       .finish = [](Call& c, Emit&) { c["num"] = c.outputs[0].size(); },
       .onnx = UnstackToOnnx,
       .for_pir = [](Call& c, Emit&) { c["num"] = c.outputs[0].size(); }},
  };
}

}  // namespace pdesc::ops
