#include "io/text_encoding.h"

#include <utf8.h>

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
  const size_t high = bytes.starts_with("\xff\xfe") ? 1 : 0;
  std::u16string units;
  for (size_t at = 2; at + 1 < bytes.size(); at += 2) {
    units += static_cast<char16_t>((bytes[at + high] & 0xff) << 8 | (bytes[at + 1 - high] & 0xff));
  }
  storage.clear();
  try {
    utf8::utf16to8(units.begin(), units.end(), std::back_inserter(storage));
  } catch (const utf8::invalid_utf16&) {
    units = utf8::utf8to16(storage);
  }
  bytes.remove_prefix(2 + 2 * units.size());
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
