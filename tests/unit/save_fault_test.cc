// Fails, and then dies in, every system call of a save in turn.

#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>

#include "pdesc/model/model_io.h"
#include "pdesc/support/hint.h"
#include "unit/testing.h"

namespace {

enum class Fault { kKill, kFailOnce, kFailFromThen };

Fault fault = Fault::kKill;
int fault_errno = 0;
int calls_until_fault = -1;  // Never.

bool Strikes() {
  if (calls_until_fault < 0) return false;
  if (calls_until_fault > 0) return --calls_until_fault, false;
  if (fault == Fault::kKill) raise(SIGKILL);
  if (fault == Fault::kFailOnce) calls_until_fault = -1;
  errno = fault_errno;
  return true;
}

}  // namespace

// NOLINTBEGIN(bugprone-reserved-identifier, bugprone-macro-parentheses): the linker's names.
#define WRAP(result, name, parameters, arguments) \
  extern "C" result __real_##name parameters;     \
  extern "C" result __wrap_##name parameters { return Strikes() ? -1 : __real_##name arguments; }
WRAP(ssize_t, write, (int file, const void* data, size_t size), (file, data, size))
WRAP(int, fsync, (int file), (file))
WRAP(int, rename, (const char* from, const char* to), (from, to))
WRAP(int, mkdir, (const char* path, mode_t mode), (path, mode))
WRAP(int, unlink, (const char* path), (path))
// NOLINTEND(bugprone-reserved-identifier, bugprone-macro-parentheses)

namespace pdesc {
namespace {

// The two versions differ in program and weights, and either program loads with either weights.
Model Version(int number) {
  ProgramDesc program;
  program.SetVersion(number);
  Weights weights;
  for (const char* name : {"a", "layer/b"}) {
    Declare(*program.MutableBlock(0), name, {1}, true);
    weights.emplace(name, Weight::Floats({1}, {static_cast<float>(number)}).value());
  }
  return Model::Create(program, weights).value();
}

// Which version is on disk, checking that all of it is; 0 if it does not load.
int64_t VersionAt(const fs::path& path) {
  const absl::StatusOr<Model> model = LoadModel(path);
  if (!model.ok()) {
    EXPECT_EQ(HintOf(model.status()), Hint::kRecover);
    EXPECT_EQ(HintSubjectOf(model.status()), path);
    EXPECT_EQ(HintOf(LoadModel(path.parent_path()).status()), Hint::kRecover);
    return 0;
  }
  const int64_t number = model->program().Version();
  EXPECT_EQ(SerializeWeights(*model).value_or("unusable"),
            SerializeWeights(Version(static_cast<int>(number))).value());
  return number;
}

// Whether the fault struck before `action` was done.
bool RunWithFault(int step, const std::function<void()>& action) {
  const pid_t child = fork();
  if (child == 0) {
    calls_until_fault = step;
    action();
    _exit(calls_until_fault > 0 ? 0 : 1);
  }
  int status = 0;
  waitpid(child, &status, 0);
  EXPECT_TRUE(WIFEXITED(status) ? WEXITSTATUS(status) <= 1 : WTERMSIG(status) == SIGKILL) << status;
  return status != 0;
}

class SaveFault : public testing::TestWithParam<std::tuple<std::pair<Fault, int>, bool, bool>> {};

TEST_P(SaveFault, NeverLeavesAMixedPair) {
  const auto& [kind, old_split, new_split] = GetParam();
  std::tie(fault, fault_errno) = kind;
  const SaveOptions options{.overwrite = true, .split_params = new_split};
  std::set<int64_t> outcomes;
  bool struck = true;
  for (int step = 0; struck; ++step) {
    SCOPED_TRACE(step);
    const TemporaryFolder folder;
    const fs::path path = folder / "m.pdmodel";
    ASSERT_OK(SaveModel(Version(1), path, {.split_params = old_split}));
    struck = RunWithFault(step, [&] {
      if (SaveModel(Version(2), path, options).ok() && VersionAt(path) != 2) _exit(2);
    });
    const int64_t outcome = VersionAt(path);
    outcomes.insert(outcome);
    if (outcome == 0) {
      EXPECT_EQ(HintOf(SaveModel(Version(2), path, options).status()), Hint::kRecover);
      // Recovery can be interrupted too.
      for (int again = 0;
           RunWithFault(again, [&] { RecoverModel(path).IgnoreError(); }) && VersionAt(path) == 0;)
        ++again;
      EXPECT_EQ(VersionAt(path), 1);
    }
    ASSERT_OK(SaveModel(Version(2), path, options));
    EXPECT_EQ(VersionAt(path), 2);
    EXPECT_FALSE(fs::exists(folder / "m.pdmodel.pdesc-save"));
  }
  EXPECT_EQ(outcomes,
            (fault == Fault::kFailOnce ? std::set<int64_t>{1, 2} : std::set<int64_t>{0, 1, 2}));
}

INSTANTIATE_TEST_SUITE_P(EveryLayout, SaveFault,
                         testing::Combine(testing::Values(std::pair(Fault::kKill, 0),
                                                          std::pair(Fault::kFailOnce, ENOSPC),
                                                          std::pair(Fault::kFailFromThen, EROFS)),
                                          testing::Bool(), testing::Bool()),
                         [](const auto& test) { return std::to_string(test.index); });

}  // namespace
}  // namespace pdesc
