#include <cmath>
#include <set>

#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>

#include "analysis/graph.h"
#include "desc/pir_names.h"
#include "passes/declare_shapes.h"
#include "passes/sound.h"
#include "pdesc/passes/edit.h"
#include "support/lists.h"

namespace pdesc {
namespace {

template <typename T>
bool ParseItem(const std::string& text, T& out) {
  if constexpr (std::is_same_v<T, bool>) {
    const std::string lower = absl::AsciiStrToLower(text);
    out = lower == "on";
    return out || lower == "off" || absl::SimpleAtob(lower, &out);
  } else if constexpr (std::is_integral_v<T>) {
    return absl::SimpleAtoi(text, &out);
  } else if constexpr (std::is_floating_point_v<T>) {
    double wide = 0;
    if (!absl::SimpleAtod(text, &wide)) return false;
    out = static_cast<T>(wide);
    return std::isfinite(out) || text.find_first_of("0123456789") == std::string::npos;
  } else if constexpr (std::is_same_v<T, std::string>) {
    return out = text, true;
  } else if constexpr (std::is_same_v<T, Scalar>) {
    return std::visit([&](auto& held) { return ParseItem(text, held); }, out.value);
  } else {
    return false;
  }
}

// New elements are of the same type as the old.
template <typename T>
bool ParseItem(const std::string& text, std::vector<T>& out) {
  const T model = out.empty() ? T() : T(out.front());
  out.clear();
  const ListOf kind = std::is_same_v<T, std::string> ? ListOf::kWords : ListOf::kNumbers;
  for (const std::string& piece : SplitList(text, kind)) {
    T item = model;
    if (!ParseItem(piece, item)) return false;
    out.push_back(item);
  }
  return true;
}

absl::StatusOr<Attribute> ParseLike(const OpDesc& op, const proto::OpDesc::Attr& attr,
                                    const std::string& text) {
  if (attr.name() == PirNameAttr(op.Type()))
    return Refused("a name is changed with `pdesc rename`");
  if (op.Type() == kPirData) return Refused("an input is changed with `pdesc reshape`");
  if (attr.name().ends_with("dtype"))
    return Refused("changing it would leave the declared data types wrong");
  Attribute value = AttributeFromProto(attr);
  const bool parsed = attr.pir().kind() != proto::PirSpelling::JSON &&
                      std::visit([&](auto& held) { return ParseItem(text, held); }, value);
  if (!parsed)
    return Invalid(Quote(text), " is not a value of its type, ", proto::AttrType_Name(attr.type()));
  return value;
}

absl::Status SetOne(const std::vector<OpDesc*>& matches, const std::string& name,
                    const std::string& text, Report& report) {
  std::map<std::string, uint64_t> changes;
  std::vector<std::string> known;
  for (OpDesc* op : matches) {
    const proto::OpDesc::Attr* attr = op->FindAttr(name);
    if (!attr) {
      if (known.empty()) known = op->AttrNames();
      continue;
    }
    ASSIGN_OR_RETURN(const Attribute value,
                     At("attribute " + Quote(name), ParseLike(*op, *attr, text)));
    ++changes[Cat(ToString(AttributeFromProto(*attr)), " -> ", ToString(value))];
    op->SetAttr(name, value);
    // fill_constant prefers this spelling of its value.
    if (name == "value" && op->HasAttr("str_value")) op->SetAttr("str_value", text);
  }
  if (changes.empty())
    return absl::NotFoundError(Cat(Quote(matches[0]->Type()), " has no attribute ", Quote(name),
                                   DidYouMeanOrList(name, known, "attributes")));
  for (const auto& [change, count] : changes)
    Changed(&report, Cat(Printable(name), ": ", change, " on ", Counted(count, "op")));
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<Model> SetAttrs(const Model& model, const std::string& op_type,
                               const std::map<std::string, std::string>& values, Report* report) {
  ProgramDesc program = model.program();
  std::vector<OpDesc*> matches;
  for (BlockDesc& block : program.Blocks()) {
    for (OpDesc& op : block.Ops()) {
      if (HasType(op, op_type)) matches.push_back(&op);
    }
  }
  if (matches.empty()) return NoSuchOpType(program, op_type);
  const Inference before = InferShapes(program);
  Report steps;
  for (const auto& [name, text] : values) RETURN_IF_ERROR(SetOne(matches, name, text, steps));
  RETURN_IF_ERROR(RequireSound(program, "the result would be faulty"));

  // An attribute such as a stride changes the shapes after it.
  const Inference after = InferShapes(program);
  if (before.mismatch.ok()) RETURN_IF_ERROR(after.mismatch);
  ProgramDesc shaped = WithShapes(program, after, &before);
  if (shaped != program) Changed(&steps, "updated the shapes that follow");
  if (after.ops_without_rule.contains(matches[0]->Type()))
    Warn(report,
         Cat("there is no shape rule for ", Quote(op_type), ", so its shapes were not checked"));
  for (std::string& change : steps.changes) Changed(report, std::move(change));
  return model.WithProgram(std::move(shaped));
}

}  // namespace pdesc
