#include "unit/testing.h"

namespace pdesc {
namespace {

Strings Types(const BlockDesc& block) {
  Strings types;
  for (const OpDesc& op : block.Ops()) types.push_back(op.Type());
  EXPECT_EQ(block.Proto()->ops_size(), static_cast<int>(types.size()));
  for (size_t i = 0; i < types.size(); ++i)
    EXPECT_EQ(block.Proto()->ops(static_cast<int>(i)).type(), types[i]);
  return types;
}

// A Model shares its program, so only the compatibility header may give mutable ops.
static_assert(std::is_same_v<decltype(ProgramDesc().Block(0).Op(0)), const OpDesc*>);
static_assert(
    std::is_same_v<decltype(ProgramDesc().Block(0).AllOps()), std::vector<const OpDesc*>>);

TEST(BlockDesc, OpsKeepTheirAddresses) {
  ProgramDesc program;
  BlockDesc& block = *program.MutableBlock(0);
  OpDesc* c = block.AppendOp(OpDesc("c"));
  block.PrependOp(OpDesc("a"));
  block.InsertOp(1, OpDesc("b"));
  auto owned = std::make_unique<OpDesc>("?");
  OpDesc* d = owned.get();
  block.AppendAllocatedOp(std::move(owned));
  d->SetType("d");
  EXPECT_THAT(Types(block), ElementsAre("a", "b", "c", "d"));
  EXPECT_THROW(block.InsertOp(5), Error);
  EXPECT_THROW(block.RemoveOp(3, 5), Error);
  block.RemoveOp(1, 3);
  block.AppendOp(OpDesc("e"));
  EXPECT_THAT(Types(block), ElementsAre("a", "d", "e"));
  EXPECT_EQ(c->Type(), "c");
  EXPECT_EQ(c->Block(), nullptr);
  block.RemoveOpInternal(d);
  EXPECT_THAT(Types(block), ElementsAre("a", "e"));
}

TEST(BlockDesc, LookUpPrefersTheForwardBlockAndSurvivesCycles) {
  ProgramDesc program;
  BlockDesc& root = *program.MutableBlock(0);
  BlockDesc& forward = *program.AppendBlock(root);
  BlockDesc& gradient = *program.AppendBlock(root);
  gradient.SetForwardBlockID(forward.ID());
  root.SetParent(gradient.ID());
  root.Var("x");
  root.Var(kEmptyVarName);
  const VarDesc* inner = forward.Var("x");
  EXPECT_EQ(gradient.FindVarRecursive("x"), inner);
  EXPECT_EQ(gradient.FindVar("x"), nullptr);
  EXPECT_FALSE(gradient.HasVarRecursive("nowhere"));
  EXPECT_FALSE(root.HasVarRecursive(kEmptyVarName));
}

TEST(BlockDesc, RenameVarFollowsScope) {
  ProgramDesc program;
  BlockDesc& root = *program.MutableBlock(0);
  BlockDesc& sees = *program.AppendBlock(root);
  BlockDesc& shadows = *program.AppendBlock(root);
  const VarDesc* x = root.Var("x");
  shadows.Var("x");
  sees.Var("local");
  for (BlockDesc& block : program.Blocks()) block.AppendOp(OpDesc("relu", {{"X", {"x"}}}));
  const ProgramDesc before = program;
  EXPECT_THROW(root.RenameVar("x", "local"), Error);
  EXPECT_EQ(program, before);
  EXPECT_EQ(root.RenameVar(x->Name(), "y"), x);
  EXPECT_THAT(sees.Op(0)->Input("X"), ElementsAre("y"));
  EXPECT_THAT(shadows.Op(0)->Input("X"), ElementsAre("x"));
  EXPECT_EQ(root.RenameVar("x", "z"), nullptr);
}

TEST(BlockDesc, MoveFromMergesVariablesAndReplacesOps) {
  ProgramDesc a;
  ProgramDesc b;
  Declare(*a.MutableBlock(0), "both", {1});
  a.MutableBlock(0)->AppendOp(OpDesc("old"));
  Declare(*b.MutableBlock(0), "both", {2});
  Declare(*b.MutableBlock(0), "new", {3});
  b.MutableBlock(0)->AppendOp(OpDesc("new"));
  a.MutableBlock(0)->MoveFrom(b.MutableBlock(0));
  EXPECT_EQ(a.ToString(), "block 0\n  var both: float32 [1]\n  var new: float32 [3]\n  new()\n");
  EXPECT_EQ(b, ProgramDesc());
}

TEST(ProgramDesc, CopiesAreDeepAndMovesKeepAddresses) {
  ProgramDesc program;
  VarDesc* x = Declare(*program.MutableBlock(0), "x", {1});
  const ProgramDesc copy = program;
  ProgramDesc moved = std::move(program);
  EXPECT_EQ(moved, copy);
  EXPECT_EQ(moved.Block(0).Program(), &moved);
  x->SetShape({2});
  EXPECT_EQ(moved.Block(0).FindVar("x"), x);
  EXPECT_NE(moved, copy);
  EXPECT_THROW(moved.Block(1), Error);
  EXPECT_EQ(moved.MutableBlock(kNoneBlockIndex), nullptr);
}

TEST(ProgramDesc, FeedsAreInColumnOrderWhateverTheHolder) {
  ProgramDesc program;
  BlockDesc& block = *program.MutableBlock(0);
  for (const char* name : {"a", "b", "c"}) {
    Declare(block, name, {1});
    program.AddFeedTarget(name);
    program.AddFetchTarget(name);
  }
  EXPECT_THAT(block.Op(0)->Output("Out"), ElementsAre("c"));
  program.SetFeedHolderName("in");
  program.SetFetchHolderName("out");
  EXPECT_THAT(program.GetFeedTargetNames(), ElementsAre("a", "b", "c"));
  EXPECT_THAT(program.GetFetchTargetNames(), ElementsAre("a", "b", "c"));
  EXPECT_THAT(block.LocalVarNames(), ElementsAre("a", "b", "c", "in", "out"));
  EXPECT_THROW(program.SetFeedHolderName("a"), Error);
  block.Op(2)->SetAttr("col", INT32_MAX);
  EXPECT_THAT(program.GetFeedTargetNames(), ElementsAre("b", "c", "a"));
}

TEST(ProgramDesc, VersionsAreReadFromEitherField) {
  proto::ProgramDesc message = *ProgramDesc().Proto();
  message.mutable_old_version()->set_version(1005000);
  ProgramDesc program(message);
  EXPECT_EQ(program.Version(), 1005000);
  program.SetVersion(2004001);
  EXPECT_EQ(program.Version(), 2004001);
  EXPECT_TRUE(program.OpVersionMap().empty());
  EXPECT_FALSE(program.HasOpVersionMap());
  program.SetOpVersionMap({{"conv2d", 1}});
  EXPECT_EQ(program.OpVersion("conv2d"), 1);
  EXPECT_EQ(program.OpVersion("relu"), 0);
  message.clear_blocks();
  EXPECT_THROW(ProgramDesc{message}, Error);
}

}  // namespace
}  // namespace pdesc
