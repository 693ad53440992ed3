#include <cmath>
#include <set>

#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>

#include "analysis/shapes.h"
#include "analysis/sound.h"
#include "desc/pir_names.h"
#include "graph/spelling.h"
#include "passes/reporting.h"
#include "pdesc/passes/edit.h"
#include "support/lists.h"
#include "support/status.h"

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

absl::StatusOr<Attribute> ParseLike(const Node& node, const proto::OpDesc::Attr& attr,
                                    const std::string& text) {
  if (attr.name() == PirNameAttr(node.op->Type()))
    return Hinted(Refused("a name is changed by renaming"), Hint::kRename);
  if (node.role == Role::kInput && !HasColumn(*node.op))
    return Hinted(Refused("an input is changed by reshaping"), Hint::kReshape);
  const ops::Param* param = ParamFor(node, attr.name());
  if (const std::string why = param ? param->WhyNot(text) : ""; !why.empty()) return Invalid(why);
  if (attr.name().ends_with("dtype"))
    return Refused("changing it would leave the declared data types wrong");
  Attribute value = AttributeFromProto(attr);
  const bool parsed = attr.pir().kind() != proto::PirSpelling::JSON &&
                      std::visit([&](auto& held) { return ParseItem(text, held); }, value);
  if (!parsed)
    return Invalid(Quote(text), " is not a value of its type, ", proto::AttrType_Name(attr.type()));
  return value;
}

absl::Status SetOne(ProgramDesc& program, const std::vector<const Node*>& matches,
                    const std::string& name, const std::string& text, Report& report) {
  std::map<std::string, uint64_t> changes;
  std::vector<std::string> known;
  for (const Node* node : matches) {
    OpDesc* op = program.MutableBlock(node->region->block->ID())->Op(node->position);
    const proto::OpDesc::Attr* attr = op->FindAttr(name);
    if (!attr) {
      if (known.empty()) known = op->AttrNames();
      continue;
    }
    ASSIGN_OR_RETURN(const Attribute value,
                     At("attribute " + Quote(name), ParseLike(*node, *attr, text)));
    ++changes[Cat(ToString(AttributeFromProto(*attr)), " -> ", ToString(value))];
    op->SetAttr(name, value);
    // fill_constant prefers this spelling of its value.
    if (name == "value" && op->HasAttr("str_value")) op->SetAttr("str_value", text);
  }
  if (changes.empty())
    return absl::NotFoundError(Cat(Quote(matches[0]->op->Type()), " has no attribute ", Quote(name),
                                   DidYouMeanOrList(name, known, "attributes")));
  for (const auto& [change, count] : changes)
    Changed(&report, Cat(Printable(name), ": ", change, " on ", Counted(count, "op")));
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<Model> SetAttrs(const Model& model, const std::string& op_type,
                               const std::map<std::string, std::string>& values, Report* report) {
  ProgramDesc program = model.program();
  Graph graph(program);
  std::vector<const Node*> matches;
  std::ranges::copy_if(graph.nodes(), std::back_inserter(matches),
                       [&](const Node* node) { return node->HasType(op_type); });
  if (matches.empty()) return NoSuchOpType(graph, op_type);
  const std::string type = matches[0]->op->Type();
  const Inference before = InferShapes(graph);
  const Shapes old_shapes = ShapesOf(graph, Keep::kNone);
  Report steps;
  for (const auto& [name, text] : values)
    RETURN_IF_ERROR(SetOne(program, matches, name, text, steps));

  // An attribute such as a stride changes the shapes after it.
  Graph edited(program);
  RETURN_IF_ERROR(RequireSound(edited, "the result would be faulty"));
  const Inference after = InferShapes(edited);
  if (before.mismatch.ok()) RETURN_IF_ERROR(after.mismatch);
  Shapes shapes = ShapesOf(edited, Keep::kNone);
  absl::erase_if(shapes, [&](const auto& entry) {
    const auto old = old_shapes.find(entry.first);
    return old != old_shapes.end() && old->second == entry.second;
  });
  Redeclare(program, shapes);
  if (!shapes.empty()) Changed(&steps, "updated the shapes that follow");
  if (after.ops_without_rule.contains(type))
    Warn(report,
         Cat("there is no shape rule for ", Quote(op_type), ", so its shapes were not checked"));
  for (std::string& change : steps.changes) Changed(report, std::move(change));
  return model.WithProgram(std::move(program));
}

}  // namespace pdesc
