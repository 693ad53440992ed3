#include "pdesc/analysis/checkpoints.h"
#include "pdesc/analysis/uses.h"
#include "pdesc/desc/version.h"
#include "unit/testing.h"

namespace pdesc {
namespace {

template <typename Ops>
Strings TypesOf(const Ops& ops) {
  Strings types;
  for (const OpDesc* op : ops) types.push_back(op->Type());
  return types;
}

Strings NamesOf(const std::vector<const VarDesc*>& vars) {
  Strings names;
  for (const VarDesc* var : vars) names.push_back(var->Name());
  return names;
}

// a = dead(); a = first(); while { t = step(a, k); if { a = maybe(t) } }; last(a)
class UsesTest : public testing::Test {
 protected:
  UsesTest() {
    for (const char* name : {"a", "k", "t"}) root.Var(name);
    body.Var("t");
    root.AppendOp(OpDesc("dead", {}, {{"Out", {"a"}}}));
    root.AppendOp(OpDesc("first", {}, {{"Out", {"a"}}}));
    root.AppendOp(OpDesc("while"))->SetBlockAttr("sub_block", &body);
    root.AppendOp(OpDesc("last", {{"X", {"a"}}}));
    body.AppendOp(OpDesc("step", {{"X", {"a"}}}, {{"Out", {"t"}}}, {{"size", VarRef{"k"}}}));
    body.AppendOp(OpDesc("conditional_block"))->SetBlockAttr("sub_block", &branch);
    branch.AppendOp(OpDesc("maybe", {{"X", {"t"}}}, {{"Out", {"a"}}}));
  }

  ProgramDesc program;
  BlockDesc& root = *program.MutableBlock(0);
  BlockDesc& body = *program.AppendBlock(root);
  BlockDesc& branch = *program.AppendBlock(body);
};

TEST_F(UsesTest, FollowsScopesAttributesAndSubBlocks) {
  const Uses uses(program);
  EXPECT_THAT(TypesOf(uses.Writers(*root.FindVar("a"))), ElementsAre("dead", "first", "maybe"));
  EXPECT_THAT(TypesOf(uses.Readers(*root.FindVar("k"))), ElementsAre("step"));
  EXPECT_THAT(TypesOf(uses.Readers(*body.FindVar("t"))), ElementsAre("maybe"));
  EXPECT_TRUE(uses.Readers(*root.FindVar("t")).empty());
}

TEST_F(UsesTest, SourcesAreTheWritesThatMayBeSeen) {
  const Uses uses(program);
  EXPECT_THAT(TypesOf(uses.Sources(*root.Op(3), *root.FindVar("a"))),
              ElementsAre("first", "maybe"));
  EXPECT_THAT(TypesOf(uses.Sources(*body.Op(0), *root.FindVar("a"))),
              ElementsAre("first", "maybe"));
  EXPECT_THAT(TypesOf(uses.Sources(*branch.Op(0), *body.FindVar("t"))), ElementsAre("step"));
}

TEST_F(UsesTest, CapturesAreRecursiveAndOrdered) {
  EXPECT_THAT(NamesOf(CapturesOf(body).reads), ElementsAre("a", "k"));
  EXPECT_THAT(NamesOf(CapturesOf(body).writes), ElementsAre("a"));
  EXPECT_THAT(NamesOf(CapturesOf(branch).reads), ElementsAre("t"));
  EXPECT_THAT(NamesOf(AccessesOf(*root.Op(2)).writes), ElementsAre("a"));
}

TEST(Version, ParsesPrintsAndCompares) {
  EXPECT_EQ(Version::Parse("2.4.1").value(), Version(2004001));
  EXPECT_EQ(Version::Parse("2004001").value().ToString(), "2.4.1");
  EXPECT_LT(Version::Parse("2.9").value(), Version::Parse("2.10").value());
  EXPECT_TRUE(Version::Parse("0").value().IsDevelopment());
  for (const char* text : {"", "2.", "2.4.1.0", "-1", "2.1000", "v2", "2. 4"})
    EXPECT_FAILS(Version::Parse(text), "not a version");
}

TEST(Version, BoundsAreInclusive) {
  ProgramDesc program;
  ASSERT_OK(RequireVersion(program, Version(2004001)));
  program.SetVersion(2004001);
  ASSERT_OK(RequireVersion(program, Version(2004001), Version(2004001)));
  EXPECT_FAILS(RequireVersion(program, Version(2004002)),
               "from Paddle 2.4.1, and must be from 2.4.2 or later");
  EXPECT_FAILS(RequireVersion(program, Version(2000000), Version(2004000)), "2.0.0 to 2.4.0");
}

TEST(Checkpoints, OnlyTheLastIsFiltered) {
  EXPECT_EQ(CheckpointsOf("allclose").size(), 2U);
  EXPECT_EQ(LastUpdates("allclose").size(), 4U);
  EXPECT_TRUE(LastUpdates("allclose", UpdateKind::kNewInput).empty());
  EXPECT_THAT(LastUpdates("allclose", UpdateKind::kDeleteAttr, "rtol"),
              ElementsAre(OpUpdate{UpdateKind::kDeleteAttr, "rtol"}));
  EXPECT_TRUE(LastUpdates("no_such_op").empty());
}

}  // namespace
}  // namespace pdesc
