#ifndef NOMINMAX
#define NOMINMAX
#endif
#include <windows.h>
// These need windows.h first.
#include <fcntl.h>
#include <io.h>
#include <shellapi.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <memory>

#include "sys/process.h"

namespace pdesc {
namespace {

std::wstring Wide(std::string_view text) {
  std::wstring wide(text.size(), L'\0');
  const int size = static_cast<int>(text.size());
  wide.resize(MultiByteToWideChar(CP_UTF8, 0, text.data(), size, wide.data(), size));
  return wide;
}

std::string Narrow(std::wstring_view wide) {
  std::string text(3 * wide.size(), '\0');
  text.resize(WideCharToMultiByte(CP_UTF8, 0, wide.data(), static_cast<int>(wide.size()),
                                  text.data(), static_cast<int>(text.size()), nullptr, nullptr));
  return text;
}

}  // namespace

std::string ToText(const Path& path) {
  std::string text = Narrow(path.native());
  std::ranges::replace(text, '\\', '/');
  return text;
}

Path ToPath(std::string_view text) { return Wide(text); }

}  // namespace pdesc

namespace pdesc::sys {
namespace {

constexpr DWORD kShareAll = FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE;
constexpr size_t kMostAtOnce = 1 << 26;
constexpr DWORD kLongestPath = 1 << 15;
// A virus scanner or the indexer holds a new file for a moment.
constexpr int kTries = 20;
constexpr DWORD kPauseMilliseconds = 25;

int ErrnoOf(DWORD error) {
  switch (error) {
    case ERROR_FILE_NOT_FOUND:
    case ERROR_PATH_NOT_FOUND:
    case ERROR_INVALID_NAME:
    case ERROR_BAD_PATHNAME:
    case ERROR_INVALID_DRIVE:
    case ERROR_BAD_NETPATH:
    case ERROR_BAD_NET_NAME:
      return ENOENT;
    case ERROR_DIRECTORY:
      return ENOTDIR;
    case ERROR_ACCESS_DENIED:
      return EACCES;
    case ERROR_WRITE_PROTECT:
      return EROFS;
    case ERROR_SHARING_VIOLATION:
    case ERROR_LOCK_VIOLATION:
    case ERROR_USER_MAPPED_FILE:
      return EBUSY;
    case ERROR_FILE_EXISTS:
    case ERROR_ALREADY_EXISTS:
      return EEXIST;
    case ERROR_DIR_NOT_EMPTY:
      return ENOTEMPTY;
    case ERROR_DISK_FULL:
    case ERROR_HANDLE_DISK_FULL:
      return ENOSPC;
    case ERROR_FILENAME_EXCED_RANGE:
      return ENAMETOOLONG;
    case ERROR_NOT_ENOUGH_MEMORY:
    case ERROR_COMMITMENT_LIMIT:
      return ENOMEM;
    default:
      return EIO;
  }
}

bool Succeeded(BOOL result) {
  if (!result) errno = ErrnoOf(GetLastError());
  return result != 0;
}

// The text of a call that fills a buffer, and gives the length.
template <typename Call>
std::wstring Filled(const Call& call) {
  const auto buffer =
      std::make_unique_for_overwrite<wchar_t[]>(kLongestPath);  // NOLINT(*-c-arrays)
  const DWORD length = call(buffer.get(), kLongestPath);
  return {buffer.get(), length < kLongestPath ? length : 0};
}

// In the form that has no limit of 260 characters, if it is near that.
std::wstring ForCall(const Path& path) {
  const std::wstring full = Filled(
      [&](wchar_t* out, DWORD size) { return GetFullPathNameW(path.c_str(), size, out, nullptr); });
  if (full.size() < MAX_PATH - 12 || full.starts_with(LR"(\\?\)")) return path.native();
  return full.starts_with(LR"(\\)") ? LR"(\\?\UNC)" + full.substr(1) : LR"(\\?\)" + full;
}

File Open(const Path& path, DWORD access, DWORD creation, DWORD flags, DWORD share = kShareAll) {
  HANDLE handle =
      CreateFileW(ForCall(path).c_str(), access, share, nullptr, creation, flags, nullptr);
  if (!Succeeded(handle != INVALID_HANDLE_VALUE)) return File();
  File file(_open_osfhandle(reinterpret_cast<intptr_t>(handle), _O_NOINHERIT));
  if (!file) CloseHandle(handle);
  return file;
}

File OpenToAsk(const Path& path, DWORD flags = 0) {
  return Open(path, FILE_READ_ATTRIBUTES, OPEN_EXISTING, FILE_FLAG_BACKUP_SEMANTICS | flags);
}

HANDLE HandleOf(int descriptor) {
  return reinterpret_cast<HANDLE>(_get_osfhandle(descriptor));  // NOLINT(*-no-int-to-ptr)
}

HANDLE HandleOf(const File& file) { return HandleOf(file.number()); }

OVERLAPPED PlaceAt(uint64_t offset) {
  OVERLAPPED place{};
  place.Offset = static_cast<DWORD>(offset);
  place.OffsetHigh = static_cast<DWORD>(offset >> 32);
  return place;
}

// A lock keeps readers out, so it is on a byte that no file has.
bool LockWith(const File& file, DWORD flags) {
  OVERLAPPED place = PlaceAt(uint64_t{1} << 62);
  return Succeeded(LockFileEx(HandleOf(file), flags, 0, 1, 0, &place));
}

bool Move(const Path& from, const Path& to) {
  for (int tries = 1;; ++tries) {
    if (Succeeded(MoveFileExW(ForCall(from).c_str(), ForCall(to).c_str(),
                              MOVEFILE_REPLACE_EXISTING | MOVEFILE_WRITE_THROUGH)))
      return true;
    if (errno != EBUSY || tries == kTries) return false;
    Sleep(kPauseMilliseconds);
  }
}

// A file that is open keeps its name until it closes, and one that is mapped cannot be removed at
// all. Both can be moved.
bool RemoveThrough(const Path& file, const Path& folder) {
  const Path aside = folder / TemporaryName();
  if (!Move(file, aside)) return false;
  Remove(aside);
  return true;
}

bool RemoveTreeThrough(const Path& path, const Path& folder) {  // NOLINT(misc-no-recursion)
  const DWORD attributes = GetFileAttributesW(ForCall(path).c_str());
  if (!Succeeded(attributes != INVALID_FILE_ATTRIBUTES)) return errno == ENOENT;
  if (!(attributes & FILE_ATTRIBUTE_DIRECTORY)) return RemoveThrough(path, folder);
  if (!IsLink(path)) {
    const std::optional<std::vector<Path>> names = NamesIn(path);
    if (!names) return false;
    for (const Path& name : *names) {
      if (!RemoveTreeThrough(path / name, folder)) return false;
    }
  }
  return RemoveEmptyFolder(path);
}

// As CommandLineToArgvW takes it for one word.
std::wstring Quoted(const std::wstring& word) {
  std::wstring quoted = L"\"";
  size_t backslashes = 0;
  for (const wchar_t c : word) {
    if (c == L'"') quoted.append(backslashes + 1, L'\\');
    backslashes = c == L'\\' ? backslashes + 1 : 0;
    quoted += c;
  }
  return quoted.append(backslashes, L'\\') + L'"';
}

std::optional<int> RunOn(const std::vector<std::string>& command, std::array<HANDLE, 3> streams) {
  // CreateProcess would look in the current folder first, which may have come with a model.
  const std::wstring folders = Wide(Environment("PATH")) + L";";
  const std::wstring program = Filled([&](wchar_t* out, DWORD size) {
    return SearchPathW(folders.c_str(), Wide(command[0]).c_str(), L".exe", size, out, nullptr);
  });
  if (!Succeeded(!program.empty())) return std::nullopt;
  std::wstring line = Quoted(program);
  for (const std::string& word : std::span(command).subspan(1)) line += L" " + Quoted(Wide(word));
  for (HANDLE stream : streams)
    SetHandleInformation(stream, HANDLE_FLAG_INHERIT, HANDLE_FLAG_INHERIT);
  STARTUPINFOW start = {.cb = sizeof(start),
                        .dwFlags = STARTF_USESTDHANDLES,
                        .hStdInput = streams[0],
                        .hStdOutput = streams[1],
                        .hStdError = streams[2]};
  PROCESS_INFORMATION child{};
  if (!Succeeded(CreateProcessW(program.c_str(), line.data(), nullptr, nullptr, TRUE, 0, nullptr,
                                nullptr, &start, &child)))
    return std::nullopt;
  DWORD status = 1;
  WaitForSingleObject(child.hProcess, INFINITE);
  GetExitCodeProcess(child.hProcess, &status);
  CloseHandle(child.hThread);
  CloseHandle(child.hProcess);
  return static_cast<int>(status);
}

std::optional<DWORD> ConsoleMode(std::FILE* stream) {
  DWORD mode = 0;
  if (!GetConsoleMode(HandleOf(_fileno(stream)), &mode)) return std::nullopt;
  return mode;
}

}  // namespace

bool CanNameFile(std::string_view name) {
  const auto is_control = [](unsigned char c) { return c < ' '; };
  if (Narrow(Wide(name)) != name || name.find_first_of("<>:\"|?*") != std::string_view::npos ||
      std::ranges::any_of(name, is_control) || name.ends_with('.') || name.ends_with(' '))
    return false;
  // A device's name is one with any ending.
  std::string stem = NameOnDisk(name.substr(0, name.find('.')));
  stem.erase(stem.find_last_not_of(' ') + 1);
  for (const char* device : {"CON", "PRN", "AUX", "NUL", "CONIN$", "CONOUT$"}) {
    if (stem == device) return false;
  }
  const std::wstring port = Wide(stem);
  return port.size() != 4 || (!port.starts_with(L"COM") && !port.starts_with(L"LPT")) ||
         port.find_last_of(L"0123456789\u00b9\u00b2\u00b3") != 3;
}

std::string NameOnDisk(std::string_view name) {
  std::wstring wide = Wide(name);
  CharUpperBuffW(wide.data(), static_cast<DWORD>(wide.size()));
  return Narrow(wide);
}

Utf8Locale::Utf8Locale() = default;
Utf8Locale::~Utf8Locale() = default;

File::~File() {
  const int cause = errno;
  if (*this) _close(number_);
  errno = cause;
}

std::optional<FileStamp> StampOf(const Path& path) {
  const File file = OpenToAsk(path);
  return file ? StampOf(file) : std::nullopt;
}

std::optional<FileStamp> StampOf(const File& file) {
  if (GetFileType(HandleOf(file)) != FILE_TYPE_DISK) return FileStamp();
  BY_HANDLE_FILE_INFORMATION info{};
  FILE_BASIC_INFO times{};
  if (!Succeeded(GetFileInformationByHandle(HandleOf(file), &info)) ||
      !Succeeded(
          GetFileInformationByHandleEx(HandleOf(file), FileBasicInfo, &times, sizeof(times))))
    return std::nullopt;
  return FileStamp{
      info.dwFileAttributes & FILE_ATTRIBUTE_DIRECTORY ? FileStamp::kFolder : FileStamp::kFile,
      info.dwVolumeSerialNumber,
      uint64_t{info.nFileIndexHigh} << 32 | info.nFileIndexLow,
      uint64_t{info.nFileSizeHigh} << 32 | info.nFileSizeLow,
      times.LastWriteTime.QuadPart,
      times.ChangeTime.QuadPart};
}

// A junction is one too. A file in OneDrive is a reparse point, and no link.
bool IsLink(const Path& path) {
  const File file = OpenToAsk(path, FILE_FLAG_OPEN_REPARSE_POINT);
  FILE_ATTRIBUTE_TAG_INFO info{};
  return file &&
         GetFileInformationByHandleEx(HandleOf(file), FileAttributeTagInfo, &info, sizeof(info)) &&
         (info.FileAttributes & FILE_ATTRIBUTE_REPARSE_POINT) &&
         IsReparseTagNameSurrogate(info.ReparseTag);
}

Path Resolved(const Path& path) {
  Path missing;
  for (Path known = path;; known = known.parent_path()) {
    if (const File file = OpenToAsk(known.empty() ? "." : known)) {
      const Path found = Filled([&](wchar_t* out, DWORD size) {
        return GetFinalPathNameByHandleW(HandleOf(file), out, size, 0);
      });
      return missing.empty() || found.empty() ? found : found / missing.lexically_normal();
    }
    if (!known.has_relative_path()) return {};
    missing = missing.empty() ? known.filename() : known.filename() / missing;
  }
}

std::optional<std::vector<Path>> NamesIn(const Path& folder) {
  std::vector<Path> names;
  WIN32_FIND_DATAW entry{};
  HANDLE search = FindFirstFileW(ForCall(folder / "*").c_str(), &entry);
  if (search == INVALID_HANDLE_VALUE && GetLastError() == ERROR_FILE_NOT_FOUND) return names;
  if (folder.empty() || !Succeeded(search != INVALID_HANDLE_VALUE)) return std::nullopt;
  do {
    const std::wstring_view name = entry.cFileName;
    if (name != L"." && name != L"..") names.emplace_back(name);
  } while (FindNextFileW(search, &entry));
  const bool is_whole = Succeeded(GetLastError() == ERROR_NO_MORE_FILES);
  FindClose(search);
  return is_whole ? std::optional(std::move(names)) : std::nullopt;
}

File OpenToRead(const Path& path) {
  return Open(path, GENERIC_READ, OPEN_EXISTING, FILE_FLAG_BACKUP_SEMANTICS);
}

File CreateToWrite(const Path& path) {
  return Open(path, GENERIC_WRITE, CREATE_NEW, FILE_ATTRIBUTE_NORMAL);
}

File CreateNameless(const Path& folder) {
  return Open(folder / TemporaryName(), GENERIC_READ | GENERIC_WRITE, CREATE_NEW,
              FILE_ATTRIBUTE_TEMPORARY | FILE_FLAG_DELETE_ON_CLOSE, 0);
}

Path TemporaryFolder() {
  return Filled([](wchar_t* out, DWORD size) { return GetTempPathW(size, out); });
}

int64_t ReadAt(const File& file, uint64_t offset, std::span<char> out) {
  OVERLAPPED place = PlaceAt(offset);
  DWORD count = 0;
  const auto wanted = static_cast<DWORD>(std::min(out.size(), kMostAtOnce));
  return Succeeded(ReadFile(HandleOf(file), out.data(), wanted, &count, &place) ||
                   GetLastError() == ERROR_HANDLE_EOF)
             ? int64_t{count}
             : -1;
}

int64_t Write(const File& file, std::string_view bytes) {
  DWORD count = 0;
  const auto wanted = static_cast<DWORD>(std::min(bytes.size(), kMostAtOnce));
  return Succeeded(WriteFile(HandleOf(file), bytes.data(), wanted, &count, nullptr))
             ? int64_t{count}
             : -1;
}

char* Map(const File& file, uint64_t size) {
  HANDLE mapping = CreateFileMappingW(HandleOf(file), nullptr, PAGE_WRITECOPY, 0, 0, nullptr);
  if (!Succeeded(mapping != nullptr)) return nullptr;
  void* address = MapViewOfFile(mapping, FILE_MAP_COPY, 0, 0, size);
  Succeeded(address != nullptr);
  CloseHandle(mapping);
  return static_cast<char*>(address);
}

void Unmap(char* address, uint64_t /*size*/) { UnmapViewOfFile(address); }

// A new file has its folder's.
void TakePermissions(const File& /*file*/, const Path& /*other*/) {}

void StartSync(const File& /*file*/, uint64_t /*offset*/, uint64_t /*count*/) {}

bool Sync(const File& file) { return Succeeded(FlushFileBuffers(HandleOf(file))); }

// Each Move was written through.
bool SyncFolder(const Path& /*folder*/) { return true; }

bool Rename(const Path& from, const Path& to) {
  if (Move(from, to)) return true;
  // A file that is open cannot be replaced, so it steps aside. It is the only copy until the new
  // one is in place, so it does not get a name that another save would sweep away.
  const int cause = errno;
  const std::optional<FileStamp> old = StampOf(to);
  errno = cause;
  const Path aside = Path(to) += kAsideEnding;
  if (cause != EACCES || !old || old->kind != FileStamp::kFile || !Move(to, aside)) return false;
  if (Move(from, to)) return RemoveThrough(aside, to.parent_path()), true;
  const int second_cause = errno;
  Move(aside, to);
  errno = second_cause;
  return false;
}

bool Remove(const Path& file) {
  const std::wstring name = ForCall(file);
  if (DeleteFileW(name.c_str())) return true;
  // It may be marked as read only.
  return Succeeded(GetLastError() == ERROR_ACCESS_DENIED &&
                   SetFileAttributesW(name.c_str(), FILE_ATTRIBUTE_NORMAL) &&
                   DeleteFileW(name.c_str()));
}

bool MakeFolder(const Path& folder) {
  return Succeeded(CreateDirectoryW(ForCall(folder).c_str(), nullptr));
}

bool RemoveEmptyFolder(const Path& folder) {
  return Succeeded(RemoveDirectoryW(ForCall(folder).c_str()));
}

bool RemoveTree(const Path& root) { return RemoveTreeThrough(root, root.parent_path()); }

void Lock(const File& file) { LockWith(file, LOCKFILE_EXCLUSIVE_LOCK); }

// A folder cannot be locked, so this is a file in it that is shared with no one.
File LockFolder(const Path& folder) {
  for (int denials = 0;; Sleep(kPauseMilliseconds)) {
    File lock = Open(folder / ".pdesc-lock", GENERIC_WRITE, OPEN_ALWAYS,
                     FILE_ATTRIBUTE_HIDDEN | FILE_FLAG_DELETE_ON_CLOSE, 0);
    // Access is also denied while the last holder's file is being removed.
    denials = errno == EACCES ? denials + 1 : 0;
    if (lock || (errno != EBUSY && errno != EACCES) || denials == kTries) return lock;
  }
}

bool RemoveIfUnlocked(const Path& path) {
  const File file = IsLink(path) ? File() : Open(path, GENERIC_READ, OPEN_EXISTING, 0);
  return file && LockWith(file, LOCKFILE_FAIL_IMMEDIATELY) && Remove(path);
}

std::vector<std::string> StartCommand(int /*argc*/, char** /*argv*/) {
  for (std::FILE* stream : {stdout, stderr}) {
    _setmode(_fileno(stream), _O_BINARY);
    if (const std::optional<DWORD> mode = ConsoleMode(stream))
      SetConsoleMode(HandleOf(_fileno(stream)), *mode | ENABLE_VIRTUAL_TERMINAL_PROCESSING);
  }
  // The console outlives this process.
  static const UINT kCodePage = GetConsoleOutputCP();
  SetConsoleOutputCP(CP_UTF8);
  std::atexit([] { std::fflush(nullptr), SetConsoleOutputCP(kCodePage); });
  int count = 0;
  wchar_t** words = CommandLineToArgvW(GetCommandLineW(), &count);
  std::vector<std::string> arguments;
  for (int i = 1; i < count; ++i) arguments.push_back(Narrow(words[i]));
  LocalFree(static_cast<void*>(words));
  return arguments;
}

std::string Environment(const char* name) {
  return Narrow(Filled([&](wchar_t* out, DWORD size) {
    return GetEnvironmentVariableW(Wide(name).c_str(), out, size);
  }));
}

int ProcessId() { return static_cast<int>(GetCurrentProcessId()); }

bool IsTerminal(std::FILE* stream) { return ConsoleMode(stream).has_value(); }

bool ShowsColour(std::FILE* stream) {
  return (ConsoleMode(stream).value_or(0) & ENABLE_VIRTUAL_TERMINAL_PROCESSING) != 0;
}

std::string_view PythonName() { return "python"; }

std::optional<int> Run(const std::vector<std::string>& command,
                       const std::array<File, 3>& streams) {
  _lseeki64(streams[0].number(), 0, SEEK_SET);
  return RunOn(command, {HandleOf(streams[0]), HandleOf(streams[1]), HandleOf(streams[2])});
}

void Become(const std::vector<std::string>& command) {
  // Ctrl-C is for the other to answer. To ignore it outright would be inherited.
  SetConsoleCtrlHandler([](DWORD /*event*/) -> BOOL { return TRUE; }, TRUE);
  if (const std::optional<int> status = RunOn(command, {HandleOf(0), HandleOf(1), HandleOf(2)}))
    std::exit(*status);
}

void SwapStopHandlers(SignalHandler from, SignalHandler to) {
  for (const int number : {SIGINT, SIGTERM, SIGBREAK}) {
    if (const SignalHandler old = std::signal(number, to); old != from) std::signal(number, old);
  }
}

void SignalThisProcess(int number) { std::raise(number); }

}  // namespace pdesc::sys
