#include <cmath>

#include <absl/strings/str_join.h>

#include "analysis/sound.h"
#include "graph/dead_code.h"
#include "passes/for_inference.h"
#include "passes/inputs.h"
#include "passes/reporting.h"
#include "passes/side_files/preprocessing.h"
#include "passes/side_files/updating.h"
#include "pdesc/passes/surgery.h"

namespace pdesc {
namespace {

constexpr int64_t kMostImageChannels = 4;

absl::StatusOr<Input> ImageInput(const std::vector<Input>& inputs, const std::string& name) {
  if (!name.empty()) return FindInput(inputs, name);
  std::vector<std::string> names;
  for (const Input& input : inputs) {
    if (inputs.size() == 1 || input.value->var->Dims().size() == 4) names.push_back(input.name);
  }
  if (names.size() == 1) return FindInput(inputs, names[0]);
  return Invalid("say which input is the image", names.empty() ? "" : ": " + QuoteList(names));
}

// A few models have theirs last.
size_t ChannelAxis(const Ints& dims) {
  const auto is_few = [](int64_t size) { return size > 0 && size <= kMostImageChannels; };
  return dims.size() == 4 && is_few(dims[3]) && !is_few(dims[1]) ? 3 : 1;
}

absl::Status CheckSteps(const Preprocessing& steps, const VarDesc& var) {
  const Ints dims = var.GetShape();
  if (var.GetDataType() != proto::VarType::FP32)
    return Refused("it is of ", DataTypeName(var.GetDataType()), ", not float32");
  const size_t count = std::max(steps.mean.size(), steps.deviation.size());
  // Without a batch, the second axis of an image would be its height.
  const bool has_channels =
      dims.size() > 3 || (dims.size() > 1 && !steps.nhwc && !steps.swap_rb &&
                          std::cmp_equal(dims[1], count) && dims[0] != dims[1]);
  if (dims.empty() || (!has_channels && (steps.nhwc || steps.swap_rb || count > 1)))
    return Refused("its shape ", Shape(dims).ToString(), " is not that of a batch of images");
  const int64_t channels = dims.size() > 1 ? dims[ChannelAxis(dims)] : 1;
  for (const auto& [name, list] :
       {std::pair("mean", &steps.mean), {"deviation", &steps.deviation}}) {
    if (list->size() > 1 &&
        (list->size() != count || (channels > 0 && std::ssize(*list) != channels)))
      return Invalid("it has ", Counted(channels > 0 ? channels : count, "channel"), ", and the ",
                     name, " has ", Counted(list->size(), "value"));
  }
  if (steps.swap_rb && channels != 3 && (channels > 0 || count != 3))
    return Invalid("red and blue can be swapped only in three channels");
  if (steps.scale == 0 || std::ranges::count(steps.deviation, 0.0) > 0)
    return Invalid("neither the scale nor a deviation can be 0");
  return absl::OkStatus();
}

const ops::Operand* Normalised(const ops::Operand* x, size_t axis, const Preprocessing& steps,
                               ops::Emit& emit) {
  const auto at = [](const std::vector<double>& list, size_t i, double otherwise) {
    return list.empty() ? otherwise : list[list.size() == 1 ? 0 : i];
  };
  Numbers factors;
  Numbers shifts;
  for (size_t i = 0; i < std::max<size_t>({steps.mean.size(), steps.deviation.size(), 1}); ++i) {
    factors.emplace_back(static_cast<float>(steps.scale / at(steps.deviation, i, 1)));
    shifts.emplace_back(static_cast<float>(-at(steps.mean, i, 0) / at(steps.deviation, i, 1)));
    if (!std::isfinite(factors[i].real()) || !std::isfinite(shifts[i].real()))
      ops::Refuse("the scale, the mean and the deviation give a number that is not finite");
  }
  const auto is_uniform = [](const Numbers& all) {
    return std::ranges::count(all, all[0]) == std::ssize(all);
  };
  if (is_uniform(factors) && is_uniform(shifts))
    return factors[0] == Number(1) && shifts[0] == Number(0)
               ? x
               : emit.Scale(x, factors[0].real(), shifts[0].real());
  Ints shape(ops::Call::DimsOf(x).size(), 1);
  shape[axis] = std::ssize(factors);
  x = emit.Times(x, emit.Constant(proto::VarType::FP32, shape, factors));
  return emit.Plus(x, emit.Constant(proto::VarType::FP32, shape, shifts));
}

std::string DescribeSteps(const Preprocessing& steps, bool turns) {
  const auto listed = [](const std::vector<double>& list) { return absl::StrJoin(list, ", "); };
  std::vector<std::string> words;
  if (steps.uint8) words.emplace_back("cast from uint8");
  if (turns) words.emplace_back("put the channels first");
  if (steps.swap_rb) words.emplace_back("swap red and blue");
  if (steps.scale != 1) words.push_back(Cat("scale by ", steps.scale));
  if (!steps.mean.empty()) words.push_back("subtract " + listed(steps.mean));
  if (!steps.deviation.empty()) words.push_back("divide by " + listed(steps.deviation));
  return absl::StrJoin(words, "; ");
}

}  // namespace

absl::StatusOr<Model> Preprocess(const Model& model, const Preprocessing& asked,
                                 Report* report) try {
  const Graph graph(model.program());
  RETURN_IF_ERROR(RequireForInference(graph, "the program cannot be given preprocessing"));
  const std::vector<Input> inputs = InputsOf(graph);
  ASSIGN_OR_RETURN(const Input input, ImageInput(inputs, asked.input));
  const VarDesc& var = *input.value->var;
  Report told;
  Preprocessing steps = asked;
  ASSIGN_OR_RETURN(const Model configured,
                   asked.from_config ? TakePreprocessing(model, steps, &told) : model);
  RETURN_IF_ERROR(At(Cat("input ", Quote(input.name)), CheckSteps(steps, var)));

  const Ints dims = var.GetShape();
  const size_t axis = ChannelAxis(dims);
  const bool turns = steps.nhwc && axis == 1;
  const std::string description = DescribeSteps(steps, turns);
  if (description.empty())
    return Invalid("no step was asked for that the model does not take already");
  // Where each of the new input's axes is in the old, and the other way.
  Ints outward = ops::AxesFrom(0, dims.size());
  Ints inward = outward;
  if (turns) std::rotate(outward.begin() + 1, outward.begin() + 2, outward.end());
  if (turns) std::rotate(inward.begin() + 1, inward.end() - 1, inward.end());
  Ints new_dims;
  for (const int64_t old : outward) new_dims.push_back(dims[old]);

  Editor editor(graph);
  StartWith(editor, graph, inputs, [&] {
    const ops::Operand* inner = editor.Temporary(input.name, Fact::Of(proto::VarType::FP32, dims));
    editor.RenameUses({{var.Name(), inner->var->Name()}});
    const DataType type = steps.uint8 ? proto::VarType::UINT8 : proto::VarType::FP32;
    const ops::Operand* x = editor.Declare(editor.block(), var.Name(), Fact::Of(type, new_dims));
    const size_t first_op = editor.block().OpSize();
    x = editor.Cast(x, proto::VarType::FP32);
    if (turns) x = editor.Transpose(x, inward);
    if (steps.swap_rb) x = editor.Op("flip", {{"X", x}, {"axis", axis}});
    editor.Redirect(Normalised(x, axis, steps, editor), inner, first_op);
  });
  RemoveDead(editor.program(), Dead::kConstants);
  RETURN_IF_ERROR(RequireSound(editor.program(), "the result would be faulty"));
  ASSIGN_OR_RETURN(const Model edited, configured.WithProgram(std::move(editor.program())));
  Changed(report, "the model now starts with: " + description);
  Changed(report, Cat("input ", Printable(input.name), ": float32 ", Shape(dims).ToString(), " -> ",
                      steps.uint8 ? "uint8 " : "float32 ", Shape(new_dims).ToString()));
  AddTo(report, std::move(told));
  return WithSideFilesUpdated(
      model, edited, {.reordered = {{input.name, outward}}, .repeats_steps = !asked.from_config},
      report);
} catch (const ops::Decline& decline) {
  return Refused("the steps cannot be added: ", decline.why);
}

}  // namespace pdesc
