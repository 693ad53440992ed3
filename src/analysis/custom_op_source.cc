#include "analysis/custom_op_source.h"

#include <algorithm>
#include <array>

#include <absl/strings/ascii.h>
#include <absl/strings/str_replace.h>

#include "io/text_encoding.h"
#include "support/status.h"

namespace pdesc {
namespace {

using Suffixes = std::pair<std::string_view, std::string_view>;

// What each adds to the name inside it.
constexpr auto kBuildMacros = std::to_array<Suffixes>({{"PD_BUILD_OP", ""},
                                                       {"PD_BUILD_STATIC_OP", ""},
                                                       {"PD_BUILD_GRAD_OP", "_grad"},
                                                       {"PD_BUILD_DOUBLE_GRAD_OP", "_grad_grad"}});
constexpr auto kSlotWrappers = std::to_array<Suffixes>(
    {{"Vec", "@VECTOR"}, {"Optional", "@OPTIONAL"}, {"Grad", "@GRAD"}, {"New", "@NEW"}});

constexpr auto kCppAttrTypes = std::to_array<std::pair<std::string_view, proto::AttrType>>({
    {"bool", proto::BOOLEAN},
    {"int", proto::INT},
    {"int64_t", proto::LONG},
    {"float", proto::FLOAT},
    {"double", proto::FLOAT64},
    {"std::string", proto::STRING},
    {"std::vector<int>", proto::INTS},
    {"std::vector<int64_t>", proto::LONGS},
    {"std::vector<float>", proto::FLOATS},
    {"std::vector<double>", proto::FLOAT64S},
    {"std::vector<std::string>", proto::STRINGS},
});

template <typename Table>
auto* RowFor(const Table& table, std::string_view key) {
  const auto found = std::ranges::find(table, key, &Table::value_type::first);
  return found == table.end() ? nullptr : &*found;
}

bool IsWordPart(char c) { return absl::ascii_isalnum(static_cast<unsigned char>(c)) || c == '_'; }

// Words, literals and single marks, without comments and the preprocessor's lines.
class SourceTokens {
 public:
  explicit SourceTokens(std::string_view text) : text_(text) { Next(); }

  // Empty at the end.
  std::string_view Peek() const { return text_.substr(start_, end_ - start_); }
  std::string Position() const { return PositionIn(text_, start_); }

  std::string_view Next() {
    const std::string_view token = Peek();
    for (start_ = end_; SkipOne();) {
    }
    end_ = EndOfToken();
    return token;
  }

  bool Take(std::string_view wanted) { return Peek() == wanted && !Next().empty(); }

 private:
  size_t After(std::string_view mark, size_t from) const {
    const size_t at = text_.find(mark, from);
    return at == std::string_view::npos ? text_.size() : at + mark.size();
  }

  // The first of `marks` that no backslash comes before.
  size_t AfterUnescaped(std::string_view marks) const {
    for (size_t at = start_ + 1; at < text_.size(); ++at) {
      if (marks.find(text_[at]) != std::string_view::npos) return at + 1;
      if (text_[at] == '\\') at += text_.substr(at + 1).starts_with("\r\n") ? 2 : 1;
    }
    return text_.size();
  }

  bool SkipOne() {
    const std::string_view rest = text_.substr(start_);
    if (rest.starts_with("/*")) {
      start_ = After("*/", start_ + 2);
    } else if (rest.starts_with("//")) {
      start_ = AfterUnescaped("\r\n");
    } else if (rest.starts_with('#')) {
      const std::string_view line = rest.substr(0, AfterUnescaped("\r\n") - start_);
      const size_t comment = line.rfind("/*");
      const bool stays_open =
          comment < line.find("//") && line.find("*/", comment) == std::string_view::npos;
      start_ += stays_open ? comment : line.size();
    } else if (!rest.empty() && absl::ascii_isspace(static_cast<unsigned char>(rest[0]))) {
      ++start_;
    } else {
      return false;
    }
    return true;
  }

  size_t EndOfToken() const {
    const std::string_view rest = text_.substr(start_);
    if (rest.starts_with("R\"")) {
      const std::string_view delimiter = rest.substr(2, 17);
      return After(Cat(")", delimiter.substr(0, delimiter.find('(')), "\""), start_);
    }
    if (rest.starts_with('"')) return AfterUnescaped("\"\n");
    if (rest.starts_with('\'')) return AfterUnescaped("'\n");
    const bool is_number =
        !rest.empty() && absl::ascii_isdigit(static_cast<unsigned char>(rest[0]));
    const auto goes_on = [&](char c) { return IsWordPart(c) || (is_number && c == '\''); };
    const auto word = static_cast<size_t>(std::ranges::find_if_not(rest, goes_on) - rest.begin());
    return start_ + std::max<size_t>(word, !rest.empty());
  }

  std::string_view text_;
  size_t start_ = 0;
  size_t end_ = 0;
};

class DeclarationReader {
 public:
  explicit DeclarationReader(std::string_view source) : in_(source) {}

  absl::StatusOr<CustomOps> Read() && {
    CustomOps ops;
    while (!in_.Peek().empty()) {
      const std::string_view word = in_.Next();
      const Suffixes* macro = RowFor(kBuildMacros, word);
      if (!macro || !in_.Take("(")) continue;
      const std::string type =
          Cat(word == "PD_BUILD_STATIC_OP" ? "static_op_" : "", in_.Next(), macro->second);
      RETURN_IF_ERROR(Expect(")"));
      ASSIGN_OR_RETURN(CustomOp op, At("op " + Quote(type), ReadCalls()));
      if (op.outputs.empty()) continue;  // A custom-op file has no place for it.
      // As in the two branches of an #if.
      if (const auto [earlier, is_new] = ops.emplace(type, op); !is_new && earlier->second != op)
        return Invalid("op ", Quote(type), " is declared twice, differently");
    }
    if (ops.empty())
      return absl::NotFoundError("it has no PD_BUILD_OP outside comments and macros");
    return ops;
  }

 private:
  absl::Status Unexpected(std::string_view wanted) const {
    return Invalid(in_.Position(), ": expected ", wanted, ", not ",
                   in_.Peek().empty() ? "the end" : Quote(in_.Peek()));
  }

  absl::Status Expect(std::string_view mark) {
    return in_.Take(mark) ? absl::OkStatus() : Unexpected(Quote(mark));
  }

  // "X", or paddle::Vec("X") and the like.
  absl::StatusOr<std::string> ReadText() {
    std::vector<std::string_view> suffixes;
    while (!in_.Peek().starts_with('"')) {
      if (in_.Take("paddle") || in_.Take(":")) continue;
      const Suffixes* wrapper = RowFor(kSlotWrappers, in_.Peek());
      if (!wrapper) return Unexpected("a string in quotes");
      suffixes.push_back(wrapper->second);
      in_.Next();
      RETURN_IF_ERROR(Expect("("));
    }
    std::string text;
    while (in_.Peek().starts_with('"')) {
      const std::string_view literal = in_.Next();
      text += literal.substr(1, literal.size() - 2);
    }
    for (; !suffixes.empty(); suffixes.pop_back()) {
      text += suffixes.back();
      RETURN_IF_ERROR(Expect(")"));
    }
    return text;
  }

  // All the strings up to the closing parenthesis, whatever braces they are in.
  absl::Status ReadTexts(std::vector<std::string>& texts) {
    while (!in_.Take(")")) {
      if (in_.Take("{") || in_.Take("}") || in_.Take(",")) continue;
      ASSIGN_OR_RETURN(texts.emplace_back(), ReadText());
    }
    return absl::OkStatus();
  }

  absl::Status SkipArguments() {
    for (int depth = 1; depth > 0; in_.Next()) {
      if (in_.Peek().empty()) return Unexpected("')'");
      depth += (in_.Peek() == "(") - (in_.Peek() == ")");
    }
    return absl::OkStatus();
  }

  absl::StatusOr<CustomOp> ReadCalls() {
    std::map<std::string_view, std::vector<std::string>> calls;
    while (in_.Take(".")) {
      const std::string_view method = in_.Next();
      RETURN_IF_ERROR(Expect("("));
      const bool lists = method == "Inputs" || method == "Outputs" || method == "Attrs" ||
                         method == "SetInplaceMap";
      if (lists && calls.contains(method))
        return Invalid("it has ", method, " twice, as under an #if");
      std::vector<std::string>& texts = calls[method];
      RETURN_IF_ERROR(lists ? ReadTexts(texts) : SkipArguments());
    }
    RETURN_IF_ERROR(Expect(";"));
    CustomOp op = {.inputs = calls["Inputs"]};
    for (const std::string& slot : calls["Outputs"]) op.outputs[slot] = {};
    // What Paddle does without a function for the shapes. With one, they are unknown.
    if (op.inputs.size() == 1 && op.outputs.size() == 1 && !calls.contains("SetInferShapeFn"))
      op.outputs.begin()->second.follows = op.inputs[0];
    const std::vector<std::string>& in_place = calls["SetInplaceMap"];
    for (size_t i = 0; i + 1 < in_place.size(); i += 2) {
      if (!op.outputs.contains(in_place[i + 1]) || std::ranges::count(op.inputs, in_place[i]) == 0)
        return Invalid("its SetInplaceMap names a slot that it does not have");
      op.outputs[in_place[i + 1]].follows = in_place[i];
    }
    for (const std::string& spaced : calls["Attrs"]) {
      const std::string attr = absl::StrReplaceAll(spaced, {{" ", ""}});
      const size_t colon = attr.find(':');
      const auto* type = RowFor(kCppAttrTypes, std::string_view(attr).substr(colon + 1));
      if (!type || colon == std::string::npos)
        return Invalid("the attribute ", Quote(spaced), " has no type that Paddle takes");
      op.attributes[attr.substr(0, colon)] = type->second;
    }
    return op;
  }

  SourceTokens in_;
};

}  // namespace

absl::StatusOr<CustomOps> ParseCustomOpSource(std::string_view source) {
  std::string storage;
  ASSIGN_OR_RETURN(const std::string_view text, DecodeText(source, storage));
  return DeclarationReader(text).Read();
}

}  // namespace pdesc
