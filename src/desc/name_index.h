#pragma once

#include <map>
#include <string_view>
#include <vector>

#include <absl/container/flat_hash_map.h>

#include "pdesc/desc/var_desc.h"

namespace pdesc {

// Finds the variables of one block by name. Of several with one name it gives the last declared,
// as Paddle does. Keys point into the messages, so a variable leaves before its name changes.
class NameIndex {
 public:
  void Reserve(size_t count) { visible_.reserve(count); }

  // Add is for a new declaration, Insert for one that Erase took out.
  void Add(VarDesc* var);
  void Insert(VarDesc* var);
  void Erase(VarDesc* var);

  // From now on the name may change without notice.
  void StopTrusting(VarDesc* var);

  VarDesc* Find(std::string_view name) const;

 private:
  absl::flat_hash_map<std::string_view, VarDesc*> visible_;
  // Hidden by a later declaration of the same name.
  std::map<std::pair<std::string_view, uint64_t>, VarDesc*> hidden_;
  std::vector<VarDesc*> untrusted_;
  uint64_t next_serial_ = 0;
};

}  // namespace pdesc
