// The feed and fetch methods of ProgramDesc.

#include "desc/ports.h"

#include <algorithm>

#include "desc/block_access.h"
#include "desc/pir_names.h"
#include "support/strings.h"

namespace pdesc {
namespace {

struct Convention {
  std::string_view op_type;  // Also the usual name of the holder.
  VarKind holder_kind;
};

Convention ConventionOf(Side side) {
  if (side == Side::kInput) return {"feed", proto::VarType::FEED_MINIBATCH};
  return {"fetch", proto::VarType::FETCH_LIST};
}

std::string First(const NameList& names) { return names.empty() ? "" : names[0]; }

std::vector<std::string> PortNames(const ProgramDesc& program, Side side) {
  std::vector<std::string> names;
  for (Port& port : Ports(program, side)) names.push_back(std::move(port.name));
  return names;
}

const VarDesc& DeclareHolder(BlockDesc& block, Side side, std::string_view name) {
  const VarKind kind = ConventionOf(side).holder_kind;
  const VarDesc* existing = block.FindVar(name);
  if (existing && existing->GetType() != kind)
    throw Error(Cat("the holder's name ", Quote(name), " belongs to another variable"));
  VarDesc& holder = *block.Var(name);
  holder.SetType(kind);
  holder.SetPersistable(true);
  return holder;
}

void SetHolderName(BlockDesc& block, Side side, const std::string& name) {
  const VarDesc& holder = DeclareHolder(block, side, name);
  for (OpDesc& op : block.Ops()) {
    if (op.Type() != ConventionOf(side).op_type) continue;
    side == Side::kInput ? op.SetInput("X", {name}) : op.SetOutput("Out", {name});
  }
  block.RemoveVarsIf(
      [&](const VarDesc& var) { return var.GetType() == holder.GetType() && &var != &holder; });
}

}  // namespace

bool IsPortType(std::string_view op_type, Side side) {
  if (op_type == ConventionOf(side).op_type) return true;
  return side == Side::kInput ? op_type == kPirData || op_type == kPirFeed : op_type == kPirFetch;
}

std::vector<Port> Ports(const ProgramDesc& program, Side side) {
  std::vector<Port> ports;
  const auto ops = program.Block(0).Ops();
  for (size_t i = 0; i < ops.size(); ++i) {
    const OpDesc& op = ops[i];
    if (!IsPortOp(op, side)) continue;
    const proto::OpDesc::Attr* col = op.FindAttr("col");
    Port port{.column = col ? col->i() : static_cast<int64_t>(ports.size()), .op = i};
    const bool pir = program.IsPir();
    port.variable = First(side == Side::kInput ? OutputsOf(op, pir ? "0" : "Out")
                                               : InputsOf(op, pir ? "0" : "X"));
    port.name = pir ? PirNameOf(op) : port.variable;
    ports.push_back(std::move(port));
  }
  std::stable_sort(ports.begin(), ports.end(),
                   [](const Port& a, const Port& b) { return a.column < b.column; });
  return ports;
}

void AddLegacyPorts(ProgramDesc& program, Side side, const std::vector<std::string>& names) {
  BlockDesc& block = *program.MutableBlock(0);
  if (program.IsPir()) throw Error("a PIR program has no feed and fetch holders");
  for (const std::string& name : names) {
    if (!block.HasVar(name)) throw Error(Cat("block 0 has no variable ", Quote(name)));
  }
  if (names.empty()) return;
  const std::vector<Port> ports = Ports(program, side);
  const bool feeds = side == Side::kInput;
  std::string holder(ConventionOf(side).op_type);
  if (!ports.empty()) {
    const OpDesc& last = *block.Op(ports.back().op);
    holder = First(feeds ? InputsOf(last, "X") : OutputsOf(last, "Out"));
  }
  DeclareHolder(block, side, holder);
  const int64_t first_column = ports.empty() ? 0 : ports.back().column + 1;
  for (size_t k = 0; k < names.size(); ++k) {
    // Paddle's Python loader goes by the order of the ops, and expects the last feed first.
    const size_t i = feeds ? names.size() - 1 - k : k;
    block.AppendOp(OpDesc(ConventionOf(side).op_type, {{"X", {feeds ? holder : names[i]}}},
                          {{"Out", {feeds ? names[i] : holder}}},
                          {{"col", static_cast<int32_t>(first_column + static_cast<int64_t>(i))}}));
  }
  if (feeds) BlockAccess::MoveToFront(block, names.size());
}

std::vector<std::string> ProgramDesc::GetFeedTargetNames() const {
  return PortNames(*this, Side::kInput);
}

std::vector<std::string> ProgramDesc::GetFetchTargetNames() const {
  return PortNames(*this, Side::kOutput);
}

void ProgramDesc::AddFeedTarget(const std::string& name) {
  AddLegacyPorts(*this, Side::kInput, {name});
}

void ProgramDesc::AddFetchTarget(const std::string& name) {
  AddLegacyPorts(*this, Side::kOutput, {name});
}

void ProgramDesc::SetFeedHolderName(const std::string& name) {
  SetHolderName(*MutableBlock(0), Side::kInput, name);
}

void ProgramDesc::SetFetchHolderName(const std::string& name) {
  SetHolderName(*MutableBlock(0), Side::kOutput, name);
}

}  // namespace pdesc
