#include "analysis/quirk.h"

#include <absl/algorithm/container.h>

#include "analysis/data_files.h"
#include "graph/spelling.h"

namespace pdesc {
namespace {

using Condition = Quirk::Condition;

// Stands for the first result where a condition names an argument.
constexpr std::string_view kResult = "result";

bool Holds(const Condition& condition, const ops::Call& call) {
  const ops::Arg& arg = condition.param == kResult ? call.outputs[0] : call[condition.param];
  const auto any_tensor = [&](auto holds) { return std::ranges::any_of(arg.tensors, holds); };
  switch (condition.test) {
    case Condition::kRunTime:
      return arg.is_run_time();
    case Condition::kGiven:
      return !arg.tensors.empty() || !arg.numbers.empty() || !arg.words.empty();
    case Condition::kRank:
      return any_tensor([&](const ops::Operand* x) {
        return absl::c_linear_search(condition.value.numbers, Number(ops::Call::DimsOf(x).size()));
      });
    case Condition::kType:
      return any_tensor([&](const ops::Operand* x) {
        return absl::c_linear_search(condition.value.words, DataTypeName(x->fact.type));
      });
    default:
      break;
  }
  if (!arg.is_constant) throw ops::CannotTell();
  if (condition.test == Condition::kNegative)
    return std::ranges::any_of(arg.numbers, [](const Number& number) { return number.real() < 0; });
  if (condition.test == Condition::kAbove) {
    return std::ranges::any_of(arg.numbers, [&](const Number& number) {
      return static_cast<float>(number.real()) >
             static_cast<float>(condition.value.numbers[0].real());
    });
  }
  // A file may store 0.1 with 32 bits or with 64.
  const auto same = [](const Number& a, const Number& b) {
    return a == b ||
           (a.is_real() && b.is_real() && a.As(proto::VarType::FP32) == b.As(proto::VarType::FP32));
  };
  return arg.words == condition.value.words &&
         std::ranges::equal(arg.numbers, condition.value.numbers, same);
}

absl::Status ReadTypes(Json json, Condition& condition) {
  condition.test = Condition::kType;
  for (const Json type : OneOrMany(json)) {
    std::string& name = condition.value.words.emplace_back();
    RETURN_IF_ERROR(FromJson(type, name));
    if (!DataTypeFromName(name)) return Invalid(Quote(name), " is not a data type");
  }
  return absl::OkStatus();
}

absl::Status ReadCondition(Json json, Condition& condition) {
  if (json.is_object()) {
    return JsonFields()
        .AddReader("not",
                   [&](Json inner) {
                     return condition.wanted = !condition.wanted, ReadCondition(inner, condition);
                   })
        .AddReader("rank",
                   [&](Json rank) {
                     return condition.test = Condition::kRank,
                            FromJson(rank, condition.value.numbers);
                   })
        .AddReader("type", [&](Json types) { return ReadTypes(types, condition); })
        .AddReader("above",
                   [&](Json bound) {
                     double number = 0;
                     const absl::Status status = FromJson(bound, number);
                     return condition.test = Condition::kAbove, condition.value = number, status;
                   })
        .Read(json);
  }
  std::string word;
  if (!FromJson(json, word).ok()) return FromJson(json, condition.value.numbers);
  condition.test = word == "negative"   ? Condition::kNegative
                   : word == "run-time" ? Condition::kRunTime
                   : word == "given"    ? Condition::kGiven

                                     : Condition::kEquals;
  condition.value = word;
  return absl::OkStatus();
}

absl::Status ReadWhen(Json json, Quirk& quirk) {
  for (const Json choice : OneOrMany(json)) {
    std::vector<Condition>& conditions = quirk.when.emplace_back();
    RETURN_IF_ERROR(ForEachMember(choice, [&](std::string_view param, Json test) {
      return ReadCondition(test, conditions.emplace_back(Condition{std::string(param)}));
    }));
  }
  return absl::OkStatus();
}

// Null for no name.
template <typename Named>
absl::StatusOr<const Named*> FindFor(const std::string& op_type, const std::vector<Named>& all,
                                     const std::string& name) {
  if (name.empty()) return nullptr;
  const auto takes_op = [&](const Named& one) {
    return one.op_types.empty() ? ops::FindOp(op_type) != nullptr
                                : absl::c_linear_search(one.op_types, op_type);
  };
  for (const Named& one : all) {
    if (one.name == name && takes_op(one)) return &one;
  }
  std::vector<std::string> known;
  for (const Named& one : all) {
    if (takes_op(one)) known.emplace_back(one.name);
  }
  return Invalid(Quote(op_type), " has no mend or test ", Quote(name),
                 DidYouMeanOrList(name, known, "choices"));
}

absl::Status CheckParams(const Quirk& quirk) {
  const ops::OpDef* def = ops::FindOp(quirk.op_type);
  for (const std::vector<Condition>& conditions : quirk.when) {
    for (const Condition& condition : conditions) {
      if (!def || (!def->Find(condition.param) && condition.param != kResult))
        return Invalid("pdesc knows no argument ", Quote(condition.param), " of ",
                       Quote(quirk.op_type));
    }
  }
  return absl::OkStatus();
}

absl::Status ReadQuirk(Json json, std::vector<Quirk>& quirks) {
  Quirk quirk;
  std::vector<std::string> op_types;
  std::string test;
  std::string mend;
  const auto read_types = [&](Json types) {
    for (const Json type : OneOrMany(types))
      RETURN_IF_ERROR(FromJson(type, op_types.emplace_back()));
    return absl::OkStatus();
  };
  JsonFields fields;
  fields.AddReader("op", read_types).AddReader("when", [&](Json when) {
    return ReadWhen(when, quirk);
  });
  fields.Add("if", test)
      .Add("problem", quirk.problem)
      .Add("mend", mend)
      .Add("certain", quirk.certain);
  RETURN_IF_ERROR(fields.Read(json));
  if (op_types.empty() || quirk.problem.empty())
    return Invalid("a quirk needs \"op\" and \"problem\"");
  quirk.problem = Printable(quirk.problem);
  for (const std::string& op_type : op_types) {
    quirk.op_type = op_type;
    RETURN_IF_ERROR(CheckParams(quirk));
    ASSIGN_OR_RETURN(quirk.test, FindFor(op_type, rewrites::All().tests, test));
    ASSIGN_OR_RETURN(const rewrites::NamedMend* named,
                     FindFor(op_type, rewrites::All().mends, mend));
    quirk.mend = named ? named->mend : nullptr;
    quirks.push_back(quirk);
  }
  return absl::OkStatus();
}

const std::map<std::string, std::vector<Quirk>, std::less<>>& BuiltInQuirks() {
  static const auto* const all = [] {
    auto* read = new std::map<std::string, std::vector<Quirk>, std::less<>>;
    ReadBuiltIn("quirks.json", [&](Json root) {
      return ForEachMember(root, [&](std::string_view name, Json list) {
        return ReadQuirks(list, (*read)[std::string(name)]);
      });
    });
    return read;
  }();
  return *all;
}

}  // namespace

std::optional<bool> Quirk::AppliesTo(const Node& node, const std::optional<ops::Call>& call) const {
  if (applies_always()) return true;
  if (!call) return false;
  const auto holds = [&](const Condition& condition) {
    return Holds(condition, *call) == condition.wanted;
  };
  const auto all_hold = [&](const std::vector<Condition>& conditions) {
    return std::ranges::all_of(conditions, holds);
  };
  try {
    return (when.empty() || std::ranges::any_of(when, all_hold)) &&
           (!test || test->holds(node, *call));
  } catch (const ops::Decline&) {
    return std::nullopt;
  }
}

const std::vector<Quirk>& QuirksOfRaising() {
  static const auto* const all = [] {
    auto* read = new std::vector<Quirk>;
    ReadBuiltIn("raising.json", [&](Json root) { return ReadQuirks(root, *read); });
    return read;
  }();
  return *all;
}

Quirk LackOf(const ops::OpDef& def, std::string_view type) {
  return {.op_type = std::string(def.name),
          .when = {},
          .problem = Cat("has no op ", Quote(type)),
          .mend = rewrites::AsDefined,
          .code = "target-op"};
}

absl::Status ReadQuirks(Json json, std::vector<Quirk>& quirks) {
  if (!json.is_array()) return Invalid("expected a list");
  for (const Json item : OneOrMany(json)) {
    std::string name;
    if (!FromJson(item, name).ok()) {
      RETURN_IF_ERROR(ReadQuirk(item, quirks));
      continue;
    }
    const auto found = BuiltInQuirks().find(name);
    if (found == BuiltInQuirks().end()) return Invalid("there is none called ", Quote(name));
    quirks.insert(quirks.end(), found->second.begin(), found->second.end());
  }
  return absl::OkStatus();
}

}  // namespace pdesc
