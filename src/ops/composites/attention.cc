// Attention as one op. Each has a kernel only for GPUs. The definitions make the whole matrix of
// scores, which those kernels are there to avoid.

#include "ops/composites/fused.h"

namespace pdesc::ops {
namespace {

// Whether each column is after the row's own.
Term IsLater(const Term& rows, const Term& columns) {
  return rows.Count().Unsqueeze({1}) < columns.Count();
}

Term Without(const Term& scores, const Term& is_hidden) {
  return scores + is_hidden.Cast(scores.type()) * -1e30;
}

Term CausalSoftmax(const Term& scores) {
  return Without(scores, IsLater(scores.Size(-2), scores.Size(-1))).Apply("softmax");
}

// A row that sees nothing gives zeros.
Term SoftmaxOfVisible(const Term& scores, const Term& is_hidden) {
  return Without(scores, is_hidden).Apply("softmax") * (1 - is_hidden.Cast(scores.type()));
}

// Each tensor has the axes batch, head, place and feature.
class Heads {
 public:
  explicit Heads(Terms parts)
      : query_(parts[0]), key_(ForEach(parts[1])), value_(ForEach(parts[2])) {}

  // Neighbouring heads of the query may share one of `x`.
  Term ForEach(const Term& x) const {
    if (x.dims()[1] == query_.dims()[1]) return x;
    return x.Gather(1, query_.Size(1).Count() / (query_.Size(1) / x.Size(1)));
  }
  // Without a positive `scale` it is the usual one.
  Term Scores(double scale = 0) const {
    const Term scaled =
        scale > 0 ? query_ * scale : query_ / query_.Size(3).Cast(query_.type()).Apply("sqrt");
    return scaled.Apply("matmul_v2", {{"Y", key_}, {"trans_y", true}});
  }
  Term Mixed(const Term& weights) const { return weights.With("matmul_v2", value_); }

 private:
  const Term query_, key_, value_;
};

// The query, the key and the value, each of that rank. The places come before the heads.
Terms PartsOf(const Defining& d, size_t rank) {
  if (d.Takes("qkv")) {
    d.In("qkv", rank + 1);
    const Term all = Widened(d, "qkv");
    const int64_t at = all.rank() - 3;
    return {all.Slice(at, 0, -2).Flatten(at, at + 1), all.At(at, -2).Flatten(at, at + 1),
            all.At(at, -1).Flatten(at, at + 1)};
  }
  Terms parts;
  for (const Param& input : absl::MakeConstSpan(d.def().params).first(3)) {
    d.In(input.name, rank);
    parts.push_back(Widened(d, input.name));
  }
  return parts;
}

// From parts with a batch, or without one.
Heads HeadsOf(const Defining& d, size_t rank) {
  Terms parts = PartsOf(d, rank);
  const bool is_square = rank == 4 ? parts[0].dims()[1] == parts[1].dims()[1]
                                   : d.Tensor("cu_seqlens_q") == d.Tensor("cu_seqlens_k");
  if (d.Flag("causal") && !is_square)
    Refuse("it is causal, and kernels differ unless it has as many keys as queries");
  for (Term& part : parts) part = (rank == 4 ? part : part.Unsqueeze({0})).Move(1, 2);
  return Heads(parts);
}

Term Attention(const Defining& d, std::string_view mask, double scale) {
  if (d.Flag("causal") && d.Has(mask)) Refuse("it is causal and has a mask");
  const Heads heads = HeadsOf(d, 4);
  const Term scores = d.Has(mask) ? heads.Scores(scale) + Widened(d, mask) : heads.Scores(scale);
  const Term weights = d.Flag("causal") ? CausalSoftmax(scores) : scores.Apply("softmax");
  return heads.Mixed(weights).Move(1, 2).Cast(d.Type());
}

void InferAttention(Call& c) {
  const std::vector<Param>& inputs = c.def().params;
  const Dims& query = c.In(inputs[0].name, 4);
  const Dims& value = c.In(inputs[2].name, 4);
  c.Cost({Product(Part(query, 0, 3)), value[1], query[3] + value[3]});
  c.Out({query[0], query[1], query[2], value[3]});
}

void RequirePlainInference(const Call& c) {
  if (!c.Flag("is_test") && c.Real("dropout") != 0) Refuse("it is in training mode");
  if (c.Flag("return_softmax")) Refuse("it returns its softmax");
}

Term FlashAttention(Defining& d) { return RequirePlainInference(d), Attention(d, "attn_mask", 0); }

Term EfficientAttention(Defining& d) {
  if (d.Real("dropout_p") != 0) Refuse("it has a dropout");
  if (d.Real("scale") == 0) Refuse("its scale is 0");
  RefuseAnyOf(d, {"cu_seqlens_q", "cu_seqlens_k", "causal_diagonal", "seqlen_k"});
  return Attention(d, "bias", d.Real("scale"));
}

Term MaskedAttention(const Defining& d, const Heads& heads, double scale, Term is_hidden) {
  RequirePlainInference(d);
  const Term scores = heads.Scores(scale);
  if (d.Flag("causal")) is_hidden = is_hidden | IsLater(scores.Size(2), scores.Size(3));
  return heads.Mixed(SoftmaxOfVisible(scores, is_hidden)).Move(1, 2).Cast(d.Type());
}

// For each place, how many of the ends along the last axis it has reached.
Term RunOfEach(const Defining& d, const Term& places, const Term& offsets) {
  return d.Op("searchsorted", {{"SortedSequence", offsets.Slice(-1, 1, INT32_MAX)},
                               {"Values", places},
                               {"right", true},
                               {"out_int32", true}});
}

// The sequence that each of so many places is in, or -1 for padding.
Term SequenceOfEach(const Defining& d, const Term& count, const std::string& side) {
  d.In("cu_seqlens_" + side, 1);
  const Term offsets = d("cu_seqlens_" + side).Cast(VarType::INT32);
  const Term places = count.Count();
  if (!d.Takes("varlen_padded") || !d.Flag("varlen_padded"))
    return Choose(places < offsets.At(0, -1), RunOfEach(d, places, offsets), places.Like(-1));
  const Term room = d.Scalar("max_seqlen_" + side, VarType::INT32);
  const Term own = places / room;
  const Term length = offsets.Gather(0, own + 1) - offsets.Gather(0, own);
  return Choose(places - own * room < length, own, own.Like(-1));
}

// The sequences of a batch lie one after another.
Term RaggedAttention(Defining& d) {
  RefuseAnyOf(d, {"attn_mask"});
  if (d.Real("scale") <= 0) Refuse("its scale is not positive");
  const Heads heads = HeadsOf(d, 3);
  const Term rows = SequenceOfEach(d, d(d.Takes("q") ? "q" : "qkv").Size(0), "q").Unsqueeze({1});
  const Term columns = SequenceOfEach(d, d(d.Takes("k") ? "k" : "qkv").Size(0), "k");
  return MaskedAttention(d, heads, d.Real("scale"), (!Same(rows, columns)) | (columns < 0))
      .Flatten(0, 1);
}

// Each column is hidden from one or two runs of rows.
Term FlashMask(Defining& d) {
  const Heads heads = HeadsOf(d, 4);
  d.In("startend_row_indices", 4);
  const Term bounds = heads.ForEach(d("startend_row_indices").Cast(VarType::INT32)).Move(2, 3);
  const int64_t count = bounds.Fixed(2);
  Require(count == 2 || count == (d.Flag("causal") ? 1 : 4), "it has ", count,
          " bounds for each column");
  const Term rows = d("q").Size(1).Count().Along(2, 4);
  const auto from = [&](int64_t i) { return rows >= bounds.At(2, i); };
  const auto before = [&](int64_t i) { return rows < bounds.At(2, i); };
  if (count == 1) return MaskedAttention(d, heads, 0, from(0));
  if (count == 4)
    return MaskedAttention(d, heads, 0, (from(0) & before(1)) | (from(2) & before(3)));
  return MaskedAttention(d, heads, 0, d.Flag("causal") ? from(0) & before(1) : from(0) | before(1));
}

// What each row sees is in compressed sparse rows. The heads come before the places.
Term SparseAttention(Defining& d) {
  d.In("Offset", 3);
  d.In("Columns", 3);
  const Heads heads(PartsOf(d, 4));
  const Term scores = heads.Scores();
  const Term columns = d("Columns").Cast(VarType::INT32);
  const Term offsets = d("Offset").Cast(VarType::INT32);
  const Term rows = RunOfEach(d, columns.Places(2).Expand(columns.Sizes()), offsets);
  // Entries past the last row are padding, and add nothing to the first place.
  const Term is_entry = (rows < scores.Size(2)).Cast(VarType::INT32);
  const Term head = columns.Places(0) * scores.Size(1) + columns.Places(1);
  const Term places = ((head * scores.Size(2) + rows) * scores.Size(3) + columns) * is_entry;
  Term seen =
      scores.Like(0)
          .Reshape({-1, 1})
          .Apply("scatter_nd_add", {{"Index", places.Flat().Unsqueeze({1})},
                                    {"Updates", is_entry.Reshape({-1, 1}).Cast(scores.type())}})
          .ToSizes(scores.Sizes());
  if (d.Has("KeyPaddingMask")) seen = seen * Widened(d, "KeyPaddingMask").Abs().Unsqueeze({1, 2});
  if (d.Has("AttnMask")) seen = seen * Widened(d, "AttnMask").Abs();
  return heads.Mixed(SoftmaxOfVisible(scores, seen <= 0)).Cast(d.Type());
}

Result Scratch(std::string_view name) { return {name, Result::kScratch}; }

OpDef Flash(std::string_view name, const std::vector<Param>& inputs, Definition define,
            void (*infer)(Call&) = nullptr) {
  return Fused(
      {.name = name,
       .params = inputs + std::vector{Float("dropout", 0), Flag("causal", false),
                                      Flag("return_softmax", false), Flag("is_test", false),
                                      Text("rng_name", "")},
       .results = {{"out"}, Scratch("softmax"), Scratch("softmax_lse"), Scratch("seed_offset")},
       .infer = infer,
       .define = define});
}

OpDef Ragged(std::string_view name, const std::vector<Param>& parts,
             const std::vector<Param>& attrs = {}) {
  OpDef def = Flash(name,
                    parts +
                        std::vector{Indices("cu_seqlens_q"), Indices("cu_seqlens_k"),
                                    Maybe("fixed_seed_offset"), Maybe("attn_mask"),
                                    Long("max_seqlen_q"), Long("max_seqlen_k"), Float("scale")} +
                        attrs,
                    RaggedAttention);
  def.pir[0].operands.insert(def.pir[0].operands.end(), {"max_seqlen_q", "max_seqlen_k"});
  return def;
}

}  // namespace

std::vector<OpDef> AttentionOps() {
  const std::vector<Param> apart = {Data("q"), Data("k"), Data("v")};
  const std::vector<Param> packed = {Data("qkv")};
  const std::vector<Param> masked = {Maybe("fixed_seed_offset"), Maybe("attn_mask")};
  return {
      Flash("flash_attn", apart + masked, FlashAttention, InferAttention),
      Flash("flash_attn_qkvpacked", packed + masked, FlashAttention),
      Flash("flashmask_attention", apart + std::vector{Indices("startend_row_indices"), masked[0]},
            FlashMask, InferAttention),
      Ragged("flash_attn_unpadded", apart),
      Ragged("flash_attn_varlen_qkvpacked", packed, {Flag("varlen_padded", true)}),
      Fused({.name = "memory_efficient_attention",
             .params = {Data("query"), Data("key"), Data("value"), Maybe("bias"),
                        Maybe("cu_seqlens_q"), Maybe("cu_seqlens_k"), Maybe("causal_diagonal"),
                        Maybe("seqlen_k"), Float("max_seqlen_q", -1), Float("max_seqlen_k", -1),
                        Flag("causal", false), Float("dropout_p", 0).WideInPir(1),
                        Float("scale", -1), Flag("is_test", false)},
             .results = {{"output"}, Scratch("logsumexp"), Scratch("seed_and_offset")},
             .pir = {{"memory_efficient_attention",
                      {"query", "key", "value", "bias", "cu_seqlens_q", "cu_seqlens_k",
                       "causal_diagonal", "seqlen_k", "max_seqlen_q", "max_seqlen_k"}}},
             .infer = InferAttention,
             .define = EfficientAttention}),
      Fused({.name = "sparse_attention",
             .params = {Data("Q"), Data("K"), Data("V"), Indices("Offset"), Indices("Columns"),
                        Maybe("KeyPaddingMask"), Maybe("AttnMask")},
             .results = {{"Out"}, Scratch("SparseDotSdd"), Scratch("Softmax")},
             .infer = LikeInput,
             .define = SparseAttention}),
      Fused({.name = "fused_softmax_mask",
             .params = {Data(), Data("Mask")},
             .infer = SameShape,
             .define = [](Defining& d) { return (d() + d.Data("Mask")).Apply("softmax"); }}),
      Fused({.name = "fused_softmax_mask_upper_triangle",
             .params = {Data()},
             .infer = SameShape,
             .define = [](Defining& d) { return CausalSoftmax(Widened(d, "X")).Cast(d.Type()); }}),
  };
}

}  // namespace pdesc::ops
