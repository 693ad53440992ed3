// What Linux and macOS share.

#include "sys/posix.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <clocale>
#include <csignal>
#include <cstdlib>

#include "sys/process.h"

#if __has_include(<xlocale.h>)
#include <xlocale.h>
#endif

namespace pdesc {

std::string ToText(const Path& path) { return path.native(); }
Path ToPath(std::string_view text) { return text; }

}  // namespace pdesc

namespace pdesc::sys {
namespace {

// macOS refuses a count past 2 GiB.
constexpr size_t kMostAtOnce = 1 << 30;

template <typename Call>
auto Uninterrupted(const Call& call) {
  while (true) {
    const auto result = call();
    if (result >= 0 || errno != EINTR) return result;
  }
}

FileStamp ToStamp(const struct stat& info) {
  const auto nanoseconds = [](const timespec& time) {
    return static_cast<int64_t>(static_cast<uint64_t>(time.tv_sec) * 1'000'000'000U +
                                static_cast<uint64_t>(time.tv_nsec));
  };
  const auto [modified, touched] = TimesOf(info);
  return {S_ISREG(info.st_mode)   ? FileStamp::kFile
          : S_ISDIR(info.st_mode) ? FileStamp::kFolder
                                  : FileStamp::kOther,
          static_cast<uint64_t>(info.st_dev),
          info.st_ino,
          static_cast<uint64_t>(info.st_size),
          nanoseconds(modified),
          nanoseconds(touched)};
}

File OpenFolder(const Path& folder) {
  return File(open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
}

std::vector<char*> ArgvOf(const std::vector<std::string>& command) {
  std::vector<char*> words(command.size() + 1);
  std::ranges::transform(command, words.begin(),
                         [](const std::string& word) { return const_cast<char*>(word.c_str()); });
  return words;
}

}  // namespace

bool CanNameFile(std::string_view /*name*/) { return true; }

Utf8Locale::Utf8Locale() {
  // The second is macOS's name.
  for (const char* name : {"C.UTF-8", "UTF-8"}) {
    if (locale_t ours = before_ ? nullptr : newlocale(LC_CTYPE_MASK, name, nullptr))
      before_ = uselocale(ours);
  }
}

Utf8Locale::~Utf8Locale() {
  if (before_) freelocale(uselocale(static_cast<locale_t>(before_)));
}

File::~File() {
  const int cause = errno;
  if (*this) close(number_);
  errno = cause;
}

std::optional<FileStamp> StampOf(const Path& path) {
  struct stat info {};
  if (stat(path.c_str(), &info) != 0) return std::nullopt;
  return ToStamp(info);
}

std::optional<FileStamp> StampOf(const File& file) {
  struct stat info {};
  if (fstat(file.number(), &info) != 0) return std::nullopt;
  return ToStamp(info);
}

bool IsLink(const Path& path) {
  struct stat info {};
  return lstat(path.c_str(), &info) == 0 && S_ISLNK(info.st_mode);
}

Path Resolved(const Path& path) {
  std::error_code ignored;
  return std::filesystem::weakly_canonical(path, ignored);
}

std::optional<std::vector<Path>> NamesIn(const Path& folder) {
  std::vector<Path> names;
  std::error_code error;
  for (std::filesystem::directory_iterator it(folder, error), end; !error && it != end;
       it.increment(error))
    names.push_back(it->path().filename());
  errno = error.value();
  return error ? std::nullopt : std::optional(std::move(names));
}

// Without O_NONBLOCK, a named pipe would wait for a writer.
File OpenToRead(const Path& path) {
  return File(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
}

File CreateToWrite(const Path& path) {
  return File(open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666));
}

File CreateNameless(const Path& folder) {
  const Path path = folder / TemporaryName();
  File file(open(path.c_str(), O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600));
  if (file) Remove(path);
  return file;
}

Path TemporaryFolder() {
  const std::string chosen = Environment("TMPDIR");
  return chosen.empty() ? "/tmp" : chosen;
}

int64_t ReadAt(const File& file, uint64_t offset, std::span<char> out) {
  return Uninterrupted([&] {
    return pread(file.number(), out.data(), std::min(out.size(), kMostAtOnce),
                 static_cast<off_t>(offset));
  });
}

int64_t Write(const File& file, std::string_view bytes) {
  return Uninterrupted(
      [&] { return write(file.number(), bytes.data(), std::min(bytes.size(), kMostAtOnce)); });
}

char* Map(const File& file, uint64_t size) {
  void* address =
      mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_NORESERVE, file.number(), 0);
  return address == MAP_FAILED ? nullptr : static_cast<char*>(address);
}

void Unmap(char* address, uint64_t size) { munmap(address, size); }

void TakePermissions(const File& file, const Path& other) {
  if (struct stat old{}; stat(other.c_str(), &old) == 0) fchmod(file.number(), old.st_mode & 0777);
}

bool SyncFolder(const Path& folder) {
  // A folder can be writable without being readable.
  const File opened = OpenFolder(folder);
  return !opened || Sync(opened) || errno == EINVAL;
}

bool Rename(const Path& from, const Path& to) { return std::rename(from.c_str(), to.c_str()) == 0; }
bool Remove(const Path& file) { return unlink(file.c_str()) == 0; }
bool MakeFolder(const Path& folder) { return mkdir(folder.c_str(), 0777) == 0; }
bool RemoveEmptyFolder(const Path& folder) { return rmdir(folder.c_str()) == 0; }

bool RemoveTree(const Path& root) {
  std::error_code error;
  std::filesystem::remove_all(root, error);
  errno = error.value();
  return !error;
}

void Lock(const File& file) {
  Uninterrupted([&] { return flock(file.number(), LOCK_EX); });
}

File LockFolder(const Path& folder) {
  File opened = OpenFolder(folder);
  Lock(opened);
  return opened;
}

bool RemoveIfUnlocked(const Path& path) {
  const File file(open(path.c_str(), O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC));
  return file && flock(file.number(), LOCK_SH | LOCK_NB) == 0 && Remove(path);
}

std::vector<std::string> StartCommand(int argc, char** argv) {
  std::signal(SIGXFSZ, SIG_IGN);  // So that a file size limit is an error like a full disk.
  TuneHeap();
  return {argv + std::min(argc, 1), argv + argc};
}

std::string Environment(const char* name) {
  const char* value = std::getenv(name);
  return value ? value : "";
}

int ProcessId() { return getpid(); }

bool IsTerminal(std::FILE* stream) { return isatty(fileno(stream)) != 0; }
bool ShowsColour(std::FILE* stream) { return IsTerminal(stream) && Environment("TERM") != "dumb"; }

std::string_view PythonName() { return "python3"; }

std::optional<int> Run(const std::vector<std::string>& command,
                       const std::array<File, 3>& streams) {
  lseek(streams[0].number(), 0, SEEK_SET);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  for (int i = 0; i < 3; ++i) posix_spawn_file_actions_adddup2(&actions, streams[i].number(), i);
  pid_t child = 0;
  const int error = posix_spawnp(&child, command[0].c_str(), &actions, nullptr,
                                 ArgvOf(command).data(), WholeEnvironment());
  posix_spawn_file_actions_destroy(&actions);
  errno = error;
  if (error != 0) return std::nullopt;
  int status = -1;
  Uninterrupted([&] { return waitpid(child, &status, 0); });
  return status;
}

void Become(const std::vector<std::string>& command) {
  execvp(command[0].c_str(), ArgvOf(command).data());
}

void SwapStopHandlers(SignalHandler from, SignalHandler to) {
  for (const int number : {SIGINT, SIGTERM, SIGHUP}) {
    struct sigaction action {};
    if (sigaction(number, nullptr, &action) != 0 || action.sa_handler != from) continue;
    action.sa_handler = to;
    action.sa_flags = SA_RESTART;
    sigaction(number, &action, nullptr);
  }
}

void SignalThisProcess(int number) { kill(getpid(), number); }

}  // namespace pdesc::sys
