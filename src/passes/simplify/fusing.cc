// A run of ops that scale and shift goes into the convolution or the matrix product beside it, or
// else becomes one product and one sum.

#include "graph/spelling.h"
#include "passes/simplify/affine.h"
#include "passes/simplify/simplify.h"

namespace pdesc {
namespace {

// An op that is linear in its input, by constant weights.
struct Product {
  // The weights come in runs of `run`. These give the two channels that the Nth run joins.
  std::pair<int64_t, int64_t> ChannelsOf(int64_t turn) const {
    const int64_t row = turn / columns;
    const int64_t column = row / (rows / groups) * columns + turn % columns;
    return rows_are_results ? std::pair(column, row) : std::pair(row, column);
  }
  int64_t results() const { return rows_are_results ? rows : groups * columns; }

  const Node* node;
  const Value* input;
  const Value* weights;
  const Value* result;
  size_t input_axis;  // Of the channels, as is the next.
  size_t result_axis;
  int64_t rows, columns, groups, run;
  bool rows_are_results;
  bool sees_each_input_alike;  // So that a shift of the input is one of the result.
};

std::optional<Product> AsProduct(const Node* node) {
  const std::string_view name = node && node->def ? node->def->name : "";
  const bool convolves = name.find("conv2d") != std::string::npos;
  if ((!convolves && !name.starts_with("matmul") && name != "mul") || !node->mismatch.empty())
    return std::nullopt;
  Departures departures;
  const ops::Call c = CallOf(*node, &departures);
  if (!departures.empty() || c.outputs[0].size() != 1) return std::nullopt;
  const auto value = [&](const ops::Operands& all) { return static_cast<const Value*>(all[0]); };
  Product p = {node, value(c.args[0].tensors), value(c.args[1].tensors), value(c.outputs[0])};
  const Array* array = p.weights->array.get();
  if (!array || array->type != proto::VarType::FP32 || array->dims.size() != (convolves ? 4 : 2) ||
      array->size() == 0 || !p.weights->var || !p.input->var || p.input == p.weights ||
      p.result->fact.is_guess || p.input->fact.dims.value_or(Dims()).size() < 2 ||
      p.result->fact.dims.value_or(Dims()).empty())
    return std::nullopt;
  const bool is_last = !convolves || c.Text("data_format").ends_with('C');
  p.input_axis = is_last ? ops::Call::DimsOf(p.input).size() - 1 : 1;
  p.result_axis = is_last ? ops::Call::DimsOf(p.result).size() - 1 : 1;
  p.rows = array->dims[0];
  p.columns = array->dims[1];
  p.run = array->size() / p.rows / p.columns;
  p.groups = convolves ? c.Int("groups") : 1;
  if (p.groups < 1 || p.rows % p.groups != 0) return std::nullopt;
  if (convolves) {
    p.rows_are_results = !name.ends_with("transpose");
    const Ints paddings = c.Integers("paddings");
    p.sees_each_input_alike = p.rows_are_results && paddings == Ints(paddings.size()) &&
                              (c.Text("padding_algorithm") != "SAME" || p.run == 1);
  } else if (name == "mul") {
    p.rows_are_results = false;
    p.sees_each_input_alike = true;
    if (std::cmp_not_equal(c.Int("x_num_col_dims"), p.input_axis)) p.input_axis = SIZE_MAX;
  } else {
    const bool is_old = c.Takes("alpha");
    p.rows_are_results = c.Flag(is_old ? "transpose_Y" : "trans_y");
    p.sees_each_input_alike = !is_old || c.Real("alpha") == 1;
    if (c.Flag(is_old ? "transpose_X" : "trans_x")) p.input_axis = SIZE_MAX;
  }
  return p;
}

// Each op but the first is the only reader of the one before.
struct Chain {
  const Node& last() const { return *nodes.back(); }

  std::vector<const Node*> nodes;
  const Value* input;
  const Value* result;
  Affine affine;
  std::optional<Product> before = {};  // Whose result only this reads.
};

class Fuser {
 public:
  explicit Fuser(Simplification& work) : work_(work) {
    for (const Value& value : work.graph.values())
      passed_on_.insert(value.sources.begin(), value.sources.end());
  }

  size_t Run() && {
    FindChains();
    absl::flat_hash_set<const Chain*> taken;
    absl::flat_hash_map<const Node*, const Chain*> leading;
    for (const Chain& chain : chains_) {
      if (!chain.before && HasOneReader(*chain.result)) leading[chain.result->users[0]] = &chain;
    }
    for (const Chain& chain : chains_) {
      if (!chain.before) continue;
      const Chain* lead = leading[chain.before->node];
      if (lead && !CanLead(*lead, *chain.before)) lead = nullptr;
      if (FuseAround(*chain.before, lead, chain)) taken.insert({lead, &chain});
    }
    for (const Chain& chain : chains_) {
      const int needed = std::max(chain.affine.scales() + chain.affine.shifts(), 1);
      if (!taken.contains(&chain) && std::ssize(chain.nodes) > needed) Rewrite(chain, chain.affine);
    }
    return fused_;
  }

 private:
  bool HasOneReader(const Value& value) const {
    return value.users.size() == 1 && value.users[0]->region == value.region && value.var &&
           !value.var->Persistable() && !passed_on_.contains(&value);
  }

  void FindChains() {
    absl::flat_hash_map<const Value*, Chain*> ending_in;
    for (const Node* node : work_.graph.nodes()) {
      const std::optional<AffineOp> op = AsAffine(*node);
      if (!op || !op->input->var) continue;
      const bool is_alone = HasOneReader(*op->input);
      Chain* chain = is_alone ? ending_in[op->input] : nullptr;
      std::optional<Affine> both = chain ? chain->affine.Then(op->affine) : std::nullopt;
      // Only the last op may write the variable of the first one's input again.
      if (!both || !work_.Lasts(*chain->input, *node, chain->nodes)) {
        std::optional<Product> before = is_alone ? AsProduct(op->input->producer) : std::nullopt;
        if (before && op->affine.axis.value_or(before->result_axis) != before->result_axis)
          before.reset();
        both = Affine{before ? std::optional(before->result_axis) : std::nullopt}.Then(op->affine);
        if (!both) continue;
        chain = &chains_.emplace_back(Chain{.input = op->input, .before = before});
      }
      chain->nodes.push_back(node);
      chain->result = op->result;
      chain->affine = *std::move(both);
      ending_in[op->result] = chain;
    }
  }

  bool CanLead(const Chain& lead, const Product& product) const {
    const Affine& affine = lead.affine;
    return lead.result == product.input &&
           affine.axis.value_or(product.input_axis) == product.input_axis &&
           work_.Lasts(*lead.input, *product.node, lead.nodes) &&
           (product.sees_each_input_alike ||
            std::ranges::all_of(affine.scale, [](double scale) { return std::abs(scale) > 1e-6; }));
  }

  const ops::Operand* PerChannel(const Chain& chain, const Affine& affine,
                                 const std::vector<double>& values) {
    Ints dims(
        affine.axis && values.size() > 1 ? ops::Call::DimsOf(chain.input).size() - *affine.axis : 0,
        1);
    if (!dims.empty()) dims[0] = std::ssize(values);
    if (dims.empty() && !ops::Call::DimsOf(chain.input).empty()) dims = {1};
    return work_.AddWeight(*chain.result, Array::OfFloats(dims, {values.begin(), values.end()}));
  }

  // Has the chain compute this in its place.
  bool Rewrite(const Chain& chain, const Affine& affine) {
    const ops::Operand* scale = affine.scales() ? PerChannel(chain, affine, affine.scale) : nullptr;
    const ops::Operand* shift = affine.shifts() ? PerChannel(chain, affine, affine.shift) : nullptr;
    const auto mend = [&](ops::Call&, ops::Emit& emit) {
      const ops::Operand* x = scale ? emit.Times(chain.input, scale) : chain.input;
      return shift ? emit.Plus(x, shift) : x;
    };
    if (work_.editor().Replace(chain.last(), mend)) return false;
    for (const Node* node : chain.nodes)
      node == &chain.last() ? void(work_.gone.insert(node)) : work_.Remove(*node);
    fused_ += chain.nodes.size() -
              std::min<size_t>(chain.nodes.size(), (scale != nullptr) + (shift != nullptr));
    return true;
  }

  // What the product makes of a shift of its input.
  static std::vector<double> ShiftThrough(const Product& product, const Affine& lead) {
    std::vector<double> sums(product.results());
    const std::vector<float> weights = product.weights->array->Floats();
    for (int64_t turn = 0; turn < product.rows * product.columns; ++turn) {
      const auto [from, to] = product.ChannelsOf(turn);
      for (int64_t i = 0; i < product.run; ++i)
        sums[to] += weights[turn * product.run + i] * lead.ShiftAt(from);
    }
    return sums;
  }

  bool FuseAround(const Product& product, const Chain* lead, const Chain& trail) {
    if (!lead && !trail.affine.scales()) return false;
    const Affine first = lead ? lead->affine : Affine();
    // Padding is not shifted, so there the shift stays, divided by the scale.
    const bool shift_stays = first.shifts() && !product.sees_each_input_alike;
    Affine through = {.axis = product.result_axis, .shift = std::vector<double>(product.results())};
    if (first.shifts() && !shift_stays) through.shift = ShiftThrough(product, first);
    std::optional<Affine> bias = through.Then(trail.affine);
    if (!bias) return false;
    bias->scale = {1};
    Affine rest = first;
    for (size_t i = 0; shift_stays && i < rest.shift.size(); ++i)
      rest.shift[i] /= std::exchange(rest.scale[i], 1);
    if (!Rewrite(trail, *bias)) return false;
    if (shift_stays && !Rewrite(*lead, rest))
      throw Unreadable{absl::InternalError("an op could not be fused")};
    if (lead && !shift_stays) {
      for (const Node* node : lead->nodes) work_.Remove(*node);
      work_.Reread(*product.node, *product.input, lead->input);
      fused_ += lead->nodes.size();
    }
    // Without a lead, a row of a filter has one factor.
    const int64_t width = !lead && product.rows_are_results ? product.columns : 1;
    const auto factor = [=, last = trail.affine](int64_t turn) {
      const auto [from, to] = product.ChannelsOf(turn * width);
      return static_cast<float>(first.ScaleAt(from) * last.ScaleAt(to));
    };
    work_.Reread(*product.node, *product.weights,
                 work_.AddWeight(*product.weights,
                                 product.weights->array->Scaled(factor, product.run * width)));
    return true;
  }

  Simplification& work_;
  absl::flat_hash_set<const Value*> passed_on_;  // To a loop, a branch or a vector.
  std::deque<Chain> chains_;
  size_t fused_ = 0;
};

}  // namespace

size_t FuseAffineOps(Simplification& work) { return Fuser(work).Run(); }

}  // namespace pdesc
