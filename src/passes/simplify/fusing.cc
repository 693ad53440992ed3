// A run of ops that scale and shift goes into the convolution or the matrix product beside it, or
// else becomes one product and one sum.

#include "passes/simplify/simplify.h"
#include "passes/simplify/weighted_op.h"

namespace pdesc {
namespace {

// Each op but the first is the only reader of the one before.
struct Chain {
  const Node& last() const { return *nodes.back(); }

  std::vector<const Node*> nodes;
  const Value* input;
  const Value* result;
  Affine affine;
  std::optional<WeightedOp> before = {};  // Whose result only this reads.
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
      std::optional<Affine> both = chain && chain->affine.CanPrecede(op->affine)
                                       ? chain->affine.Then(op->affine)
                                       : std::nullopt;
      // Only the last op may write the variable of the first one's input again.
      if (!both || !work_.Lasts(*chain->input, *node, chain->nodes)) {
        std::optional<WeightedOp> before =
            is_alone ? AsWeightedOp(op->input->producer) : std::nullopt;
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

  bool CanLead(const Chain& lead, const WeightedOp& product) const {
    const Affine& affine = lead.affine;
    return lead.result == product.input && affine.CanPrecede({}) &&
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

  bool FuseAround(const WeightedOp& product, const Chain* lead, const Chain& trail) {
    if (!lead && !trail.affine.scales()) return false;
    const Affine first = lead ? lead->affine : Affine();
    // Padding is not shifted, so there the shift stays, divided by the scale.
    const bool shift_stays = first.shifts() && !product.sees_each_input_alike;
    Affine through = {.axis = product.result_axis, .shift = std::vector<double>(product.results())};
    if (first.shifts() && !shift_stays) through.shift = product.ShiftThrough(first);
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
    work_.Reread(*product.node, *product.weights,
                 work_.AddWeight(*product.weights, product.ScaledWeights(first, trail.affine)));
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
