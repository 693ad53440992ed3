#include "pdesc/model/model_io.h"
#include "unit/testing.h"

namespace pdesc {
namespace {

std::vector<float> Values(const Model& model, const char* name) {
  const Blob& data = model.weights().value().at(name).data();
  std::vector<float> values(data.size() / sizeof(float));
  EXPECT_TRUE(data.Read(0, {reinterpret_cast<char*>(values.data()), data.size()}).ok());
  return values;
}

template <typename... Numbers>
std::string Packed(Numbers... numbers) {
  std::string bytes;
  (bytes.append(reinterpret_cast<const char*>(&numbers), sizeof(numbers)), ...);
  return bytes;
}

TEST(Model, ARenameMovesTheTensorWithItsName) {
  const Model model = LoadModel(Case("two-layers")).value();
  EXPECT_THAT(Values(model, "w_2"), ElementsAre(1, 2, 3, 4));
  EXPECT_THAT(Values(model, "w_10"), ElementsAre(5, 6, 7, 8));
  ProgramDesc program = model.program();
  program.MutableBlock(0)->RenameVar("w_2", "a");
  EXPECT_FAILS(model.WithProgram(program), "no data for 1 weight: 'a'");

  const TemporaryFolder folder;
  ASSERT_OK(SaveModel(model.WithProgram(program, {{"w_2", "a"}}).value(), folder / "m.pdmodel"));
  const Model loaded = LoadModel(folder / "m").value();
  EXPECT_THAT(Values(loaded, "a"), ElementsAre(1, 2, 3, 4));
  EXPECT_THAT(Values(loaded, "w_10"), ElementsAre(5, 6, 7, 8));
}

TEST(Model, ADroppedWeightLeavesTheFile) {
  const Model model = LoadModel(Case("two-layers")).value();
  ProgramDesc program = model.program();
  program.MutableBlock(0)->RemoveVar("w_10");
  const Blob params(SerializeWeights(model.WithProgram(program).value()).value());
  EXPECT_THAT(Values(ParseModel(SerializeProgram(program).value(), params).value(), "w_2"),
              ElementsAre(1, 2, 3, 4));
}

TEST(Model, SwappedNamesAreNotSavedBesideUnreadWeights) {
  const TemporaryFolder folder;
  fs::copy(Case("two-layers"), folder / "m");
  const Model model = LoadModel(folder / "m", {.ignore_weights = true}).value();
  const Model swapped =
      model.WithProgram(model.program(), {{"w_2", "w_10"}, {"w_10", "w_2"}}).value();
  EXPECT_FAILS(SaveModel(swapped, folder / "m/model.pdmodel", {.overwrite = true}),
               "would be taken for them");
  ASSERT_OK(SaveModel(model, folder / "m/model.pdmodel", {.overwrite = true}));
}

TEST(Model, WeightsOutliveAReplacementButNotAnEditInPlace) {
  const TemporaryFolder folder;
  fs::copy(Case("two-layers"), folder / "m");
  const Model old = LoadModel(folder / "m").value();
  const Model edited =
      old.WithWeights({{"w_2", Weight::Floats({2, 2}, {9, 9, 9, 9}).value()}}).value();
  uint64_t remaining = 1;
  const Progress progress = [&](uint64_t done, uint64_t total) { remaining = total - done; };
  ASSERT_OK(
      SaveModel(edited, folder / "m/model.pdmodel", {.overwrite = true, .progress = progress}));
  EXPECT_EQ(remaining, 0U);
  EXPECT_THAT(Values(old, "w_2"), ElementsAre(1, 2, 3, 4));
  const Model current = LoadModel(folder / "m").value();
  fs::resize_file(folder / "m/model.pdiparams", 50);
  EXPECT_FAILS(SerializeWeights(current), "has changed since it was opened");
}

TEST(Weight, LoDRowsAndVocabulariesAreRead) {
  const Weight dense = Weight::Dense(VarType::INT8, {3}, Blob("abc"), {{0, 1, 3}}).value();
  const std::string record = dense.header().ReadAll().value() + "abc";
  const std::string tensor = Packed(0U, 4) + "\x08\x15\x10\x03" + "abc";
  EXPECT_EQ(record, Packed(0U, 1UL, 24UL, 0UL, 1UL, 3UL) + tensor);
  EXPECT_EQ(Weight::Parse(Blob(record), VarType::LOD_TENSOR).value().ReadLoD().value(),
            (LoD{{0, 1, 3}}));

  const Weight rows =
      Weight::Parse(Blob(Packed(0U, 3UL, 4L, 0L, 7L, 10L) + tensor), VarType::SELECTED_ROWS)
          .value();
  EXPECT_THAT(rows.ReadRows().value().indices, ElementsAre(4, 0, 7));
  EXPECT_EQ(rows.ReadRows().value().height, 10);
  EXPECT_EQ(rows.data().ReadAll().value(), "abc");

  const Weight vocabulary =
      Weight::Parse(Blob(Packed(1UL, 2UL) + "hi" + Packed(5) + "next"), VarType::VOCAB).value();
  EXPECT_THAT(vocabulary.ReadVocabulary().value(), ElementsAre(testing::Pair("hi", 5)));
  EXPECT_EQ(vocabulary.record_size(), 22U);
}

TEST(Weight, LengthsAreCheckedBeforeUse) {
  EXPECT_FAILS(Weight::Parse(Blob(Packed(0U, 1UL, ~7UL)), VarType::LOD_TENSOR),
               "ends inside its header");
  EXPECT_FAILS(Weight::Parse(Blob(Packed(0U, ~0UL)), VarType::SELECTED_ROWS),
               "ends inside its header");
  EXPECT_FAILS(Weight::Parse(Blob(Packed(~0UL, ~0UL)), VarType::VOCAB), "ends inside its header");
  EXPECT_FAILS(Weight::Floats({2, 2}, {1}), "takes 16 bytes, not 4");
}

}  // namespace
}  // namespace pdesc
