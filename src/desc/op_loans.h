#pragma once

#include <array>
#include <forward_list>
#include <mutex>

#include "desc/retire.h"
#include "desc/slots.h"

namespace pdesc {

// The vectors and maps that an op's getters refer to, as Paddle's do. They are copies out of the
// message, made when first asked for and never read by the library, and none goes before the op.
class OpDesc::Loans {
 public:
  const std::vector<std::string>& NamesIn(const proto::OpDesc& op, Side side,
                                          std::string_view slot);
  const Snapshot<VariableNameMap>& SlotMap(const proto::OpDesc& op, Side side);
  const Snapshot<AttributeMap>& Attrs(const proto::OpDesc& op);

  // Brings each slot's names up to date, and has the next snapshots compared with the message.
  void Follow(const proto::OpDesc& op);
  // From now on the message may change without notice.
  void StopTrusting();
  void RetireType(proto::OpDesc& op) { Retire(op, op.type(), "type", old_types_); }

 private:
  template <typename Map>
  struct History {
    std::forward_list<Snapshot<Map>> snapshots;  // The newest first.
    bool current = false;
  };

  template <typename Map, typename Read>
  const Snapshot<Map>& Newest(History<Map>& history, Read read);

  std::mutex mutex_;  // The getters are const.
  bool trusted_ = true;
  std::array<VariableNameMap, 2> names_;  // By side.
  std::array<History<VariableNameMap>, 2> slot_maps_;
  History<AttributeMap> attrs_;
  Retired old_types_;
};

}  // namespace pdesc
