#include "pdesc/analysis/uses.h"

#include <algorithm>

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>

#include "analysis/graph.h"

namespace pdesc {
namespace {

void AddNew(const std::vector<const VarDesc*>& vars, absl::flat_hash_set<const VarDesc*>& seen,
            std::vector<const VarDesc*>& out) {
  for (const VarDesc* var : vars) {
    if (seen.insert(var).second) out.push_back(var);
  }
}

bool IsLoop(const OpDesc& op) {
  return op.Type() != "conditional_block" && op.Type() != "pd_op.if";
}

}  // namespace

Accesses CapturesOf(const BlockDesc& block) {
  const std::vector<const OpDesc*> inside = OpsInRunOrder(block);
  absl::flat_hash_set<const BlockDesc*> blocks;
  absl::flat_hash_set<const VarDesc*> read;
  for (const OpDesc* op : inside) {
    if (!blocks.insert(op->Block()).second) continue;
    for (const VarDesc& var : op->Block()->Vars()) read.insert(&var);
  }
  absl::flat_hash_set<const VarDesc*> written = read;
  Accesses captures;
  for (const OpDesc* op : inside) {
    const Accesses own = OwnAccessesOf(*op);
    AddNew(own.reads, read, captures.reads);
    AddNew(own.writes, written, captures.writes);
  }
  return captures;
}

Accesses AccessesOf(const OpDesc& op) {
  Accesses accesses = OwnAccessesOf(op);
  const std::vector<int> ids = op.SubBlockIds();
  if (ids.empty() || !op.Block()) return accesses;
  absl::flat_hash_set<const VarDesc*> read(accesses.reads.begin(), accesses.reads.end());
  absl::flat_hash_set<const VarDesc*> written(accesses.writes.begin(), accesses.writes.end());
  for (const int id : ids) {
    if (static_cast<size_t>(id) >= op.Block()->Program()->Size()) continue;
    const Accesses captures = CapturesOf(op.Block()->Program()->Block(id));
    AddNew(captures.reads, read, accesses.reads);
    AddNew(captures.writes, written, accesses.writes);
  }
  return accesses;
}

struct Uses::Index {
  using OpsByVar = absl::flat_hash_map<const VarDesc*, std::vector<const OpDesc*>>;

  static absl::Span<const OpDesc* const> Of(const OpsByVar& ops, const VarDesc& var) {
    const auto found = ops.find(&var);
    return found == ops.end() ? absl::Span<const OpDesc* const>() : found->second;
  }

  OpsByVar writers;
  OpsByVar readers;
  // An op that is removed later forgets its block, so Sources asks this and not the op.
  struct Place {
    size_t position;
    const BlockDesc* block;
  };
  absl::flat_hash_map<const OpDesc*, Place> places;
  absl::flat_hash_map<int, const OpDesc*> owners;  // By block.
};

Uses::Uses(const ProgramDesc& program) {
  auto index = std::make_shared<Index>();
  for (const OpDesc* op : OpsInRunOrder(program.Block(0))) {
    index->places.emplace(op, Index::Place{index->places.size(), op->Block()});
    const Accesses own = OwnAccessesOf(*op);
    for (const VarDesc* var : own.reads) index->readers[var].push_back(op);
    for (const VarDesc* var : own.writes) index->writers[var].push_back(op);
    for (const int id : op->SubBlockIds()) index->owners.try_emplace(id, op);
  }
  index->owners.erase(0);
  index_ = std::move(index);
}

absl::Span<const OpDesc* const> Uses::Writers(const VarDesc& var) const {
  return Index::Of(index_->writers, var);
}

absl::Span<const OpDesc* const> Uses::Readers(const VarDesc& var) const {
  return Index::Of(index_->readers, var);
}

std::vector<const OpDesc*> Uses::Sources(const OpDesc& reader, const VarDesc& var) const {
  if (!index_->places.contains(&reader)) return {};
  const auto block_of = [&](const OpDesc* op) { return index_->places.at(op).block; };
  const absl::Span<const OpDesc* const> writers = Writers(var);
  const auto from = [&](const OpDesc* op) {
    return std::partition_point(writers.begin(), writers.end(), [&](const OpDesc* writer) {
      return index_->places.at(writer).position < index_->places.at(op).position;
    });
  };
  // The blocks around the reader, innermost first, and the op that runs each.
  std::vector<std::pair<const BlockDesc*, const OpDesc*>> around;
  for (const OpDesc* op = &reader; op && around.size() <= index_->owners.size();) {
    const auto owner = index_->owners.find(block_of(op)->ID());
    op = around.emplace_back(block_of(op), owner == index_->owners.end() ? nullptr : owner->second)
             .second;
  }

  // Back to the nearest write that is sure to have replaced the whole value.
  const auto* first = from(&reader);
  auto level = around.end();
  while (first != writers.begin() && level == around.end()) {
    const OpDesc& writer = **--first;
    const bool replaces = var.GetType() != proto::VarType::LOD_TENSOR_ARRAY &&
                          (writer.SubBlockIds().empty() || block_of(&writer)->Program()->IsPir());
    if (replaces)
      level = std::find_if(around.begin(), around.end(),
                           [&](const auto& entry) { return entry.first == block_of(&writer); });
  }
  // A loop that holds the reader and not that write also brings round its own later writes.
  const auto* last = from(&reader);
  for (auto entry = around.begin(); entry != level; ++entry) {
    if (entry->second && IsLoop(*entry->second)) last = std::max(last, from(entry->second));
  }
  return {first, last};
}

}  // namespace pdesc
