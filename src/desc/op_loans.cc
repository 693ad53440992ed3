#include "desc/op_loans.h"

#include <algorithm>

#include "desc/attribute_storage.h"

namespace pdesc {
namespace {

// Leaves equal names untouched, since other threads may be reading them.
void Match(const NameList& stored, std::vector<std::string>& lent) {
  if (!std::equal(stored.begin(), stored.end(), lent.begin(), lent.end()))
    lent.assign(stored.begin(), stored.end());
}

bool Same(const VariableNameMap& a, const VariableNameMap& b) { return a == b; }

std::string BitsOf(const Attribute& value) {
  proto::OpDesc::Attr attr;
  if (AttrTypeOf(value)) StoreAttribute(value, attr);
  return attr.SerializePartialAsString();
}

// By bits: -0 is not 0, and a NaN must equal itself, or each call would take a new snapshot.
bool Same(const AttributeMap& a, const AttributeMap& b) {
  return std::equal(a.begin(), a.end(), b.begin(), b.end(), [](const auto& x, const auto& y) {
    return x.first == y.first && BitsOf(x.second) == BitsOf(y.second);
  });
}

}  // namespace

OpDesc::Loans& OpDesc::loans() const {
  Loans* existing = loans_.load(std::memory_order_acquire);
  if (existing) return *existing;
  auto fresh = std::make_unique<Loans>();
  if (!loans_.compare_exchange_strong(existing, fresh.get())) return *existing;
  // An op in an arena is never destroyed.
  if (google::protobuf::Arena* arena = message_->GetArena()) arena->Own(fresh.get());
  return *fresh.release();
}

void OpDesc::Edited() {
  if (Loans* existing = loans_.load(std::memory_order_acquire)) existing->Follow(*message_);
}

const std::vector<std::string>& OpDesc::Loans::NamesIn(const proto::OpDesc& op, Side side,
                                                       std::string_view slot) {
  static const std::vector<std::string> missing;
  const Slot* stored = FindSlot(SlotsOf(op, side), slot);
  if (!stored) return missing;
  const std::lock_guard lock(mutex_);
  const auto [entry, fresh] = names_[static_cast<size_t>(side)].try_emplace(stored->parameter());
  if (fresh || !trusted_) Match(stored->arguments(), entry->second);
  return entry->second;
}

template <typename Map, typename Read>
const Snapshot<Map>& OpDesc::Loans::Newest(History<Map>& history, Read read) {
  const std::lock_guard lock(mutex_);
  if (!std::exchange(history.current, true) || !trusted_) {
    Map now = read();
    if (history.snapshots.empty() || !Same(history.snapshots.front(), now))
      history.snapshots.emplace_front() = std::move(now);
  }
  return history.snapshots.front();
}

const Snapshot<VariableNameMap>& OpDesc::Loans::SlotMap(const proto::OpDesc& op, Side side) {
  return Newest(slot_maps_[static_cast<size_t>(side)],
                [&] { return SlotMapOf(SlotsOf(op, side)); });
}

const Snapshot<AttributeMap>& OpDesc::Loans::Attrs(const proto::OpDesc& op) {
  return Newest(attrs_, [&] { return AttrMapOf(op); });
}

// The names of a slot that was removed stay as they were.
void OpDesc::Loans::Follow(const proto::OpDesc& op) {
  for (const Side side : {Side::kInput, Side::kOutput}) {
    slot_maps_[static_cast<size_t>(side)].current = false;
    for (auto& [slot, lent] : names_[static_cast<size_t>(side)]) {
      if (const Slot* stored = FindSlot(SlotsOf(op, side), slot)) Match(stored->arguments(), lent);
    }
  }
  attrs_.current = false;
}

void OpDesc::Loans::StopTrusting() {
  const std::lock_guard lock(mutex_);
  trusted_ = false;
}

}  // namespace pdesc
