#include "io/text_program.h"

#include <absl/strings/ascii.h>
#include <google/protobuf/io/tokenizer.h>
#include <google/protobuf/text_format.h>

#include "io/memory_budget.h"
#include "support/status.h"

namespace pdesc {
namespace {

using google::protobuf::TextFormat;

class FirstError : public google::protobuf::io::ErrorCollector {
 public:
#if GOOGLE_PROTOBUF_VERSION < 4022000
  void AddError(int line, int column, const std::string& message) override {
#else
  void RecordError(int line, int column, absl::string_view message) override {
#endif
    status.Update(Invalid("line ", line + 1, ", column ", column + 1, ": ",
                          Printable({message.data(), std::min<size_t>(message.size(), 300)})));
  }

  absl::Status status;
};

bool IsWordCharacter(char c) {
  return absl::ascii_isalnum(static_cast<unsigned char>(c)) || c == '_';
}

// Where the comment, string or word that starts at `start` ends; start + 1 for anything else.
size_t TokenEnd(std::string_view text, size_t start) {
  const char first = text[start];
  size_t end = start + 1;
  if (first == '#') return std::min(text.find_first_of("\r\n", start), text.size());
  if (first == '"' || first == '\'') {
    while (end < text.size() && text[end] != first && text[end] != '\n')
      end += text[end] == '\\' ? 2 : 1;
    return std::min(end + 1, text.size());
  }
  while (IsWordCharacter(first) && end < text.size() && IsWordCharacter(text[end])) ++end;
  return end;
}

// Gives Paddle 3's field names our spelling, padded so that positions in errors stay true, and
// estimates the memory that parsing will take.
absl::Status Prepare(std::string& text, const Limits& limits) {
  uint64_t cost = text.size();
  for (size_t start = 0, end = 0; start < text.size(); start = end) {
    end = TokenEnd(text, start);
    const std::string_view token(&text[start], end - start);
    if (token == "dense_tensor") text.replace(start, token.size(), "lod_tensor  ");
    if (token == "legacy_lod_level") text.replace(start, token.size(), "lod_level       ");
    // A lone carriage return would not end a comment for protobuf.
    if (token == "\r" && text[end] != '\n') text[start] = '\n';
    if (token[0] == '{' || token[0] == '<') cost += sizeof(proto::OpDesc::Attr) + 32;
    if (token[0] == '"' || token[0] == '\'' || token[0] == ',') cost += 64;
    if (cost > limits.max_memory_bytes) return TooMuchMemory(limits);
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status ParseText(std::string_view text, const Limits& limits, proto::ProgramDesc& out) {
  std::string prepared(text);
  RETURN_IF_ERROR(Prepare(prepared, limits));
  FirstError errors;
  TextFormat::Parser parser;
  parser.AllowPartialMessage(true);
  parser.SetRecursionLimit(32);
  parser.RecordErrorsTo(&errors);
  if (!parser.ParseFromString(prepared, &out))
    errors.status.Update(Invalid("it is not valid protobuf text"));
  return errors.status;
}

absl::StatusOr<std::string> PrintText(const proto::ProgramDesc& program) {
  proto::ProgramDesc known = program;
  known.DiscardUnknownFields();
  if (known.ByteSizeLong() != program.ByteSizeLong()) {
    return Unsupported(
        "the program has fields from a newer Paddle, which text cannot hold; save it as binary");
  }
  std::string text;
  if (!TextFormat::PrintToString(program, &text))
    return Invalid("the program is too large for text");
  return text;
}

}  // namespace pdesc
