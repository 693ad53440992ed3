#include "passes/side_files/yaml.h"

#include <yaml.h>

#include <absl/cleanup/cleanup.h>
#include <absl/container/flat_hash_map.h>

#include "io/text_encoding.h"
#include "support/status.h"

namespace pdesc {
namespace {

constexpr uint64_t kMostYamlBytes = 16 << 20;
// libyaml's time grows with the square of the depth.
constexpr size_t kMostYamlDepth = 64;
static_assert(YamlNode::kQuoted == YAML_SINGLE_QUOTED_SCALAR_STYLE);

std::string TextOf(const yaml_char_t* text) {
  return text ? reinterpret_cast<const char*>(text) : "";
}

// libyaml copies it, whatever its signatures say.
yaml_char_t* ForYaml(const std::string& text, bool may_be_null = true) {
  return may_be_null && text.empty()
             ? nullptr
             : reinterpret_cast<yaml_char_t*>(const_cast<char*>(text.data()));
}

// Makes `node` the one that the event starts, and gives its anchor or null.
const yaml_char_t* Start(const yaml_event_t& event, YamlNode& node) {
  const auto of = [&](YamlNode::Kind kind, const auto& data) {
    node.kind = kind;
    node.style = data.style;
    if (data.tag) node.tag = TextOf(data.tag);
    return data.anchor;
  };
  if (event.type == YAML_MAPPING_START_EVENT) return of(YamlNode::kMap, event.data.mapping_start);
  if (event.type == YAML_SEQUENCE_START_EVENT)
    return of(YamlNode::kList, event.data.sequence_start);
  node.text.append(reinterpret_cast<const char*>(event.data.scalar.value),
                   event.data.scalar.length);
  return of(YamlNode::kScalar, event.data.scalar);
}

class YamlWriter {
 public:
  YamlWriter() {
    yaml_emitter_initialize(&emitter_);
    yaml_emitter_set_unicode(&emitter_, 1);
    yaml_emitter_set_width(&emitter_, -1);
    const auto append = [](void* text, unsigned char* part, size_t size) {
      return static_cast<std::string*>(text)->append(reinterpret_cast<char*>(part), size), 1;
    };
    yaml_emitter_set_output(&emitter_, append, &text_);
  }
  YamlWriter(const YamlWriter&) = delete;
  ~YamlWriter() { yaml_emitter_delete(&emitter_); }

  absl::StatusOr<Blob> Run(const YamlNode& root) {
    Count(root);
    Emit(yaml_stream_start_event_initialize(&event_, YAML_UTF8_ENCODING));
    Emit(yaml_document_start_event_initialize(&event_, nullptr, nullptr, nullptr, 1));
    Write(root);
    Emit(yaml_document_end_event_initialize(&event_, 1));
    Emit(yaml_stream_end_event_initialize(&event_));
    if (!is_fine_) return Invalid("it cannot be written again");
    return Blob(std::move(text_));
  }

 private:
  void Emit(int is_made) { is_fine_ &= is_made && yaml_emitter_emit(&emitter_, &event_); }

  void Count(const YamlNode& node) {
    if (++uses_[&node] > 1) return;
    for (const YamlNode* item : node.items) Count(*item);
  }

  void Write(const YamlNode& node) {
    std::string anchor;
    if (uses_[&node] > 1) {
      const auto [entry, is_new] =
          anchors_.try_emplace(&node, Cat("id", absl::Dec(anchors_.size() + 1, absl::kZeroPad3)));
      anchor = entry->second;
      if (!is_new) return Emit(yaml_alias_event_initialize(&event_, ForYaml(anchor)));
    }
    const int is_implicit = node.tag.empty();
    if (node.kind == YamlNode::kScalar) {
      return Emit(yaml_scalar_event_initialize(
          &event_, ForYaml(anchor), ForYaml(node.tag), ForYaml(node.text, false),
          static_cast<int>(node.text.size()), is_implicit, is_implicit,
          static_cast<yaml_scalar_style_t>(node.style)));
    }
    const bool is_map = node.kind == YamlNode::kMap;
    Emit(is_map ? yaml_mapping_start_event_initialize(&event_, ForYaml(anchor), ForYaml(node.tag),
                                                      is_implicit,
                                                      static_cast<yaml_mapping_style_t>(node.style))
                : yaml_sequence_start_event_initialize(
                      &event_, ForYaml(anchor), ForYaml(node.tag), is_implicit,
                      static_cast<yaml_sequence_style_t>(node.style)));
    for (const YamlNode* item : node.items) Write(*item);
    Emit(is_map ? yaml_mapping_end_event_initialize(&event_)
                : yaml_sequence_end_event_initialize(&event_));
  }

  yaml_emitter_t emitter_ = {};
  yaml_event_t event_ = {};
  bool is_fine_ = true;
  std::string text_;
  absl::flat_hash_map<const YamlNode*, int> uses_;
  absl::flat_hash_map<const YamlNode*, std::string> anchors_;
};

}  // namespace

YamlNode* YamlNode::Find(std::string_view key) const {
  for (size_t i = 0; kind == kMap && i + 1 < items.size(); i += 2) {
    if (items[i]->text == key) return items[i + 1];
  }
  return nullptr;
}

void YamlNode::Erase(std::string_view key) {
  for (auto item = items.begin(); kind == kMap && item != items.end(); item += 2) {
    if ((*item)->text == key) return void(items.erase(item, item + 2));
  }
}

YamlNode* FindPath(YamlNode* node, std::initializer_list<std::string_view> keys) {
  for (const std::string_view key : keys) node = node ? node->Find(key) : nullptr;
  return node;
}

absl::StatusOr<Yaml> Yaml::Parse(const Blob& file) {
  if (file.size() > kMostYamlBytes)
    return Invalid("it is larger than ", HumanBytes(kMostYamlBytes));
  ASSIGN_OR_RETURN(const std::string bytes, file.ReadAll());
  std::string storage;
  ASSIGN_OR_RETURN(const std::string_view text, DecodeText(bytes, storage));
  yaml_parser_t parser;
  yaml_parser_initialize(&parser);
  const absl::Cleanup done = [&] { yaml_parser_delete(&parser); };
  yaml_parser_set_input_string(
      &parser, reinterpret_cast<const unsigned char*>(text.empty() ? "" : text.data()),
      text.size());

  Yaml yaml;
  yaml.root_ = yaml.Add({});
  std::vector<std::pair<YamlNode*, std::string>> open;
  absl::flat_hash_map<std::string, YamlNode*> anchors;
  for (yaml_event_t event; yaml_parser_parse(&parser, &event);) {
    const absl::Cleanup used = [&] { yaml_event_delete(&event); };
    if (event.type == YAML_STREAM_END_EVENT || event.type == YAML_DOCUMENT_END_EVENT) return yaml;
    if (event.type == YAML_STREAM_START_EVENT || event.type == YAML_DOCUMENT_START_EVENT) continue;
    if (event.type == YAML_ALIAS_EVENT) {
      YamlNode* node = anchors[TextOf(event.data.alias.anchor)];
      if (!node)
        return Invalid("line ", event.start_mark.line + 1, ": an alias has no anchor before it");
      open.emplace_back(node, "");
    } else if (event.type != YAML_MAPPING_END_EVENT && event.type != YAML_SEQUENCE_END_EVENT) {
      auto& [node, anchor] = open.emplace_back();
      node = &yaml.nodes_.emplace_back();
      if (const yaml_char_t* name = Start(event, *node)) anchor = TextOf(name);
    }
    if (open.size() - 1 + open.back().first->depth > kMostYamlDepth)
      return Invalid("it is nested more than ", kMostYamlDepth, " deep");
    if (event.type == YAML_MAPPING_START_EVENT || event.type == YAML_SEQUENCE_START_EVENT) continue;
    YamlNode* node = open.back().first;
    if (!open.back().second.empty()) anchors[open.back().second] = node;
    open.pop_back();
    if (open.empty()) yaml.root_ = node;
    if (open.empty()) continue;
    YamlNode& parent = *open.back().first;
    parent.items.push_back(node);
    parent.depth = std::max(parent.depth, node->depth + 1);
  }
  return Invalid("line ", parser.problem_mark.line + 1, ": ",
                 parser.problem ? parser.problem : "it is not YAML");
}

absl::StatusOr<Blob> Yaml::Serialize() const { return YamlWriter().Run(*root_); }

}  // namespace pdesc
