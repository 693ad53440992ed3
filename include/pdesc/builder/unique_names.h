#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <utility>

namespace pdesc {

// Names in Paddle's spelling: the prefix, the key, "_" and a count for that key. "fc_0", "fc_1".
class UniqueNames {
 public:
  using Taken = std::function<bool(const std::string&)>;

  explicit UniqueNames(std::string prefix = {}) : prefix_(std::move(prefix)) {}

  // Both step over the names that are `taken`. Peek does not use its name up.
  std::string Generate(std::string_view key, const Taken& taken = {});
  std::string Peek(std::string_view key, const Taken& taken = {});

 private:
  std::string prefix_;
  std::map<std::string, int64_t> counts_;
};

}  // namespace pdesc
