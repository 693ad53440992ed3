#include "export/characters.h"

#include <absl/strings/str_join.h>
#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>

#include "io/endings.h"
#include "io/text_encoding.h"
#include "passes/reporting.h"
#include "passes/side_files/yaml.h"
#include "support/status.h"

namespace pdesc {
namespace {

using Characters = std::vector<std::string>;

constexpr uint64_t kMostListBytes = 16 << 20;

// The list at PostProcess.character_dict. It is empty if there is none.
absl::StatusOr<Characters> ListInYaml(const Blob& file) {
  ASSIGN_OR_RETURN(const Yaml yaml, Yaml::Parse(file));
  Characters list;
  if (const YamlNode* node = FindPath(yaml.root(), {"PostProcess", "character_dict"})) {
    for (const YamlNode* item : node->items) list.push_back(item->text);
  }
  return list;
}

// A space is a character too, so nothing is trimmed.
absl::StatusOr<Characters> LinesOf(const Blob& file) {
  if (file.size() > kMostListBytes)
    return Invalid("it is larger than ", HumanBytes(kMostListBytes));
  ASSIGN_OR_RETURN(const std::string bytes, file.ReadAll());
  std::string storage;
  ASSIGN_OR_RETURN(const std::string_view text, DecodeText(bytes, storage));
  if (!IsUtf8(text)) return Invalid("it is not UTF-8 text");
  Characters lines =
      absl::StrSplit(absl::StrReplaceAll(ForAbseil(text), {{"\r\n", "\n"}, {"\r", "\n"}}), '\n');
  while (!lines.empty() && lines.back().empty()) lines.pop_back();
  return lines;
}

// RapidOCR cuts the text with Python's splitlines, so each later class would be off by one.
bool HasALineBreak(const Characters& list) {
  const std::string all = absl::StrJoin(list, "");
  return std::ranges::any_of(
      std::array{"\n", "\r", "\v", "\f", "\x1c", "\x1d", "\x1e", "\xc2\x85", "\u2028", "\u2029"},
      [&](const char* mark) { return all.find(mark) != std::string::npos; });
}

absl::StatusOr<Characters> ReadCharacters(const Blob& file, bool is_yaml, const Ints& classes) {
  ASSIGN_OR_RETURN(Characters list, is_yaml ? ListInYaml(file) : LinesOf(file));
  if (HasALineBreak(list)) return Invalid("one of its characters is a line break");
  // Besides its characters, a recogniser has a class for the blank, and most have one for a space.
  const auto fits = [&](int64_t count) {
    return count == std::ssize(list) + 1 || count == std::ssize(list) + 2;
  };
  if (!list.empty() && std::ranges::none_of(classes, fits))
    return Invalid("it has ", Counted(list.size(), "character"),
                   ", and no output has one or two classes more");
  return list;
}

}  // namespace

absl::StatusOr<std::optional<std::string>> CharacterLines(const Model& model, const Path& file,
                                                          const Ints& classes, Report* report) {
  Characters list;
  if (!file.empty()) {
    ASSIGN_OR_RETURN(const Blob content, OpenFile(file));
    const bool is_yaml = EndingOf(file) == ".yml" || EndingOf(file) == ".yaml";
    ASSIGN_OR_RETURN(list, At(file, ReadCharacters(content, is_yaml, classes)));
    if (list.empty()) return At(file, Invalid("it has no characters"));
  } else {
    ASSIGN_OR_RETURN(const SideFiles files, model.ReadSideFiles());
    const auto config = files.find("inference.yml");
    if (config == files.end()) return std::nullopt;
    absl::StatusOr<Characters> found = ReadCharacters(config->second, true, classes);
    if (!found.ok())
      Warn(report, Cat("no characters were taken from inference.yml: ", MessageOf(found.status())));
    list = std::move(found).value_or(Characters());
    if (list.empty()) return std::nullopt;
  }
  Changed(report, Cat("put ", Counted(list.size(), "character"), " into the metadata"));
  return absl::StrJoin(list, "\n");
}

}  // namespace pdesc
