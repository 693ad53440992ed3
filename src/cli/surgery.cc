#include "pdesc/passes/surgery.h"

#include <absl/strings/match.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_join.h>

#include "cli/files.h"
#include "cli/words.h"
#include "pdesc/passes/convert.h"
#include "support/lists.h"
#include "support/status.h"
#include "tensor/array.h"

namespace pdesc::cli {
namespace {

absl::StatusOr<std::vector<double>> ParseNumbers(std::string_view option, const std::string& text) {
  std::vector<double> numbers;
  for (const std::string& item :
       text.empty() ? std::vector<std::string>() : SplitList(text, ListOf::kNumbers)) {
    const std::optional<double> number = ParseRatio(item);
    if (!number) return Invalid(option, ": ", Quote(item), " is not a number");
    numbers.push_back(*number);
  }
  return numbers;
}

// Of a list of lists, by its brackets. Nothing if it is ragged.
std::optional<Ints> NestedShape(std::string_view text, int64_t count) {
  Ints lengths;  // At each depth.
  Ints open;
  for (const char c : text) {
    if (c == ',' && !open.empty()) ++open.back();
    if (c == '[') open.push_back(1);
    if (c != ']') continue;
    if (open.empty()) return std::nullopt;
    lengths.resize(std::max(lengths.size(), open.size()));
    int64_t& length = lengths[open.size() - 1];
    if (length != 0 && length != open.back()) return std::nullopt;
    length = open.back();
    open.pop_back();
  }
  if (lengths.size() < 2) return Ints{count};
  return ElementCount(lengths) == count ? std::optional(lengths) : std::nullopt;
}

// Whole numbers stay exact.
absl::StatusOr<Weight> ParseValues(const std::string& text) {
  if (absl::EndsWithIgnoreCase(text, ".npy")) return LoadNpy(ToPath(text));
  const absl::Status misread =
      Invalid(Quote(text), " is neither a list of numbers nor a .npy file");
  std::string flat = text;
  std::erase_if(flat, [](char c) { return c == '[' || c == ']'; });
  Numbers numbers;
  for (const std::string& item : SplitList(flat, ListOf::kNumbers)) {
    int64_t whole = 0;
    bool truth = false;
    const std::optional<double> real = ParseRatio(item);
    if (!real && !absl::SimpleAtob(item, &truth)) return misread;
    numbers.push_back(absl::SimpleAtoi(item, &whole) ? Number(whole)
                      : real                         ? Number(*real)
                                                     : Number(truth));
  }
  const DataType type =
      std::ranges::any_of(numbers, &Number::is_real) ? proto::VarType::FP64 : proto::VarType::INT64;
  const std::optional<Array> array =
      Array::Of(type, {std::ssize(numbers)}, [&](int64_t i) { return numbers[i]; });
  const std::optional<Ints> dims = NestedShape(text, std::ssize(numbers));
  if (numbers.empty() || !array || !dims) return misread;
  return Weight::Dense(type, Shape(*dims), array->data);
}

}  // namespace

// A PIR model is lowered first if it is to be at all: each dialect has its own form for a bias.
Outcome RunSimplify(const Arguments& arguments) {
  return Edit(arguments, [&](const Model& model, Report* report) -> absl::StatusOr<Model> {
    ASSIGN_OR_RETURN(const Model source,
                     WillBeLowered(model, arguments) ? LowerPir(model, report) : model);
    return Simplify(source, report);
  });
}

Outcome RunFreeze(const Arguments& arguments) {
  ASSIGN_OR_RETURN(const auto texts, ParseAssignments(arguments.assignments, "NAME=1,1"));
  Weights values;
  for (const auto& [name, text] : texts) {
    ASSIGN_OR_RETURN(Weight value, ParseValues(text));
    values.emplace(name, std::move(value));
  }
  return Edit(arguments,
              [&](const Model& model, Report* report) { return Freeze(model, values, report); });
}

Outcome RunCompose(const Arguments& arguments) {
  Connections connections;
  // One output may feed several inputs.
  for (const std::string& word : arguments.assignments) {
    ASSIGN_OR_RETURN(const auto pairs, ParseAssignments({word}, "OUTPUT=INPUT"));
    connections.insert(connections.end(), pairs.begin(), pairs.end());
  }
  ASSIGN_OR_RETURN(const Model first, OpenToEdit(arguments));
  ASSIGN_OR_RETURN(const Model second, OpenToEdit(OfOtherModel(arguments)));
  Report report;
  ASSIGN_OR_RETURN(const Model both,
                   At(Cat(ToText(first.origin().program), " and ", ToText(second.origin().program)),
                      Compose(first, second, connections, &report)));
  return Save(both, arguments, report);
}

Outcome RunPreprocess(const Arguments& arguments) {
  Preprocessing steps = {.input = arguments.image,
                         .uint8 = arguments.uint8,
                         .nhwc = arguments.nhwc,
                         .swap_rb = arguments.swap_rb,
                         .from_config = arguments.from_config};
  const std::optional<double> scale = arguments.scale.empty() ? 1 : ParseRatio(arguments.scale);
  if (!scale) return Invalid("--scale: ", Quote(arguments.scale), " is not a number");
  steps.scale = *scale;
  ASSIGN_OR_RETURN(steps.mean, ParseNumbers("--mean", absl::StrJoin(arguments.mean, " ")));
  ASSIGN_OR_RETURN(steps.deviation, ParseNumbers("--std", absl::StrJoin(arguments.deviation, " ")));
  return Edit(arguments,
              [&](const Model& model, Report* report) { return Preprocess(model, steps, report); });
}

}  // namespace pdesc::cli
