#pragma once

#include <vector>

#include "desc/slots.h"
#include "pdesc/desc/program_desc.h"

// Which variables an op or a block names. Graph works out which values those are.

namespace pdesc {

// Shows `visit` the slot or attribute, the position there, and the name of each variable that the
// op itself reads or writes.
template <typename Visit>
void ForEachName(const OpDesc& op, Side side, Visit visit) {
  const auto list = [&](std::string_view slot, const NameList& names) {
    for (int i = 0; i < names.size(); ++i) visit(slot, i, names[i]);
  };
  for (const Slot* slot : SortedSlots(SlotsOf(*op.Proto(), side)))
    list(slot->parameter(), slot->arguments());
  if (side == Side::kOutput) return;
  for (const auto& attr : op.Proto()->attrs()) {
    if (attr.type() == proto::VAR) visit(attr.name(), 0, attr.var_name());
    if (attr.type() == proto::VARS) list(attr.name(), attr.vars_name());
    if (attr.type() == proto::STRINGS && (attr.name() == "states" || attr.name() == "ex_states"))
      list(attr.name(), attr.strings());
  }
}

// Each once, in order of first use.
using Vars = std::vector<const VarDesc*>;

// Those of outer blocks that a block uses, itself or through the blocks inside it.
Vars CapturedBy(const BlockDesc& block, Side side);
// The op's own, and then the captures of its blocks.
Vars AccessedBy(const OpDesc& op, Side side);

}  // namespace pdesc
