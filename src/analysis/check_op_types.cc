// Whether each op is one that Paddle has, or one that the user has declared.

#include <array>

#include "analysis/data_files.h"
#include "analysis/findings.h"
#include "analysis/target_facts.h"
#include "desc/slots.h"
#include "support/strings.h"

namespace pdesc {
namespace {

constexpr auto kSuperseded = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"bicubic_interp", "bicubic_interp_v2"},
    {"bilinear_interp", "bilinear_interp_v2"},
    {"expand", "expand_v2"},
    {"expand_as", "expand_as_v2"},
    {"flatten", "flatten_contiguous_range"},
    {"flatten2", "flatten_contiguous_range"},
    {"generate_proposals", "generate_proposals_v2"},
    {"lookup_table", "lookup_table_v2"},
    {"matmul", "matmul_v2"},
    {"mul", "matmul_v2"},
    {"multiclass_nms", "multiclass_nms3"},
    {"multiclass_nms2", "multiclass_nms3"},
    {"nearest_interp", "nearest_interp_v2"},
    {"one_hot", "one_hot_v2"},
    {"pad2d", "pad3d"},
    {"reshape", "reshape2"},
    {"squeeze", "squeeze2"},
    {"top_k", "top_k_v2"},
    {"transpose", "transpose2"},
    {"trilinear_interp", "trilinear_interp_v2"},
    {"unsqueeze", "unsqueeze2"},
});

// The list takes a millisecond to read, so it is asked only if it must be.
bool IsPaddlesOwn(const Node& node) {
  if (node.def || (node.role != Role::kCompute && node.role != Role::kUnknownRegions)) return true;
  static const auto* const all = [] {
    auto* types = new TargetFacts::NameSet;
    ReadBuiltInOps("paddle_ops.json", [&](Json ops) { return FromJson(ops, *types); });
    return types;
  }();
  const std::string& type = node.op->Type();
  return all->contains(type) || type.starts_with("builtin.") || type.starts_with("cf.");
}

void CheckCustom(const OpDesc& op, const CustomOp& declared, const Place& place,
                 Findings& findings) {
  const auto mismatch = [&](std::string_view what) {
    findings.Error("custom-op", place, Cat("custom op ", Quote(op.Type()), " ", what),
                   "correct the model or the declaration");
  };
  for (const std::string& slot : declared.inputs) {
    if (!op.HasInput(slot) && !slot.ends_with("@OPTIONAL"))
      mismatch("lacks the input " + Quote(slot));
  }
  for (const auto& [slot, output] : declared.outputs) {
    if (!op.HasOutput(slot) && !slot.ends_with("@OPTIONAL"))
      mismatch("lacks the output " + Quote(slot));
  }
  for (const auto& [slot, names] : SlotMapOf(op.Proto()->inputs())) {
    if (!names.empty() &&
        std::find(declared.inputs.begin(), declared.inputs.end(), slot) == declared.inputs.end())
      mismatch("has the undeclared input " + Quote(slot));
  }
  for (const auto& [name, type] : declared.attributes) {
    const proto::OpDesc::Attr* attr = op.FindAttr(name);
    if (!attr) mismatch("lacks the attribute " + Quote(name));
    if (attr && attr->type() != type)
      mismatch(Cat("has ", Quote(name), " as ", proto::AttrType_Name(attr->type()), ", not ",
                   proto::AttrType_Name(type)));
  }
}

}  // namespace

void CheckDialects(const Graph& graph, Findings& findings) {
  for (const Node* node : graph.nodes()) {
    if (!graph.program().IsPir() || node->op->Type().find('.') != std::string::npos) continue;
    findings.Error("no-dialect", PlaceOf(*node),
                   Cat("the PIR op ", Quote(node->op->Type()), " has no dialect"),
                   "Paddle's own ops start with \"pd_op.\"");
  }
}

void CheckOpTypes(const Graph& graph, const CustomOps& custom_ops, Findings& findings) {
  for (const Node* node : graph.nodes()) {
    const std::string& type = node->op->Type();
    const Place place = PlaceOf(*node);
    if (graph.program().IsPir() && type.find('.') == std::string::npos) continue;
    if (const CustomOp* declared = FindCustomOp(custom_ops, type)) {
      CheckCustom(*node->op, *declared, place, findings);
    } else if (!IsPaddlesOwn(*node)) {
      findings.Warn("unknown-op", place, Cat("no Paddle from 2.6 to 3.3 has an op ", Quote(type)),
                    "if it is a custom op, declare it");
    }
    for (const auto& [old_type, new_type] : kSuperseded) {
      if (type != old_type) continue;
      findings.Warn("superseded-op", place,
                    Cat(Quote(old_type), " is superseded by ", Quote(new_type)),
                    "newer runtimes may lack it; a check for a target tells");
    }
  }
}

}  // namespace pdesc
