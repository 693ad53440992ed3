#include "io/json.h"

#include <vector>

#include "io/text_encoding.h"
#include "support/status.h"

namespace pdesc {
namespace {

// simdjson says that a text is broken, but not where. This follows the grammar just far enough to
// find out, and asks simdjson about each string, number and literal.
class FaultFinder {
 public:
  explicit FaultFinder(std::string_view text) : text_(text) {}

  absl::Status Find() {
    const std::string_view problem = Scan();
    return Damaged("broken JSON at ", PositionIn(text_, at_), " (byte ", at_,
                   "): ", at_ >= text_.size() ? "the file ends too soon" : problem);
  }

 private:
  char Peek() {
    at_ = std::min(text_.find_first_not_of(" \t\r\n", at_), text_.size());
    return at_ < text_.size() ? text_[at_] : '\0';
  }

  bool Take(char wanted) {
    if (Peek() != wanted) return false;
    ++at_;
    return true;
  }

  bool TakeAtom() {
    size_t end = at_ + 1;
    if (Peek() == '"') {
      for (; end < text_.size() && text_[end] != '"'; ++end) end += text_[end] == '\\';
      ++end;
    } else {
      end = std::min(text_.find_first_of(",:[]{}\" \t\r\n", at_), text_.size());
    }
    if (end >= text_.size()) {
      at_ = text_.size();
      return false;
    }
    if (parser_.parse(text_.data() + at_, end - at_).error()) return false;
    at_ = end;
    return true;
  }

  std::string_view Scan() {
    std::vector<char> closers;
    do {
      if (!closers.empty() && closers.back() == '}') {
        if (Peek() != '"' || !TakeAtom()) return "expected a key in double quotes";
        if (!Take(':')) return "expected ':'";
      }
      if (const char c = Peek(); c == '{' || c == '[') {
        ++at_;
        closers.push_back(c == '{' ? '}' : ']');
        if (Peek() != closers.back()) continue;
      } else if (!TakeAtom()) {
        return "not a valid value";
      }
      while (!closers.empty() && Take(closers.back())) closers.pop_back();
      if (!closers.empty() && !Take(','))
        return closers.back() == '}' ? "expected ',' or '}'" : "expected ',' or ']'";
    } while (!closers.empty());
    Peek();
    return "there is more after the end";
  }

  std::string_view text_;
  size_t at_ = 0;
  simdjson::dom::parser parser_;
};

}  // namespace

absl::StatusOr<Json> ParseJson(std::string_view text, size_t max_depth,
                               simdjson::dom::parser& parser) {
  Json root;
  simdjson::error_code error = parser.allocate(text.size(), max_depth + 1);
  if (!error) error = parser.parse(text.data(), text.size()).get(root);
  if (!error) return root;
  if (error == simdjson::DEPTH_ERROR)
    return absl::ResourceExhaustedError(
        Cat("the JSON is nested deeper than the limit of ", max_depth));
  if (error == simdjson::MEMALLOC || error == simdjson::CAPACITY)
    return absl::ResourceExhaustedError("there is not enough memory to read the JSON");
  return FaultFinder(text).Find();
}

}  // namespace pdesc
