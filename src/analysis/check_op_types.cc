// Whether each op is one that Paddle has, or one that the user has declared.

#include <array>

#include "analysis/findings.h"
#include "analysis/target_facts.h"
#include "ops/op_spec.h"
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

bool IsPaddlesOwn(const std::string& type) {
  if (type == "feed" || type == "fetch" || type == "while" || type == "conditional_block" ||
      ops::FindOp(type))
    return true;
  for (const char* dialect : {"pd_op.", "builtin.", "cf."}) {
    if (type.starts_with(dialect)) return true;
  }
  // A target takes a millisecond or two to read, so each is asked only if it must be.
  const auto has = [&](const char* target) {
    return FactsOf(*Target::Find(target)).ops.contains(type);
  };
  return has("paddle-2.6") || has("paddle-3.0");
}

void CheckCustom(const OpDesc& op, const CustomOp& declared, const Place& place,
                 Findings& findings) {
  const auto mismatch = [&](std::string_view what) {
    findings.Error("custom-op", place, Cat("custom op ", Quote(op.Type()), " ", what),
                   "correct the model or the declaration");
  };
  for (const std::string& slot : declared.inputs) {
    if (!op.HasInput(slot)) mismatch("lacks the input " + Quote(slot));
  }
  for (const auto& [slot, output] : declared.outputs) {
    if (!op.HasOutput(slot)) mismatch("lacks the output " + Quote(slot));
  }
  for (const auto& [slot, names] : op.Inputs()) {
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

void CheckOpTypes(const ProgramDesc& program, const CustomOps& custom_ops, Findings& findings) {
  for (const BlockDesc& block : program.Blocks()) {
    int index = 0;
    for (const OpDesc& op : block.Ops()) {
      const Place place{block.ID(), index++};
      if (program.IsPir() && op.Type().find('.') == std::string::npos) {
        findings.Error("no-dialect", place, Cat("the PIR op ", Quote(op.Type()), " has no dialect"),
                       "Paddle's own ops start with \"pd_op.\"");
      } else if (const CustomOp* declared = FindCustomOp(custom_ops, op.Type())) {
        CheckCustom(op, *declared, place, findings);
      } else if (!IsPaddlesOwn(op.Type())) {
        findings.Warn("unknown-op", place,
                      Cat("neither Paddle 2.6 nor 3.0 has an op ", Quote(op.Type())),
                      "if it is a custom op, declare it with --custom-ops");
      }
      for (const auto& [old_type, new_type] : kSuperseded) {
        if (op.Type() != old_type) continue;
        findings.Warn("superseded-op", place,
                      Cat(Quote(old_type), " is superseded by ", Quote(new_type)),
                      "newer runtimes may lack it; `pdesc check --target` tells");
      }
    }
  }
}

}  // namespace pdesc
