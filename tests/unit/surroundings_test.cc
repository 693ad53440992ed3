// Saving and loading among signals, other writers, closed folders and edits.

#include <unistd.h>

#include <csignal>
#include <thread>

#include "pdesc/analysis/uses.h"
#include "pdesc/model/model_io.h"
#include "unit/testing.h"

namespace pdesc {
namespace {

Model OneWeight(float value) {
  ProgramDesc program;
  Declare(*program.MutableBlock(0), "w", {1}, true);
  return Model::Create(program, {{"w", Weight::Floats({1}, {value}).value()}}).value();
}

// The signal reaches another thread than the one that saves, as one sent to the process may.
Progress Signalling(int number) {
  std::signal(number, SIG_DFL);
  return [number](uint64_t, uint64_t) { std::thread([=] { std::raise(number); }).join(); };
}

TEST(Signals, EndTheProcessAndLeaveNothingBehind) {
  const TemporaryFolder folder;
  const fs::path path = folder / "m/a.pdmodel";
  ASSERT_OK(SaveModel(OneWeight(1), path));
  for (const int number : {SIGINT, SIGTERM, SIGHUP}) {
    for (const fs::path& out : {path, folder / "m/new/a.pdmodel"}) {
      EXPECT_EXIT(SaveModel(OneWeight(2), out, {.overwrite = true, .progress = Signalling(number)})
                      .IgnoreError(),
                  testing::KilledBySignal(number), "");
    }
    EXPECT_EXIT(
        ExportWeights(OneWeight(2), folder / "m/w.safetensors", {.progress = Signalling(number)})
            .IgnoreError(),
        testing::KilledBySignal(number), "");
    EXPECT_THAT(folder.Entries("m"), ElementsAre("a.pdiparams", "a.pdmodel"));
    EXPECT_EQ(SerializeWeights(LoadModel(path).value()), SerializeWeights(OneWeight(1)));
  }
}

TEST(Signals, ThatTheProgramIgnoresStayIgnored) {
  const TemporaryFolder folder;
  const auto interrupt = std::signal(SIGINT, SIG_IGN);
  const auto terminate = std::signal(SIGTERM, SIG_DFL);
  const Progress raising = [](uint64_t, uint64_t) { std::raise(SIGINT); };
  const absl::Status saved = SaveModel(OneWeight(1), folder / "a", {.progress = raising}).status();
  EXPECT_EQ(std::signal(SIGINT, interrupt), SIG_IGN);
  EXPECT_EQ(std::signal(SIGTERM, terminate), SIG_DFL);
  EXPECT_TRUE(saved.ok()) << saved;
}

TEST(Temporaries, GoOnlyOnceTheirWriterIsDead) {
  const TemporaryFolder folder;
  const fs::path path = folder / "m/w.safetensors";
  const Progress dying = [](uint64_t, uint64_t) { std::raise(SIGKILL); };
  EXPECT_EXIT(ExportWeights(OneWeight(1), path, {.progress = dying}).IgnoreError(),
              testing::KilledBySignal(SIGKILL), "");
  std::vector<fs::path> removed;
  const Progress recovering = [&](uint64_t, uint64_t) {
    ASSERT_OK(RecoverModel(folder / "m", &removed));
  };
  recovering(0, 0);
  EXPECT_EQ(removed.size(), 1);
  ASSERT_OK(ExportWeights(OneWeight(1), path, {.progress = recovering}));
  EXPECT_EQ(removed.size(), 0);
  EXPECT_THAT(folder.Entries("m"), ElementsAre("w.safetensors"));
}

TEST(Outputs, NamesAreTakenAsTheCommandTakesThem) {
  const TemporaryFolder folder;
  ASSERT_OK(SaveModel(OneWeight(1), folder / "m/"));
  EXPECT_THAT(folder.Entries("m"), ElementsAre("inference.pdiparams", "inference.pdmodel"));
  EXPECT_FAILS(SaveModel(OneWeight(1), folder / "a.nb"), "paddle_lite_opt");
  EXPECT_FAILS(SaveProgram(ProgramDesc(), folder / "a.Onnx"), "the name of an ONNX model");
}

// Permissions do not bind root.
[[noreturn]] void LoadAsAUser(const fs::path& folder, const fs::path& path) {
  fs::current_path(folder);
  if (geteuid() == 0 && seteuid(65534) != 0) _exit(1);
  std::fputs(LoadModel(path).status().ToString().c_str(), stderr);
  _exit(0);
}

TEST(Loading, SaysWhatTheSystemRefused) {
  const TemporaryFolder folder;
  ASSERT_OK(SaveModel(OneWeight(1), folder / "top/m/a.pdmodel"));
  fs::permissions(folder / "top", fs::perms(0755));
  for (const int mode : {0, 0444}) {
    fs::permissions(folder / "top/m", fs::perms(mode));
    for (const char* path : {"m", "m/a", "m/a.pdmodel"}) {
      EXPECT_EXIT(LoadAsAUser(folder / "top", path), testing::ExitedWithCode(0),
                  "PERMISSION_DENIED: m.*Permission denied");
    }
  }
  fs::permissions(folder / "top/m", fs::perms(0755));
}

TEST(UsesAfterAnEdit, AnswersForTheProgramAsItWas) {
  ProgramDesc program;
  BlockDesc& root = *program.MutableBlock(0);
  Declare(root, "x", {1});
  const OpDesc relu("relu", {{"X", {"x"}}}, {{"Out", {"x"}}}, {});
  const OpDesc* writer = root.AppendOp(relu);
  const OpDesc* reader = root.AppendOp(relu);
  const Uses uses(program);
  root.RemoveOp(0, 2);
  EXPECT_EQ(uses.Sources(*reader, *root.FindVar("x")), std::vector{writer});
}

}  // namespace
}  // namespace pdesc
