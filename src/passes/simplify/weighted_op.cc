#include "passes/simplify/weighted_op.h"

#include <bit>
#include <cstring>

#include "graph/spelling.h"
#include "passes/simplify/work.h"

namespace pdesc {
namespace {

[[gnu::noinline]] void Multiply(char* __restrict weights, const float* __restrict factors,
                                float common, int64_t count) {
  constexpr uint32_t kExponent = 0x7f800000;
  const auto step = [&](int64_t i) {
    float weight = 0;
    std::memcpy(&weight, weights + 4 * i, 4);
    // A subnormal weight would slow a runtime down. Testing its exponent needs no branch.
    const auto bits = std::bit_cast<uint32_t>(weight * factors[i] * common);
    const uint32_t normal = bits & -static_cast<uint32_t>((bits & kExponent) != 0);
    std::memcpy(weights + 4 * i, &normal, 4);
  };
  // At -O2, GCC uses vectors only for a loop of a fixed length.
  constexpr int64_t kBlock = 8;
  int64_t done = 0;
  for (; done + kBlock <= count; done += kBlock) {
    for (int64_t i = 0; i < kBlock; ++i) step(done + i);
  }
  while (done < count) step(done++);
}

}  // namespace

std::vector<double> WeightedOp::ShiftThrough(const Affine& first) const {
  std::vector<double> sums(results());
  std::vector<double> shifts(rows_are_results ? groups * columns : rows);
  for (int64_t i = 0; i < std::ssize(shifts); ++i) shifts[i] = first.ShiftAt(i);
  for (int64_t row = 0, step = (1 << 14) / (columns * taps) + 1; row < rows; row += step) {
    const Ints dims = {std::min(step, rows - row), columns * taps};
    const std::vector<float> part =
        weights->array->Strided(row * dims[1], dims, StepsOf(dims)).Floats();
    const float* weight = part.data();
    for (int64_t own = row; own < row + dims[0]; ++own) {
      const int64_t start = own / (rows / groups) * columns;
      for (int64_t column = start; column < start + columns; ++column) {
        double sum = *weight++;
        for (int64_t tap = 1; tap < taps; ++tap) sum += *weight++;
        sums[rows_are_results ? own : column] += sum * shifts[rows_are_results ? column : own];
      }
    }
  }
  return sums;
}

Array WeightedOp::ScaledWeights(const Affine& first, const Affine& last) const {
  const Affine& of_rows = rows_are_results ? last : first;
  const Affine& of_columns = rows_are_results ? first : last;
  const int64_t width = columns * taps;
  const int64_t group_rows = rows / groups;
  // For each weight of one row of each group.
  std::vector<float> spread(groups * width);
  for (int64_t i = 0; i < groups * columns; ++i)
    std::fill_n(spread.begin() + i * taps, taps, static_cast<float>(of_columns.ScaleAt(i)));
  return weights->array->Changed(
      [=, spread = std::move(spread)](int64_t at, absl::Span<char> part) {
        while (!part.empty()) {
          const auto factor = static_cast<float>(of_rows.ScaleAt(at / width));
          const float* others = &spread[at / width / group_rows * width + at % width];
          const int64_t count = std::min<int64_t>(width - at % width, std::ssize(part) / 4);
          Multiply(part.data(), others, factor, count);
          part.remove_prefix(4 * count);
          at += count;
        }
      });
}

std::optional<WeightedOp> AsWeightedOp(const Node* node) {
  if (!node || !node->def) return std::nullopt;
  const std::string_view name = node->def->name;
  const bool is_volume = name.starts_with("conv3d");
  const bool convolves =
      is_volume || name.starts_with("conv2d") || name.starts_with("depthwise_conv2d");
  const bool is_layer = name == "fc" || name == "linear_v2";
  if ((!convolves && !is_layer && !name.starts_with("matmul") && name != "mul") ||
      !node->mismatch.empty() || IsCalibrated(*node))
    return std::nullopt;
  Departures departures;
  const ops::Call c = CallOf(*node, &departures);
  if (!departures.empty() || c.outputs[0].size() != 1) return std::nullopt;
  const auto value = [&](const ops::Operands& all) { return static_cast<const Value*>(all[0]); };
  WeightedOp p = {node, value(c.args[0].tensors), value(c.args[1].tensors), value(c.outputs[0])};
  const Array* array = p.weights->array.get();
  if (!array || array->type != proto::VarType::FP32 ||
      array->dims.size() != (is_volume   ? 5
                             : convolves ? 4
                                         : 2) ||
      array->size() == 0 || !p.weights->var || !p.input->var || p.input == p.weights ||
      p.result->fact.is_guess || p.input->fact.dims.value_or(Dims()).size() < 2 ||
      p.result->fact.dims.value_or(Dims()).empty())
    return std::nullopt;
  const bool is_last = !convolves || c.Text("data_format").ends_with('C');
  p.input_axis = is_last ? ops::Call::DimsOf(p.input).size() - 1 : 1;
  p.result_axis = is_last ? ops::Call::DimsOf(p.result).size() - 1 : 1;
  p.rows = array->dims[0];
  p.columns = array->dims[1];
  p.taps = array->size() / p.rows / p.columns;
  p.groups = convolves ? c.Int("groups") : 1;
  if (p.groups < 1 || p.rows % p.groups != 0) return std::nullopt;
  if (convolves) {
    p.rows_are_results = !name.ends_with("transpose");
    const Ints paddings = c.Integers("paddings");
    p.sees_each_input_alike = p.rows_are_results && paddings == Ints(paddings.size()) &&
                              (c.Text("padding_algorithm") != "SAME" || p.taps == 1);
  } else if (name == "mul" || name == "fc") {
    if (is_layer && (!c.Text("activation_type").empty() || c.Flag("padding_weights")))
      return std::nullopt;
    p.rows_are_results = false;
    p.sees_each_input_alike = true;
    if (std::cmp_not_equal(c.Int(is_layer ? "in_num_col_dims" : "x_num_col_dims"), p.input_axis))
      p.input_axis = SIZE_MAX;
  } else if (is_layer) {
    p.rows_are_results = c.Flag("transpose_weight");
    p.sees_each_input_alike = true;
  } else {
    const bool is_old = c.Takes("alpha");
    p.rows_are_results = c.Flag(is_old ? "transpose_Y" : "trans_y");
    p.sees_each_input_alike = !is_old || c.Real("alpha") == 1;
    if (c.Flag(is_old ? "transpose_X" : "trans_x")) p.input_axis = SIZE_MAX;
  }
  if (!is_layer || !c.Has("Bias")) return p;
  p.bias = value(c["Bias"].tensors);
  const Array* bias = p.bias->array.get();
  const bool fits = bias && p.bias->var && p.bias != p.weights &&
                    bias->type == proto::VarType::FP32 && bias->size() == p.results() &&
                    !bias->dims.empty() && bias->dims.back() == p.results();
  return fits ? std::optional(p) : std::nullopt;
}

}  // namespace pdesc
