// Products of vectors and matrices, in terms of matmul_v2.

#include "ops/composites/algebra.h"

#include <set>

#include <absl/strings/ascii.h>
#include <absl/strings/str_split.h>

#include "ops/families/family.h"

namespace pdesc::ops {
namespace {

Term MatMul(const Term& x, const Term& y) { return x.With("matmul_v2", y); }

// A tensor of an einsum, with a letter for each axis.
struct Labelled {
  bool Has(char label) const { return labels.find(label) != std::string::npos; }
  // Sums over the other axes. It must have these.
  Term As(std::string_view order) const {
    Ints others;
    std::string kept;
    for (size_t i = 0; i < labels.size(); ++i)
      order.find(labels[i]) == std::string::npos ? others.push_back(static_cast<int64_t>(i))
                                                 : kept.push_back(labels[i]);
    Ints axes;
    for (const char label : order) axes.push_back(static_cast<int64_t>(kept.find(label)));
    return x.Reduce("reduce_sum", others).Transpose(axes);
  }

  Term x;
  std::string labels;
};

// The axes under "..." get labels that are no letters, counted from the last.
std::string Spelled(std::string_view text, size_t hidden) {
  std::string labels(text);
  std::string others;
  for (; hidden > 0; --hidden) others.push_back(static_cast<char>(hidden));
  const size_t dots = labels.find("...");
  return dots == std::string::npos ? labels : labels.replace(dots, 3, others);
}

// Makes one axis of `count` from `first` on.
Term Merged(const Term& x, size_t first, size_t count) {
  const auto at = static_cast<int64_t>(first);
  return count == 0 ? x.Unsqueeze({at}) : x.Flatten(at, at + static_cast<int64_t>(count) - 1);
}

Labelled Contracted(const Labelled& a, const Labelled& b, std::string_view needed) {
  std::string batch, rows, columns, inner;
  const auto is_needed = [&](char label) { return needed.find(label) != std::string::npos; };
  for (const char label : a.labels) {
    if (b.Has(label) || is_needed(label))
      (!b.Has(label) ? rows : is_needed(label) ? batch : inner) += label;
  }
  for (const char label : b.labels) {
    if (!a.Has(label) && is_needed(label)) columns += label;
  }
  const Term left = a.As(batch + rows + inner);
  const Term right = b.As(batch + inner + columns);
  const size_t outer = batch.size() + rows.size();
  if (inner.empty()) {
    return {left.Unsqueeze(AxesFrom(outer, outer + columns.size())) *
                right.Unsqueeze(AxesFrom(batch.size(), outer)),
            batch + rows + columns};
  }
  Term product = MatMul(Merged(Merged(left, outer, inner.size()), batch.size(), rows.size()),
                        Merged(Merged(right, batch.size() + inner.size(), columns.size()),
                               batch.size(), inner.size()));
  const int64_t front = std::ssize(batch);
  if (rows.size() != 1 || columns.size() != 1)
    product =
        product.ToSizes(product.Sizes(0, front) + left.Sizes(front, front + std::ssize(rows)) +
                        right.Sizes(front + std::ssize(inner)));
  return {product, batch + rows + columns};
}

Term Einsum(Defining& d) {
  const Subscripts labels = SubscriptsOf(d);
  const std::string& wanted = labels.result;
  std::vector<Labelled> all;
  for (const Term& x : d.List("Operands")) all.push_back({x, labels.operands[all.size()]});
  Labelled sofar = all[0];
  for (size_t i = 1; i < all.size(); ++i) {
    std::string needed = wanted;
    for (size_t k = i + 1; k < all.size(); ++k) needed += all[k].labels;
    sofar = Contracted(sofar, all[i], needed);
  }
  Require(std::ranges::all_of(wanted,
                              [&](char label) {
                                return sofar.Has(label) && std::ranges::count(wanted, label) == 1;
                              }),
          "its result has a label twice, or one that no operand has");
  return sofar.As(wanted);
}

void InferEinsum(Call& c) {
  InferByDefinition(c);
  for (const Operand* x : c["Operands"].tensors)
    c.Set("InnerCache", {0}), c.Set("XShape", Call::DimsOf(x));
}

// Gauss-Jordan elimination. No rows are swapped: each step notes which one it took as its pivot.
Term Inverse(Defining& d) {
  const Term x = d("Input");
  const int64_t size = x.Fixed(-1);
  if (size < 1 || size > kMostElements) Refuse("its matrix has more than ", kMostElements, " rows");
  const Term rows = d.Whole(size).Count().Cast(VarType::INT64).Unsqueeze({1});
  Term both =
      Join({x, x.Like(0) + d.Op("eye", {{"num_rows", size}, {"dtype", x.type()}})}, x.rank() - 1);
  Term unused = x.At(-1, 0).Like(1);
  Terms pivots;
  for (int64_t k = 0; k < size; ++k) {
    const Term column = both.At(-1, k);
    const Term best =
        (column.Abs() * unused + (unused - 1)).Apply("arg_max", {{"axis", x.Axis(-2)}});
    const Term pivot =
        pivots.emplace_back(Same(best.Unsqueeze({x.rank() - 1}), rows).Cast(x.type()));
    const Term row = (both * pivot).Reduce("reduce_sum", {-2}, true);
    const Term scaled = row / row.At(-1, k);
    both = (both - column * scaled) * (1 - pivot) + pivot * scaled;
    unused = unused - pivot;
  }
  return Join(pivots, x.rank() - 1)
      .Apply("matmul_v2", {{"Y", both.Slice(-1, size, 2 * size)}, {"trans_x", true}});
}

// The same in float64, with rows swapped. A matrix that has no inverse is left to the runtime.
Array FoldInverse(const Call& c) {
  const Array array = ArrayOf(c.Tensor("Input"));
  const int64_t size = array.dims.size() < 2 ? 0 : array.dims.back();
  if (size < 1 || array.size() > 1 << 16 || array.dims.rbegin()[1] != size) throw CannotTell();
  const Elements given(array);
  std::vector<std::vector<double>> rows(array.size() / size, std::vector<double>(2 * size));
  for (int64_t i = 0; i < std::ssize(rows); ++i) {
    for (int64_t k = 0; k < size; ++k) rows[i][k] = given[i * size + k].real();
    rows[i][size + i % size] = 1;
  }
  for (auto pivot = rows.begin(); pivot != rows.end(); ++pivot) {
    const int64_t k = (pivot - rows.begin()) % size;
    const absl::Span<std::vector<double>> matrix(&*(pivot - k), size);
    pivot->swap(*std::ranges::max_element(matrix.begin() + k, matrix.end(), {},
                                          [&](const auto& row) { return std::abs(row[k]); }));
    const double divisor = (*pivot)[k];
    if (!std::isnormal(divisor)) throw CannotTell();
    for (double& x : *pivot) x /= divisor;
    for (std::vector<double>& row : matrix) {
      const double factor = &row == &*pivot ? 0 : row[k];
      for (int64_t i = k; i < 2 * size; ++i) row[i] -= factor * (*pivot)[i];
    }
  }
  return Generated(c, [&](int64_t i) { return rows[i / size][size + i % size]; });
}

Term Kron(Defining& d) {
  const size_t rank = std::max(d.In().size(), d.In("Y").size());
  const auto spread = [&](const Term& x, int64_t first) {
    Ints gaps = AxesFrom(0, rank);
    for (int64_t& gap : gaps) gap = 2 * gap + first;
    return x.Unsqueeze(AxesFrom(0, rank - x.dims().size())).Unsqueeze(gaps);
  };
  Term product = spread(d(), 1) * spread(d("Y"), 0);
  for (const int64_t axis : AxesFrom(0, rank)) product = product.Flatten(axis, axis + 1);
  return product;
}

// An axis of 9 is the first that has three elements.
Term Cross(Defining& d) {
  int64_t axis = d.Int("dim") == 9 ? 0 : d.Int("dim");
  while (d.Int("dim") == 9 && d().Fixed(axis) != 3) ++axis;
  const Term next = d.Constant(VarType::INT32, {3}, {1, 2, 0});
  return (d() * d("Y").Gather(axis, next) - d().Gather(axis, next) * d("Y")).Gather(axis, next);
}

Term Bilinear(Defining& d) {
  const Term sum = d.Op(
      "einsum", {{"Operands", Terms{d(), d("Weight"), d("Y")}}, {"equation", "bi,oij,bj->bo"}});
  return d.Has("Bias") ? sum + d("Bias") : sum;
}

Term FullyConnected(Defining& d) {
  const std::string& activation = d.Text("activation_type");
  if (d.Flag("padding_weights") || (!activation.empty() && activation != "relu"))
    Refuse("its weights are padded, or its activation is unusual");
  Term x = d("Input").Apply("mul", {{"Y", d("W")}, {"x_num_col_dims", d.Int("in_num_col_dims")}});
  if (d.Has("Bias")) x = x + d("Bias").Flat();
  return activation.empty() ? x : x.Apply("relu");
}

Term ProductPlus(Defining& d) {
  return MatMul(d(), d("Y")) * d.Value("Alpha") + d("Input") * d.Value("Beta");
}

// Each point of a regular grid from -1 to 1, through the matrix.
Term AffineGrid(Defining& d) {
  const Term theta = d("Theta");
  const auto sides = static_cast<size_t>(theta.Fixed(1));
  Require(theta.rank() == 3 && (sides == 2 || sides == 3),
          "its Theta must be [n, 2, 3] or [n, 3, 4]");
  const auto column = [&](size_t i) {
    return theta.At(2, static_cast<int64_t>(i)).Squeeze({2}).Unsqueeze(AxesFrom(1, 1 + sides));
  };
  Term grid = column(sides);
  for (size_t i = 0; i < sides; ++i) {
    const Term count = d.Item("output_shape", 2 + i, 2 + sides);
    const Term size = count.Cast(d.Type());
    const Term steps = count.Count().Cast(d.Type()) * 2;
    const Term places =
        d.Flag("align_corners") ? steps / Max(size - 1, 1) - 1 : (steps + 1) / size - 1;
    grid = grid + places.Along(static_cast<int64_t>(i), static_cast<int64_t>(sides) + 1) *
                      column(sides - 1 - i);
  }
  return grid;
}

}  // namespace

Subscripts SubscriptsOf(const Call& einsum) {
  std::string equation = einsum.Text("equation");
  std::erase(equation, ' ');
  const std::vector<std::string> sides = absl::StrSplit(equation, "->");
  const std::vector<std::string> texts = absl::StrSplit(sides[0], ',');
  const Operands& tensors = einsum["Operands"].tensors;
  Require(sides.size() <= 2 && texts.size() == tensors.size(),
          "its equation does not fit its operands");
  Subscripts all;
  size_t most_hidden = 0;
  for (const Operand* x : tensors) {
    const std::string& text = texts[all.operands.size()];
    const size_t rank = Call::DimsOf(x).size();
    const size_t hidden = rank - std::min(rank, Spelled(text, 0).size());
    const std::string& labels = all.operands.emplace_back(Spelled(text, hidden));
    Require(labels.size() == rank, "its equation does not fit its operands");
    if (std::set(labels.begin(), labels.end()).size() != rank) Refuse("it takes a diagonal");
    most_hidden = std::max(most_hidden, hidden);
  }
  all.result = Spelled(sides.size() == 2 ? sides[1] : "...", most_hidden);
  for (char letter = 'A'; sides.size() == 1 && letter <= 'z'; ++letter) {
    if (absl::ascii_isalpha(letter) && std::ranges::count(sides[0], letter) == 1)
      all.result += letter;
  }
  return all;
}

std::vector<OpDef> AlgebraOps() {
  constexpr unsigned kCache = Result::kList | Result::kScratch;
  return {
      {.name = "einsum",
       .params = {Data("Operands").With(Param::kList), Text("equation")},
       .results = {{"Out"}, {"InnerCache", kCache}, {"XShape", kCache}},
       .pir = {{"einsum", {"Operands"}}},
       .infer = InferEinsum,
       .finish = DefineIfFromPir,
       .define = Einsum,
       .for_pir = Define},
      {.name = "inverse",
       .params = {Data("Input")},
       .results = {{"Output"}},
       .pir = {{"inverse", {"Input"}}},
       .infer = [](Call& c) { c.Out(c.In("Input")); },
       .fold = FoldInverse,
       .define = Inverse},
      {.name = "dot",
       .params = {Data(), Data("Y")},
       .pir = {{"dot", {"X", "Y"}}},
       .types = kWide,
       .define = [](Defining& d) { return (d() * d("Y")).Reduce("reduce_sum", {-1}); }},
      {.name = "mv",
       .params = {Data(), Data("Vec")},
       .pir = {{"mv", {"X", "Vec"}}},
       .define = [](Defining& d) { return MatMul(d(), d("Vec")); }},
      {.name = "addmm",
       .params = {Data("Input"), Data(), Data("Y"), Float("Beta", 1), Float("Alpha", 1)},
       .pir = {{"addmm", {"Input", "X", "Y"}, {{"Beta", "beta"}, {"Alpha", "alpha"}}}},
       .define = ProductPlus},
      Newer({.name = "baddbmm",
             .params = {Data("Input"), Data(), Data("Y"), Float("Beta", 1), Float("Alpha", 1)},
             .pir = {{"baddbmm", {"Input", "X", "Y"}, {{"Beta", "beta"}, {"Alpha", "alpha"}}}},
             .define = ProductPlus}),
      {.name = "kron",
       .params = {Data(), Data("Y")},
       .pir = {{"kron", {"X", "Y"}}},
       .types = kWide,
       .define = Kron},
      {.name = "cross",
       .params = {Data(), Data("Y"), Int("dim", 9)},
       .pir = {{"cross", {"X", "Y"}, {{"dim", "axis"}}}},
       .types = kWide,
       .infer = SameShape,
       .define = Cross},
      {.name = "bilinear_tensor_product",
       .params = {Data(), Data("Y"), Data("Weight"), Maybe("Bias")},
       .pir = {{"bilinear", {"X", "Y", "Weight", "Bias"}}},
       .define = Bilinear},
      {.name = "fc",
       .params = {Data("Input"), Data("W"), Maybe("Bias"), Int("in_num_col_dims", 1),
                  Text("activation_type", ""), Flag("padding_weights", false)},

       .is_hidden = true,
       .define = FullyConnected},
      {.name = "affine_grid",
       .params = {Data("Theta"), IntList("output_shape", Ints()).OrFrom("OutputShape"),
                  Flag("align_corners", true)},
       .results = {{"Output"}},
       .pir = {{"affine_grid", {"Theta", "output_shape"}}},
       .define = AffineGrid},
  };
}

}  // namespace pdesc::ops
