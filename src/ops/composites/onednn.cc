// The convolution of a model that was saved after oneDNN's passes, as PaddleSlim's for int8 are.

#include "ops/families/family.h"
#include "ops/families/image.h"

namespace pdesc::ops {
namespace {

Term Activated(const Defining& d, const Term& x) {
  const std::string& name = d.Text("fuse_activation");
  const double alpha = d.Real("fuse_alpha");
  const double beta = d.Real("fuse_beta");
  const auto clipped = [](const Term& y, double least, double most) {
    return y.Apply("clip", {{"min", least}, {"max", most}});
  };
  if (name.empty()) return x;
  if (name == "relu" || name == "leaky_relu")
    return alpha == 0 ? x.Apply("relu") : x.Apply("leaky_relu", {{"alpha", alpha}});
  // Before Paddle 2.6, alpha was its upper bound.
  if (name == "relu6" && beta == 0) return clipped(x, 0, alpha);
  if (name == "relu6" || name == "clip") return clipped(x, alpha, beta);
  if (name == "swish") return x * (x * alpha).Apply("sigmoid");
  if (name == "hard_sigmoid") return clipped(x * alpha + beta, 0, 1);
  // Before Paddle 2.6, it had neither number.
  if (name == "hard_swish" && (alpha != 0 || beta != 0)) return x * clipped(x * alpha + beta, 0, 1);
  if (name.starts_with("gelu")) return x.Apply("gelu", {{"approximate", name == "gelu_tanh"}});
  return x.Apply(name);
}

Call PlainPartOf(const Call& c) {
  Call plain("conv2d", {});
  for (const Param& param : plain.def().params) plain[param.name] = c[param.name];
  return plain;
}

void InferFused(Call& c) {
  Call plain = PlainPartOf(c);
  plain.Infer();
  Dims dims = plain.facts[0][0].dims.value();
  const bool adds = c.Flag("fuse_residual_connection");
  Require(!adds || c.Has("ResidualData"), "it has no ResidualData to add");
  for (size_t i = 0; adds && i < dims.size(); ++i)
    dims[i] = Agree(dims[i], c.In("ResidualData", dims.size())[i],
                    "its ResidualData has another shape than its result");
  c.cost = plain.cost;
  c.Out(dims);
}

Term Unfused(Defining& d) {
  d.Infer();
  if (d.Text("mkldnn_data_type") != "float32")
    Refuse("oneDNN computes it in ", Printable(d.Text("mkldnn_data_type")));
  if (d.Text("data_format") == "NHWC") Refuse("oneDNN has fused it, and its channels are last");
  if (const std::string why = d.def().Find("fuse_activation")->WhyNot(d.Text("fuse_activation"));
      !why.empty())
    Refuse(why);
  Term x(d.emit().Add(PlainPartOf(d)), d.emit());
  if (d.Has("Bias")) x = x + d("Bias").Flat().Along(1, 4);
  if (d.Flag("fuse_residual_connection")) x = x + d("ResidualData");
  return Activated(d, x);
}

}  // namespace

std::vector<OpDef> OneDnnOps() {
  OpDef def = Conv("fused_conv2d");
  def.params.insert(def.params.begin() + 2,
                    {Data("Bias").Optional(), Data("ResidualData").Optional()});
  def.params =
      def.params + std::vector{Text("fuse_activation", "")
                                   .OneOf({"", "relu", "leaky_relu", "relu6", "clip", "swish",
                                           "hard_sigmoid", "hard_swish", "gelu", "gelu_erf",
                                           "gelu_tanh", "mish", "sigmoid", "tanh", "abs", "sqrt"}),
                               Float("fuse_alpha", 0), Float("fuse_beta", 0),
                               Flag("fuse_residual_connection", false),
                               Text("mkldnn_data_type", "float32")};
  def.pir.clear();
  def.infer = InferFused;
  def.onnx = {};
  // One that was read may owe its meaning to attributes that are not its params.
  def.finish = [](Call& c, Emit&) { c.needs_definition = c.source != nullptr; };
  def.is_hidden = true;
  return {ForPir(WithDefinition(std::move(def), Unfused), Define)};
}

}  // namespace pdesc::ops
