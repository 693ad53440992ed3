#include <cmath>

#include "pdesc/io/program_io.h"
#include "unit/testing.h"

namespace pdesc {
namespace {

TEST(OpDesc, AllEighteenAttributeTypesSurviveBothFormats) {
  const std::vector<Attribute> values = {-7,
                                         0.1F,
                                         std::string("a\0\xff", 3),
                                         std::vector<int>{1, -2},
                                         std::vector<float>{},
                                         Strings{"", "b"},
                                         true,
                                         std::vector<bool>{true, false},
                                         BlockRef{0},
                                         INT64_MIN,
                                         std::vector<BlockRef>{{0}, {0}},
                                         Dims{INT64_MAX},
                                         std::vector<double>{1e-300, INFINITY},
                                         VarRef{"v"},
                                         std::vector<VarRef>{{"v"}},
                                         0.1,
                                         Scalar(std::complex<double>(1, -2)),
                                         std::vector<Scalar>{Scalar(true), Scalar(3), Scalar(2.5)}};
  ProgramDesc program;
  OpDesc* op = program.MutableBlock(0)->AppendOp(OpDesc("any"));
  for (size_t i = 0; i < values.size(); ++i) op->SetAttr(std::to_string(i), values[i]);
  for (const Format format : {Format::kBinary, Format::kText}) {
    const ProgramDesc loaded = ParseProgram(SerializeProgram(program, format).value()).value();
    for (size_t i = 0; i < 18; ++i) {
      EXPECT_EQ(loaded.Block(0).Op(0)->GetAttrType(std::to_string(i)), static_cast<int>(i));
      EXPECT_EQ(loaded.Block(0).Op(0)->GetAttr(std::to_string(i)), values.at(i));
    }
  }
}

TEST(OpDesc, TypedGettersDoNotConvert) {
  OpDesc op("scale", {}, {}, {{"axis", 1}, {"mode", "same"}});
  EXPECT_EQ(op.GetAttr<int>("axis"), 1);
  EXPECT_EQ(op.GetAttr<std::string>("mode"), "same");
  EXPECT_THROW(op.GetAttr<int64_t>("axis"), Error);
  EXPECT_THROW(op.GetAttr("missing"), Error);
  EXPECT_EQ(op.GetAttrIfExists<float>("missing"), 0);
  op.SetAttr("axis", 2.0F);
  EXPECT_FALSE(op.FindAttr("axis")->has_i());
  op.SetAttr("axis", {});
  EXPECT_THAT(op.AttrNames(), ElementsAre("mode"));
}

TEST(OpDesc, TheLastOfARepeatedAttributeCounts) {
  OpDesc op("scale", {}, {}, {{"k", 1}});
  *op.Proto()->add_attrs() = op.Proto()->attrs(0);
  op.Proto()->mutable_attrs(1)->set_i(2);
  EXPECT_EQ(op.GetAttr<int>("k"), 2);
  op.SetAttr("k", 3);
  EXPECT_EQ(op.Proto()->attrs_size(), 1);
  EXPECT_EQ(op.GetAttr<int>("k"), 3);
}

TEST(OpDesc, SlotsAreSortedAndNumbersCount) {
  OpDesc op("any", {{"Y", {"y"}}, {"10", {"k"}}, {"2", {"j", "j"}}, {"X", {}}}, {},
            {{"s", VarRef{"v"}}});
  EXPECT_THAT(op.InputNames(), ElementsAre("2", "10", "X", "Y"));
  EXPECT_THAT(op.InputArgumentNames(true), ElementsAre("j", "j", "k", "y", "v"));
  EXPECT_TRUE(op.Input("X").empty());
  op.RemoveInput("X");
  EXPECT_THROW(op.Input("X"), Error);
  EXPECT_TRUE(op.InputOrEmpty("X").empty());
}

TEST(OpDesc, RenameReachesAttributesThatHoldNames) {
  const auto with = [](const std::string& name) {
    return OpDesc(
        "any", {{"X", {name, "z", name}}}, {{"Out", {name}}},
        {{"op_role_var", Strings{name}}, {"shape", std::vector<VarRef>{{name}}}, {"label", "a"}});
  };
  OpDesc op = with("a");
  op.Rename(op.Input("X")[0], "b");
  EXPECT_EQ(op, with("b"));
  op.RenameOutput("b", "c");
  EXPECT_THAT(op.Input("X"), ElementsAre("b", "z", "b"));
  EXPECT_THAT(op.Output("Out"), ElementsAre("c"));
}

TEST(OpDesc, EqualityIsByMeaning) {
  const OpDesc a("clip", {{"X", {"x"}}, {"Min", {}}}, {{"Out", {"y"}}},
                 {{"max", NAN}, {"min", 0.5F}});
  OpDesc b("clip", {{"X", {"x"}}}, {{"Out", {"y"}}}, {{"min", 0.5F}});
  EXPECT_NE(a, b);
  b.SetAttr("max", NAN);
  EXPECT_EQ(a, b);
  EXPECT_EQ(a.ToString(), "Out=y = clip(X=x) {max=nan, min=0.5}");
  b.SetAttr("min", 0.5);
  EXPECT_NE(a, b);
}

}  // namespace
}  // namespace pdesc
