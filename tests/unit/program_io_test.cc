#include "pdesc/io/program_io.h"

#include "unit/testing.h"

namespace pdesc {
namespace {

using namespace std::string_literals;

ProgramDesc TwoLayers() { return LoadProgram(Case("two-layers") / "model.pdmodel").value(); }

// A length-delimited field of under 128 bytes.
std::string Field(char number, const std::string& content) {
  return std::string{static_cast<char>(number << 3 | 2), static_cast<char>(content.size())} +
         content;
}

std::string InBlock(const std::string& fields) { return Field(1, "\x08\x00\x10\x00"s + fields); }

TEST(ProgramIo, SavesAndLoadsThroughMissingFolders) {
  const TemporaryFolder folder;
  for (const char* name : {"new/模型.pdmodel", "new/model.pbtxt"}) {
    ASSERT_OK(SaveProgram(TwoLayers(), folder / name));
    EXPECT_EQ(LoadProgram(folder / name).value(), TwoLayers());
  }
  EXPECT_THAT(ReadFile(folder / "new/model.pbtxt"), HasSubstr("type: LOD_TENSOR"));
  EXPECT_FAILS(LoadProgram(folder / "nothing"), "nothing: cannot open: No such file");
  EXPECT_FAILS(SaveProgram(TwoLayers(), folder / "new"), "it is a folder");
  EXPECT_FAILS(SaveProgram(TwoLayers(), "/dev/null"), "not a regular file");
}

TEST(ProgramIo, AReplacedFileKeepsItsPermissions) {
  const TemporaryFolder folder;
  ASSERT_OK(SaveProgram(ProgramDesc(), folder / "m"));
  fs::permissions(folder / "m", fs::perms::owner_read);
  ASSERT_OK(SaveProgram(TwoLayers(), folder / "m"));
  EXPECT_EQ(fs::status(folder / "m").permissions(), fs::perms::owner_read);
  EXPECT_THAT(folder.Entries(), ElementsAre("m"));
}

TEST(ProgramIo, AnIncompleteProgramIsNotSaved) {
  ProgramDesc program;
  program.MutableBlock(0)->Var("x")->SetShape({1});
  EXPECT_FAILS(SerializeProgram(program),
               "variable 'x' lacks the required field type.lod_tensor.tensor.data_type");
  EXPECT_EQ(
      ParseProgram(SerializeProgram(program, Format::kBinary, {.allow_incomplete = true}).value())
          .value(),
      program);
}

TEST(ProgramIo, AProgramIsNotSavedBesideWeightsThatItWouldMisread) {
  const TemporaryFolder folder;
  fs::copy(Case("two-layers"), folder / "m");
  ProgramDesc program = TwoLayers();
  program.MutableBlock(0)->RenameVar("w_2", "a");
  EXPECT_FAILS(SaveProgram(program, folder / "m/model.pdmodel"), "save the two together");
}

TEST(ProgramIo, StructureIsChecked) {
  EXPECT_FAILS(ParseProgram(""), "the file is empty");
  EXPECT_FAILS(ParseProgram("version { version: 1 }"), "it has no blocks");
  EXPECT_FAILS(ParseProgram("blocks { idx: 1 }"), "says that it is block 1");
  EXPECT_FAILS(ParseProgram("blocks { idx: 0 parent_idx: 3 }"), "linked to block 3");
  EXPECT_FAILS(ParseProgram("blocks { ops { attrs { name: 'b' type: BLOCKS blocks_idx: 9 } } }"),
               "refers to block 9");
  EXPECT_FAILS(ParseProgram("blocks {\n  idx: 0\n  oops: 1 }"), "line 3");
}

TEST(ProgramIo, EveryPrefixOfAProgramIsRefusedOrWhole) {
  const std::string bytes = ReadFile(Case("two-layers") / "model.pdmodel");
  for (size_t size = 0; size < bytes.size(); ++size) {
    const absl::StatusOr<ProgramDesc> cut = ParseProgram(bytes.substr(0, size));
    EXPECT_TRUE(!cut.ok() || cut->Block(0) == TwoLayers().Block(0)) << size;
  }
}

TEST(ProgramIo, TextTakesPaddle3Spellings) {
  const ProgramDesc program = ParseProgram(R"(# it's a comment
    blocks { vars { name: "dense_tensor" type { type: DENSE_TENSOR
      dense_tensor { tensor { data_type: FP32 } legacy_lod_level: 2 } } } })")
                                  .value();
  EXPECT_EQ(program.Block(0).FindVar("dense_tensor")->GetLoDLevel(), 2);
}

TEST(ProgramIo, TheNearFutureSurvivesAndTheFarFutureIsNamed) {
  const auto with_attr_type = [](char type) {
    return InBlock(
        Field(4, Field(3, "op") + Field(4, Field(1, "k") + '\x10' + type + "\xf8\x01\x05")));
  };
  ProgramDesc near = ParseProgram(with_attr_type(31)).value();
  OpDesc& op = *near.MutableBlock(0)->Op(0);
  EXPECT_THROW(op.GetAttr("k"), Error);
  op.SetAttrMap(op.GetAttrMap());
  EXPECT_EQ(SerializeProgram(near).value(), with_attr_type(31));
  EXPECT_FAILS(SerializeProgram(near, Format::kText), "text cannot hold");
  EXPECT_FAILS(ParseProgram(with_attr_type(32)), "attribute 'k' of op 'op' has type 32");
  EXPECT_FAILS(ParseProgram(InBlock(Field(3, Field(1, "v") + Field(2, "\x08\x40")))),
               "variable 'v' has type 64");
  EXPECT_FAILS(ParseProgram(InBlock(Field(3, Field(1, "v") + "\x10\x01"))), "pre-2018 schema");
}

TEST(ProgramIo, LimitsAreOptions) {
  for (const Format format : {Format::kBinary, Format::kText}) {
    const std::string bytes = SerializeProgram(TwoLayers(), format).value();
    EXPECT_FAILS(ParseProgram(bytes, {.limits = {.max_program_bytes = 100}}),
                 "past the limit of 100 B");
    EXPECT_FAILS(ParseProgram(bytes, {.limits = {.max_memory_bytes = 2000}}), "of memory");
    ASSERT_OK(ParseProgram(bytes, {.limits = {.max_memory_bytes = 30000}}));
  }
  ProgramDesc deep;
  while (deep.Size() < 258) deep.AppendBlock(deep.Block(deep.Size() - 1));
  EXPECT_FAILS(ParseProgram(SerializeProgram(deep).value()), "block 257 is nested deeper");
}

TEST(ProgramIo, CallStacksCanBeSkipped) {
  ProgramDesc program = TwoLayers();
  for (OpDesc& op : program.MutableBlock(0)->Ops()) op.SetAttr("op_callstack", Strings{"a.py"});
  EXPECT_EQ(ParseProgram(SerializeProgram(program).value(), {.keep_call_stacks = false}).value(),
            TwoLayers());
}

}  // namespace
}  // namespace pdesc
