#include "cli/words.h"

#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>

#include "graph/graph.h"
#include "support/lists.h"
#include "support/status.h"

namespace pdesc::cli {
namespace {

// What is before the last comma, and what is after it.
std::optional<std::pair<std::string_view, std::string_view>> AroundLastComma(
    std::string_view text) {
  const std::vector<std::string_view> pieces = SplitAtCommas(text);
  if (pieces.size() < 2) return std::nullopt;
  const std::string_view before = pieces[pieces.size() - 2];
  return std::pair(std::string_view(text.data(), before.data() + before.size()), pieces.back());
}

}  // namespace

absl::StatusOr<std::map<std::string, std::string>> ParseAssignments(
    const std::vector<std::string>& words, std::string_view form) {
  std::map<std::string, std::string> values;
  for (const std::string& word : words) {
    const std::vector<std::string> parts =
        absl::StrSplit(absl::StrReplaceAll(word, {{"\uff1d", "="}}), '=');
    const absl::Status misread = Invalid(Quote(word), " is not of the form ", form);
    if (parts.size() < 2) return misread;
    std::string_view name = parts[0];
    for (size_t i = 1; i < parts.size(); ++i) {
      // A comma comes before the next name, and may end the word.
      const auto sides = AroundLastComma(parts[i]);
      const bool is_last = i + 1 == parts.size();
      if (name.empty() || (!is_last && !sides)) return misread;
      const bool has_separator =
          sides && (!is_last || (!sides->first.empty() && Trimmed(sides->second).empty()));
      if (!values.emplace(name, has_separator ? sides->first : parts[i]).second)
        return Invalid(Quote(name), " is given twice");
      if (!is_last) name = Trimmed(sides->second);
    }
  }
  return values;
}

absl::StatusOr<std::map<std::string, Shape>> ParseShapes(const std::vector<std::string>& words) {
  ASSIGN_OR_RETURN(const auto texts, ParseAssignments(words, "NAME=1,3,48,320"));
  std::map<std::string, Shape> shapes;
  for (const auto& [name, text] : texts) {
    const std::optional<std::vector<int64_t>> sizes = ParseSizes(text);
    if (!sizes) return Invalid(Quote(text), " is not a shape such as 1,3,48,-1");
    shapes[name] = Shape(*sizes);
  }
  return shapes;
}

absl::StatusOr<std::vector<std::string>> ParseTensorNames(const std::vector<std::string>& words,
                                                          const ProgramDesc& program) {
  const TensorFinder finder(program);
  const auto exists = [&](std::string_view name) {
    return !absl::IsNotFound(finder.Find(std::string(name)).status());
  };
  std::vector<std::string> names;
  for (const std::string& word : words) {
    const size_t count = names.size();
    for (const std::string_view piece :
         exists(word) ? std::vector<std::string_view>{word} : SplitAtCommas(word)) {
      const std::string_view name = exists(piece) ? piece : Trimmed(piece);
      if (!name.empty()) names.emplace_back(name);
    }
    if (names.size() == count) return Invalid(Quote(word), " names no tensor");
  }
  return names;
}

}  // namespace pdesc::cli
