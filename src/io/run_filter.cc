#include "io/run_filter.h"

#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdio>
#include <memory>

#include "io/file.h"
#include "support/status.h"

namespace pdesc {
namespace {

struct CloseStream {
  void operator()(std::FILE* stream) const { std::fclose(stream); }
};

std::string ReadStream(std::FILE* stream) {
  std::string text;
  std::array<char, 1 << 16> chunk{};
  std::rewind(stream);
  while (const size_t count = std::fread(chunk.data(), 1, chunk.size(), stream))
    text.append(chunk.data(), count);
  return text;
}

}  // namespace

absl::StatusOr<std::string> RunFilter(std::vector<std::string> command, std::string_view input) {
  // Files, unlike pipes, cannot fill up while we wait.
  std::array<std::unique_ptr<std::FILE, CloseStream>, 3> streams;
  for (auto& stream : streams) {
    stream.reset(std::tmpfile());
    if (!stream) return SystemError(command[0], "make a temporary file for it");
  }
  if (std::fwrite(input.data(), 1, input.size(), streams[0].get()) != input.size() ||
      std::fseek(streams[0].get(), 0, SEEK_SET) != 0) {
    return SystemError(command[0], "write its input");
  }
  std::vector<char*> words;
  words.reserve(command.size() + 1);
  for (std::string& word : command) words.push_back(word.data());
  words.push_back(nullptr);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  for (int i = 0; i < 3; ++i)
    posix_spawn_file_actions_adddup2(&actions, fileno(streams[i].get()), i);
  pid_t child = 0;
  const int error = posix_spawnp(&child, words[0], &actions, nullptr, words.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  errno = error;
  if (error != 0) return SystemError(command[0], "run it");
  int status = -1;
  while (waitpid(child, &status, 0) < 0 && errno == EINTR) {
  }
  if (status != 0)
    return absl::InternalError(
        Cat(command[0], " failed: ", Printable(ReadStream(streams[2].get()).substr(0, 300))));
  return ReadStream(streams[1].get());
}

}  // namespace pdesc
