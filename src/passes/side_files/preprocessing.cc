// The steps and their defaults are those of PaddleOCR, PaddleClas and PaddleDetection.

#include "passes/side_files/preprocessing.h"

#include <cmath>

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_join.h>

#include "passes/reporting.h"
#include "passes/side_files/updating.h"
#include "support/lists.h"
#include "support/status.h"

namespace pdesc {
namespace {

bool IsNull(const YamlNode& node) {
  return node.kind == YamlNode::kScalar &&
         (node.text.empty() || node.text == "~" || absl::EqualsIgnoreCase(node.text, "null"));
}

// `- NormalizeImage: {mean: ...}`, or PaddleDetection's `- {type: NormalizeImage, mean: ...}`.
struct ConfigStep {
  explicit ConfigStep(YamlNode* item)
      : node(item), options(item), is_typed(item->Find("type") != nullptr) {
    const bool is_named = !is_typed && item->kind == YamlNode::kMap && item->items.size() == 2;
    name = is_typed ? item->Find("type")->text : is_named ? item->items[0]->text : item->text;
    if (is_named) options = item->items[1];
  }

  // Null if it is left out, or null.
  YamlNode* Option(std::string_view key) const {
    YamlNode* value = options->Find(key);
    return value && IsNull(*value) ? nullptr : value;
  }

  bool IsWellFormed() const {
    return !name.empty() &&
           (options == node || options->kind == YamlNode::kMap || IsNull(*options));
  }

  YamlNode* node;
  YamlNode* options;
  bool is_typed;
  std::string name;
};

absl::StatusOr<std::vector<double>> NumbersIn(const ConfigStep& step, std::string_view key,
                                              std::vector<double> otherwise) {
  YamlNode* node = step.Option(key);
  if (!node) return otherwise;
  std::vector<double> numbers;
  for (const YamlNode* item : node->kind == YamlNode::kScalar ? std::vector{node} : node->items) {
    const std::optional<double> number = ParseRatio(item->text);
    if (!number) return Invalid("its ", key, " has ", Quote(item->text), ", which is not a number");
    numbers.push_back(*number);
  }
  if (numbers.empty()) return Invalid("its ", key, " is empty");
  return numbers;
}

absl::Status ReadNormalising(const ConfigStep& step, Preprocessing& steps) {
  static constexpr auto kKnown =
      std::to_array<std::string_view>({"type", "mean", "std", "scale", "is_scale", "norm_type",
                                       "order", "channel_num", "is_channel_first"});
  for (size_t i = 0; i < step.options->items.size(); i += 2) {
    const std::string& key = step.options->items[i]->text;
    if (std::ranges::count(kKnown, key) == 0)
      return Unsupported("it has the unknown option ", Quote(key));
  }
  using List = std::vector<double>;
  ASSIGN_OR_RETURN(steps.mean, NumbersIn(step, "mean", List{0.485, 0.456, 0.406}));
  ASSIGN_OR_RETURN(steps.deviation, NumbersIn(step, "std", List{0.229, 0.224, 0.225}));
  ASSIGN_OR_RETURN(const List scale, NumbersIn(step, "scale", List{1.0 / 255}));
  ASSIGN_OR_RETURN(const List channels, NumbersIn(step, "channel_num", List{3}));
  if (scale.size() != 1 || channels != List{3})
    return Unsupported("it has several scales, or adds a channel");
  bool scales = true;
  if (const YamlNode* flag = step.Option("is_scale");
      flag && !absl::SimpleAtob(flag->text, &scales))
    return Invalid("its is_scale is ", Quote(flag->text), ", not true or false");
  steps.scale = scales ? scale[0] : 1;
  const YamlNode* kind = step.Option("norm_type");
  if (kind && absl::EqualsIgnoreCase(kind->text, "none")) {
    steps.mean = steps.deviation = {};
  } else if (kind && kind->text != "mean_std") {
    return Unsupported("its norm_type ", Quote(kind->text), " is unknown");
  }
  return absl::OkStatus();
}

// It pads to a multiple that the fixed sides are already.
bool PadsNothing(const ConfigStep& step, absl::Span<const ConfigStep> all) {
  if (step.name != "PadStride") return false;
  const double stride = NumbersIn(step, "stride", {0}).value_or(std::vector<double>{-1})[0];
  const auto fixes_sides = [&](const ConfigStep& other) {
    bool keeps_ratio = true;
    if (const YamlNode* flag = other.Option("keep_ratio");
        other.name != "Resize" || !flag || !absl::SimpleAtob(flag->text, &keeps_ratio))
      return false;
    const auto is_multiple = [&](double side) { return std::fmod(side, stride) == 0; };
    return !keeps_ratio &&
           std::ranges::all_of(
               NumbersIn(other, "target_size", {-1}).value_or(std::vector<double>{-1}),
               is_multiple);
  };
  return stride == 0 || std::ranges::any_of(all, fixes_sides);
}

// The pixel that the steps turn into `fill`.
std::string PixelFor(const std::vector<double>& fill, const Preprocessing& steps) {
  const auto at = [](const std::vector<double>& list, size_t i, double otherwise) {
    return list.empty() ? otherwise : list[std::min(i, list.size() - 1)];
  };
  std::vector<double> pixel(std::max(fill.size(), steps.mean.size()));
  for (size_t i = 0; i < pixel.size(); ++i)
    pixel[i] = std::round((at(fill, i, 0) * at(steps.deviation, i, 1) + at(steps.mean, i, 0)) /
                          steps.scale);
  if (steps.swap_rb) std::ranges::reverse(pixel);
  return absl::StrJoin(pixel, ", ");
}

// These only prepare labels, or pick from a record.
bool LeavesTheImage(const ConfigStep& step) {
  return step.name == "KeepKeys" || step.name.ends_with("Encode");
}

bool OnlyMovesPixels(const ConfigStep& step) {
  return std::ranges::any_of(std::array{"Decode", "Read", "Resize", "Crop", "Pad", "Affine"},
                             [&](const char* part) { return absl::StrContains(step.name, part); });
}

absl::Status TakeSteps(YamlNode& list, const std::string& file, Preprocessing& steps,
                       Report* report) {
  const std::vector<ConfigStep> all(list.items.begin(), list.items.end());
  list.items.clear();
  std::vector<std::string> outside;
  std::string order = !all.empty() && all[0].is_typed ? "RGB" : "";
  bool normalises = false;
  for (const ConfigStep& step : all) {
    if (!step.IsWellFormed())
      return Invalid("step ", &step - all.data() + 1, " is not a name with a map of options");
    if (step.name != "NormalizeImage" && absl::StrContains(step.name, "Normaliz"))
      return Unsupported("it is not known how ", Quote(step.name), " normalises");
    const bool does_all = step.name == "RecResizeImg" || step.name == "ClsResizeImg";
    if ((step.name == "NormalizeImage" || does_all) && std::exchange(normalises, true))
      return Unsupported("it normalises twice");
    if (step.name == "NormalizeImage") {
      RETURN_IF_ERROR(At(step.name, ReadNormalising(step, steps)));
      continue;
    }
    if (step.name == "ToCHWImage" || step.name == "Permute") {
      const YamlNode* turns = step.Option("channel_first");
      const YamlNode* swaps = step.Option("to_bgr");
      if ((turns && !absl::EqualsIgnoreCase(turns->text, "true")) ||
          (swaps && !absl::EqualsIgnoreCase(swaps->text, "false")))
        return Unsupported(step.name, " does more than put the channels first");
      steps.nhwc = true;
      continue;
    }
    if (PadsNothing(step, all)) continue;
    list.items.push_back(step.node);
    if (YamlNode* mode = step.Option("img_mode");
        mode &&
        (absl::EqualsIgnoreCase(mode->text, "RGB") || absl::EqualsIgnoreCase(mode->text, "BGR"))) {
      order = absl::AsciiStrToUpper(mode->text);
      if (steps.swap_rb) std::ranges::reverse(mode->text);
    }
    if (LeavesTheImage(step)) continue;
    outside.push_back(Printable(step.name));
    if (does_all) {
      steps.scale = 1.0 / 255, steps.mean = steps.deviation = {0.5}, steps.nhwc = true;
      Warn(report, Cat(file, " is outdated: ", step.name,
                       " also normalises and puts the channels first, which the "
                       "model now does; only resize, and pad with ",
                       PixelFor({0}, steps), " in place of 0"));
    } else if (normalises && absl::StrContains(step.name, "Pad")) {
      ASSIGN_OR_RETURN(const std::vector<double> fill,
                       At(step.name, NumbersIn(step, "fill_value", {0})));
      Warn(report,
           Cat(file, " is outdated: ", Printable(step.name),
               " came after normalising, and must now pad bytes with the channels last, with ",
               PixelFor(fill, steps)));
    } else if (normalises || steps.nhwc) {
      Warn(report, Cat(file, " is outdated: ", Printable(step.name),
                       " came after steps that the model now takes"));
    } else if (!OnlyMovesPixels(step)) {
      Warn(report, Cat("the input is now of uint8, and it is not known that ", Printable(step.name),
                       " gives that"));
    }
  }
  if (!normalises && !steps.nhwc) return Refused("it has no step that a model can take");
  steps.uint8 = true;
  if (steps.swap_rb) std::ranges::reverse(order);
  if (steps.swap_rb &&
      std::ranges::none_of(all, [](const ConfigStep& step) { return step.Option("img_mode"); }))
    Warn(report, Cat(file, " is outdated: it does not say that red and blue are now swapped"));
  Changed(report, Cat("these steps stay outside, and in ", file, ": ",
                      outside.empty() ? "none" : absl::StrJoin(outside, ", ")));
  if (!order.empty()) Changed(report, "the input's channels are in the order " + order);
  return absl::OkStatus();
}

}  // namespace

YamlNode* FindSteps(YamlNode* root) {
  for (YamlNode* list :
       {FindPath(root, {"PreProcess", "transform_ops"}), root->Find("Preprocess")}) {
    if (list && list->kind == YamlNode::kList) return list;
  }
  return nullptr;
}

absl::StatusOr<Model> TakePreprocessing(const Model& model, Preprocessing& steps, Report* report) {
  if (steps.scale != 1 || !steps.mean.empty() || !steps.deviation.empty())
    return Invalid(
        "the scale, the mean and the deviation come from the config, so they cannot be given too");
  ASSIGN_OR_RETURN(const SideFiles files, model.ReadSideFiles());
  std::vector<std::string> without_steps;
  for (const std::string name : {"inference.yml", "infer_cfg.yml"}) {
    if (!files.contains(name)) continue;
    ASSIGN_OR_RETURN(Yaml yaml, At(name, Yaml::Parse(files.at(name))));
    YamlNode* list = FindSteps(yaml.root());
    if (!list) {
      without_steps.push_back(name);
      continue;
    }
    RETURN_IF_ERROR(At(name, TakeSteps(*list, name, steps, report)));
    ASSIGN_OR_RETURN(Blob text, At(name, yaml.Serialize()));
    if (name == "inference.yml" && files.contains("infer_cfg.yml"))
      Warn(report, "infer_cfg.yml is outdated: the steps were taken from inference.yml");
    return WithSideFile(model, name, std::move(text));
  }
  return absl::NotFoundError(without_steps.empty()
                                 ? "there is no inference.yml or infer_cfg.yml beside it"
                                 : without_steps[0] + " lists no preprocessing");
}

}  // namespace pdesc
