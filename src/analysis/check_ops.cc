// Each op, on its own.

#include <array>

#include <absl/container/flat_hash_set.h>

#include "analysis/findings.h"
#include "support/strings.h"

namespace pdesc {
namespace {

using Attr = proto::OpDesc::Attr;

// For each AttrType, whether the field that carries its value is set.
std::array<bool, 18> FieldsSet(const Attr& a) {
  return {a.has_i(),
          a.has_f(),
          a.has_s(),
          a.ints_size() > 0,
          a.floats_size() > 0,
          a.strings_size() > 0,
          a.has_b(),
          a.bools_size() > 0,
          a.has_block_idx(),
          a.has_l(),
          a.blocks_idx_size() > 0,
          a.longs_size() > 0,
          a.float64s_size() > 0,
          a.has_var_name(),
          a.vars_name_size() > 0,
          a.has_float64(),
          a.has_scalar(),
          a.scalars_size() > 0};
}

void CheckValue(const OpDesc& op, const Attr& attr, const Place& place, Findings& findings) {
  const auto subject = [&] {
    return Cat("attribute ", Quote(attr.name()), " of ", Quote(op.Type()));
  };
  const std::array<bool, 18> set = FieldsSet(attr);
  const auto own = static_cast<size_t>(attr.type());
  if (own >= set.size()) {
    findings.Warn("newer-type", place, subject() + " has a type from a newer Paddle",
                  "pdesc keeps it, but cannot check it");
    return;
  }
  if (set[own] || !attr.has_type()) return;
  const auto other = std::ranges::find(set, true) - set.begin();
  if (other == std::ssize(set) && IsListType(attr.type())) return;
  const std::string& type = proto::AttrType_Name(attr.type());
  if (other < std::ssize(set)) {
    findings.Error("attribute-value", place,
                   Cat(subject(), " is declared ", type, " but its value is ",
                       proto::AttrType_Name(static_cast<proto::AttrType>(other))),
                   "Paddle reads it as zero or empty; make the two agree");
  } else {
    findings.Warn("attribute-value", place,
                  Cat(subject(), " is declared ", type, " but has no value"),
                  "Paddle reads it as zero or empty");
  }
}

// Frames read `  File "/home/ann/train.py", line 9, in main`.
bool NamesFiles(const Attr& call_stack) {
  return std::any_of(
      call_stack.strings().begin(), call_stack.strings().end(),
      [](const std::string& frame) { return frame.find("File \"") != std::string::npos; });
}

// `seen` is scratch space, which would cost more to make for each op than the checks do.
void CheckOp(const OpDesc& op, const Place& place, absl::flat_hash_set<std::string_view>& seen,
             Findings& findings) {
  if (op.Type().empty() && op.Proto()->has_type())
    findings.Error("missing-field", place, "an op has an empty type", kExportAgain);
  seen.clear();
  for (const auto* slots : {&op.Proto()->inputs(), &op.Proto()->outputs()}) {
    for (const auto& slot : *slots) {
      if (seen.insert(slot.parameter()).second) continue;
      findings.Warn("duplicate-slot", place,
                    Cat(Quote(op.Type()), " has the slot ", Quote(slot.parameter()), " twice"),
                    "Paddle keeps the last");
    }
    seen.clear();
  }
  for (const Attr& attr : op.Proto()->attrs()) {
    if (!seen.insert(attr.name()).second) {
      findings.Warn("duplicate-attribute", place,
                    Cat("an op has the attribute ", Quote(attr.name()), " twice"),
                    "Paddle keeps the last");
    }
    CheckValue(op, attr, place, findings);
    if (attr.name() == "op_callstack" && NamesFiles(attr)) {
      findings.Warn("call-stack-paths", place,
                    "call stacks hold the author's file paths and source lines",
                    "stripping removes them");
    }
  }
}

}  // namespace

void CheckOps(const ProgramDesc& program, Findings& findings) {
  absl::flat_hash_set<std::string_view> seen;
  for (const BlockDesc& block : program.Blocks()) {
    int index = 0;
    for (const OpDesc& op : block.Ops()) CheckOp(op, {block.ID(), index++}, seen, findings);
  }
}

}  // namespace pdesc
