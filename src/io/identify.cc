#include "pdesc/io/identify.h"

#include <algorithm>
#include <cstring>

#include <absl/strings/ascii.h>

#include "io/file.h"
#include "io/text_encoding.h"
#include "support/status.h"

namespace pdesc {
namespace {

using namespace std::string_view_literals;

constexpr size_t kHeadBytes = 16 << 10;
constexpr auto kNowhere = std::string_view::npos;

// Zero past the end.
template <typename T>
T NumberAt(std::string_view head, size_t offset) {
  T value = 0;
  if (offset + sizeof(T) <= head.size()) std::memcpy(&value, head.data() + offset, sizeof(T));
  return value;
}

bool Has(std::string_view text, std::string_view part) { return text.find(part) != kNowhere; }

std::string_view Skip(std::string_view text, std::string_view characters) {
  return text.substr(std::min(text.find_first_not_of(characters), text.size()));
}

// A program opens with field 1 and a length, then idx = 0 and parent_idx, nearly always -1.
FileKind IdentifyBinaryProgram(std::string_view head) {
  std::string start(head.substr(0, 48));
  const bool widened = head.starts_with("\xff\xfe");
  if (widened) std::erase(start, '\0');
  const std::string_view marker = widened ? "\x08\x10"sv : "\x08\x00\x10"sv;
  const size_t at = start.find(marker);
  if (at > 16 || start.find('\n') >= at) return FileKind::kUnknown;
  const std::string_view parent = std::string_view(start).substr(at + marker.size());
  const bool recoded = parent.starts_with("\xef\xbf\xbd") || parent.starts_with("\xc3\xbf") ||
                       parent.starts_with("??");
  if (recoded || widened || start.starts_with("\r\n") || start.starts_with("\xef\xbb\xbf"))
    return FileKind::kMangledProgram;
  return start[0] == '\n' ? FileKind::kBinaryProgram : FileKind::kUnknown;
}

bool IsTensorRecord(std::string_view head) {
  if (head.size() < 22 || NumberAt<uint32_t>(head, 0) != 0) return false;
  const auto levels = NumberAt<uint64_t>(head, 4);
  if (levels == 0) return NumberAt<uint32_t>(head, 12) == 0 && head[20] == '\x08';
  return levels <= 8 && NumberAt<uint64_t>(head, 12) % 8 == 0 && NumberAt<uint32_t>(head, 16) == 0;
}

bool IsPaddleLite(std::string_view head) {
  if (head.size() < 26) return false;
  // The oldest form has no header: a block count, then block 0 and its parent.
  if (NumberAt<uint64_t>(head, 0) < 256 && head.substr(8, 8) == "\0\0\0\0\xff\xff\xff\xff"sv)
    return true;
  const std::string_view version = head.substr(2, 4);
  return NumberAt<uint16_t>(head, 0) <= 2 && NumberAt<uint32_t>(head, 22) == 0 &&
         std::all_of(version.begin(), version.end(), absl::ascii_isgraph);
}

FileKind IdentifyBinary(std::string_view head) {
  if (const FileKind kind = IdentifyBinaryProgram(head); kind != FileKind::kUnknown) return kind;
  if (IsTensorRecord(head)) return FileKind::kWeights;
  if (head.size() > 8 && NumberAt<uint32_t>(head, 4) == 0 && head[8] == '{')
    return FileKind::kSafetensors;
  if (head.starts_with("\x1f\x8b")) return FileKind::kGzip;
  if (head.starts_with("PK\x03\x04") || head.starts_with("PK\x05\x06")) return FileKind::kZip;
  for (const std::string_view magic :
       {"\xfd\x37zXZ"sv, "7z\xbc\xaf"sv, "Rar!\x1a"sv, "\x28\xb5\x2f\xfd"sv}) {
    if (head.starts_with(magic)) return FileKind::kOtherArchive;
  }
  if (head.starts_with("BZh") && head.find("1AY&SY") == 4) return FileKind::kOtherArchive;
  // A fragment of an archive may start with the block that holds a long name.
  for (const size_t magic : {257, 512 + 257}) {
    if (head.size() > magic && head.substr(magic, 5) == "ustar") return FileKind::kTar;
  }
  if (head.size() < 3) return FileKind::kUnknown;
  if (head[0] == '\x80' && head[1] >= 2 && head[1] <= 5) return FileKind::kPickle;
  // ir_version, then one of the fields that can follow it.
  if (head[0] == '\x08' && head[1] > 0 && head[1] < 32 &&
      Has("\x12\x1a\x22\x28\x32\x3a\x42", head.substr(2, 1)))
    return FileKind::kOnnx;
  return IsPaddleLite(head) ? FileKind::kPaddleLite : FileKind::kUnknown;
}

bool IsTextProgram(std::string_view text) {
  while (text.starts_with('#'))
    text = Skip(text.substr(std::min(text.find_first_of("\r\n"), text.size())), " \t\r\n");
  for (const std::string_view field :
       {"blocks", "version", "op_version_map", "old_version", "op_compatible_map"}) {
    if (!text.starts_with(field)) continue;
    const std::string_view rest = Skip(text.substr(field.size()), " \t\r\n:[");
    if (rest.starts_with('{') || rest.starts_with('<')) return true;
  }
  return false;
}

FileKind IdentifyText(std::string_view text) {
  text = Skip(text, " \t\r\n");
  if (text.empty()) return FileKind::kEmpty;
  if (text.starts_with("version https://git-lfs")) return FileKind::kGitLfsPointer;
  if (IsTextProgram(text)) return FileKind::kTextProgram;
  if (text[0] == '{') {
    if (Has(text, "\"base_code\"") || Has(text, "\"regions\"")) return FileKind::kPirProgram;
    return Has(text, "\"chunkNum\"") || Has(text, "\"ops\"") || Has(text, "\"vars\"")
               ? FileKind::kPaddleJs
               : FileKind::kOtherJson;
  }
  const std::string lower = absl::AsciiStrToLower(ForAbseil(text));
  if (text[0] == '<' &&
      (Has(lower, "<html") || Has(lower, "<!doctype html") || Has(lower, "<error")))
    return FileKind::kHtml;
  const std::string_view line = text.substr(0, text.find('\n'));
  if (absl::ascii_isdigit(static_cast<unsigned char>(text[0])) &&
      Skip(line, "0123456789").starts_with(' ') && Has(line, "="))
    return FileKind::kPaxHeader;
  if (line == text && Has(text, "/") && std::all_of(text.begin(), text.end(), absl::ascii_isgraph))
    return FileKind::kLinkText;
  return FileKind::kUnknown;
}

struct Wording {
  std::string_view description;
  std::string_view advice = {};
};

Wording WordingOf(FileKind kind) {
  switch (kind) {
    case FileKind::kEmpty:
      return {"empty", "download or export it again"};
    case FileKind::kBinaryProgram:
    case FileKind::kTextProgram:
    case FileKind::kPirProgram:
      return {"a program", "were the program and the weights swapped?"};
    case FileKind::kWeights:
      return {"a file of weights",
              "give the .pdmodel, .json or __model__ that goes with it, or see if the two were "
              "swapped"};
    case FileKind::kMangledProgram:
      return {"a binary program that was mangled by a text conversion (line endings or encoding)",
              "copy it again in binary mode"};
    case FileKind::kPickle:
      return {
          "a Python pickle (a training checkpoint such as .pdparams, or a model from 2017)",
          "export an inference model from it with your toolkit, or import its weights into one"};
    case FileKind::kSafetensors:
      return {"a safetensors file", "import it into a model as weights"};
    case FileKind::kGitLfsPointer:
      return {"a Git LFS pointer", "run `git lfs pull` to fetch the real file"};
    case FileKind::kLinkText:
      return {"only a path, as a symbolic link becomes when it is saved as text",
              "use the file that it names"};
    case FileKind::kTar:
      return {"a tar archive", "unpack it with `tar -xf`"};
    case FileKind::kPaxHeader:
      return {"a PAX header from a badly unpacked tar archive",
              "unpack the archive again with `tar -xf`"};
    case FileKind::kZip:
      return {"a zip archive", "unpack it with `unzip`"};
    case FileKind::kGzip:
      return {"a gzip archive", "unpack it with `tar -xzf` or `gunzip`"};
    case FileKind::kPaddleLite:
      return {"a Paddle-Lite .nb model, already optimised for a device",
              "use the model that it was made from"};
    case FileKind::kOnnx:
      return {"an ONNX model", "use ONNX tools, or convert it with X2Paddle"};
    case FileKind::kPaddleJs:
      return {"a Paddle.js model", "use the model that it was converted from"};
    case FileKind::kOtherJson:
      return {"JSON of some other kind"};
    case FileKind::kHtml:
      return {"an HTML page, probably the error page of a download", "download the raw file again"};
    case FileKind::kOtherArchive:
      return {"an archive in xz, bzip2, zstd, 7z or rar", "unpack it first"};
    case FileKind::kUnknown:
      break;
  }
  return {"of no kind that pdesc knows"};
}

}  // namespace

FileKind Identify(std::string_view bytes) {
  const std::string_view head = bytes.substr(0, kHeadBytes);
  if (const FileKind kind = IdentifyBinary(head); kind != FileKind::kUnknown) return kind;
  std::string storage;
  return IdentifyText(DecodeTextPrefix(head, storage));
}

absl::StatusOr<FileKind> Identify(const Blob& bytes) {
  ASSIGN_OR_RETURN(const std::string head, bytes.Slice(0, kHeadBytes).ReadAll());
  return Identify(head);
}

absl::StatusOr<FileKind> IdentifyFile(const std::filesystem::path& path) {
  ASSIGN_OR_RETURN(const Blob file, OpenFile(path));
  return Identify(file);
}

bool IsProgram(FileKind kind) {
  return kind == FileKind::kBinaryProgram || kind == FileKind::kTextProgram ||
         kind == FileKind::kPirProgram;
}

std::string_view Describe(FileKind kind) { return WordingOf(kind).description; }

std::string_view Advice(FileKind kind) { return WordingOf(kind).advice; }

}  // namespace pdesc
