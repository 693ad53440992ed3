#pragma once

#include <deque>
#include <string>
#include <string_view>
#include <vector>

#include <absl/status/statusor.h>

#include "pdesc/io/blob.h"

// A YAML file as a tree that can be edited, over libyaml's events. Comments are not kept.

namespace pdesc {

struct YamlNode {
  enum Kind { kScalar, kList, kMap };
  static constexpr int kQuoted = 2;  // A style, in which no text is taken for a number.

  // Null unless this is a map with that key.
  YamlNode* Find(std::string_view key) const;
  void Erase(std::string_view key);

  Kind kind = kScalar;
  std::string text = {};
  std::vector<YamlNode*> items = {};  // Of a map, each key and then its value. An alias shares one.
  std::string tag = {};
  int style = 0;  // libyaml's.
  size_t depth = 1;
};

// Follows the keys from map to map. Null if one is missing.
YamlNode* FindPath(YamlNode* node, std::initializer_list<std::string_view> keys);

class Yaml {
 public:
  static absl::StatusOr<Yaml> Parse(const Blob& file);

  Yaml(Yaml&&) = default;
  Yaml& operator=(Yaml&&) = default;

  YamlNode* root() const { return root_; }
  YamlNode* Add(YamlNode node) { return &nodes_.emplace_back(std::move(node)); }
  absl::StatusOr<Blob> Serialize() const;

 private:
  Yaml() = default;

  std::deque<YamlNode> nodes_;
  YamlNode* root_ = nullptr;
};

}  // namespace pdesc
