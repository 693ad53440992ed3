#include "desc/name_index.h"

#include <limits>

namespace pdesc {

void NameIndex::Add(VarDesc* var) {
  var->serial_ = next_serial_++;
  Insert(var);
}

void NameIndex::Insert(VarDesc* var) {
  var->index_ = this;
  const auto [entry, fresh] = visible_.try_emplace(var->Name(), var);
  if (fresh) return;
  VarDesc* loser = var;
  if (entry->second->serial_ < var->serial_) {
    loser = entry->second;
    visible_.erase(entry);
    visible_.emplace(var->Name(), var);
  }
  hidden_[{loser->Name(), loser->serial_}] = loser;
}

void NameIndex::Erase(VarDesc* var) {
  if (!var->index_) {
    std::erase(untrusted_, var);
    return;
  }
  var->index_ = nullptr;
  if (hidden_.erase({var->Name(), var->serial_}) > 0) return;
  visible_.erase(var->Name());
  auto heir = hidden_.upper_bound({var->Name(), std::numeric_limits<uint64_t>::max()});
  if (heir == hidden_.begin() || (--heir)->first.first != var->Name()) return;
  visible_.emplace(heir->first.first, heir->second);
  hidden_.erase(heir);
}

void NameIndex::StopTrusting(VarDesc* var) {
  Erase(var);
  untrusted_.push_back(var);
}

VarDesc* NameIndex::Find(std::string_view name) const {
  const auto entry = visible_.find(name);
  VarDesc* found = entry == visible_.end() ? nullptr : entry->second;
  for (VarDesc* var : untrusted_) {
    if (var->Name() == name && (!found || found->serial_ < var->serial_)) found = var;
  }
  return found;
}

}  // namespace pdesc
