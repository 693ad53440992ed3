#include "pdesc/builder/unique_names.h"

#include "support/strings.h"

namespace pdesc {

std::string UniqueNames::Peek(std::string_view key, const Taken& taken) {
  for (int64_t& count = counts_[std::string(key)];; ++count) {
    std::string name = Cat(prefix_, key, "_", count);
    if (!taken || !taken(name)) return name;
  }
}

std::string UniqueNames::Generate(std::string_view key, const Taken& taken) {
  std::string name = Peek(key, taken);
  ++counts_[std::string(key)];
  return name;
}

}  // namespace pdesc
