#include "io/text_encoding.h"

#include <iconv.h>

#include <algorithm>

#include "support/status.h"

namespace pdesc {
namespace {

// Leaves in `bytes` what could not be decoded.
std::string_view Decode(std::string_view& bytes, std::string& storage) {
  if (!bytes.starts_with("\xff\xfe") && !bytes.starts_with("\xfe\xff")) {
    if (bytes.starts_with("\xef\xbb\xbf")) bytes.remove_prefix(3);
    return std::exchange(bytes, {});
  }
  iconv_t converter = iconv_open("UTF-8", "UTF-16");
  if (reinterpret_cast<intptr_t>(converter) == -1) return {};
  storage.resize(bytes.size() / 2 * 3);
  char* in = const_cast<char*>(bytes.data());
  char* out = storage.data();
  size_t in_left = bytes.size();
  size_t out_left = storage.size();
  iconv(converter, &in, &in_left, &out, &out_left);
  iconv_close(converter);
  bytes = {in, in_left};
  storage.resize(storage.size() - out_left);
  return storage;
}

}  // namespace

absl::StatusOr<std::string_view> DecodeText(std::string_view bytes, std::string& storage) {
  std::string_view rest = bytes;
  const std::string_view text = Decode(rest, storage);
  if (!rest.empty()) return Damaged("broken UTF-16 at byte ", bytes.size() - rest.size());
  return text;
}

std::string_view DecodeTextPrefix(std::string_view bytes, std::string& storage) {
  return Decode(bytes, storage);
}

std::string PositionIn(std::string_view text, size_t offset) {
  const std::string_view before = text.substr(0, offset);
  return Cat("line ", std::count(before.begin(), before.end(), '\n') + 1, ", column ",
             before.size() - (before.rfind('\n') + 1) + 1);
}

}  // namespace pdesc
