#pragma once

#include <nlohmann/json.hpp>

// The reports for programs. The library is slow to compile, so main.cc must not include this.

namespace pdesc::cli {

// Keys stay in the order in which they were added.
using Json = nlohmann::ordered_json;

// On one line of standard output. What is not UTF-8 becomes U+FFFD.
void PrintJson(const Json& value);

// The keys of `map`, each with `convert` of its value. Json's own operator[] searches all the keys.
template <typename Map, typename Convert>
Json JsonObject(const Map& map, Convert convert) {
  Json::object_t members;
  members.reserve(map.size());
  for (const auto& [key, value] : map) members.emplace_back(key, convert(value));
  return members;
}

}  // namespace pdesc::cli
