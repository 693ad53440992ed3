#include "pdesc/pdesc.h"
#include "unit/testing.h"

namespace pdesc {
namespace {

// y = square(pool2d(x)), beside a relu that nothing reads.
class PassesTest : public testing::Test {
 protected:
  static Model Pooling() {
    Builder b;
    const Variable x = b.Input("x", {-1, 1, 8, 8});
    b.Op("relu", {x});
    const Variable pooled =
        b.Op("pool2d", {x}, {{"pooling_type", "max"}, {"ksize", {2, 2}}, {"strides", {2, 2}}});
    b.Output(b.Op("square", {pooled}));
    return b.Finish();
  }

  static Strings OpsOf(const absl::StatusOr<Model>& edited) {
    Strings types;
    for (const OpDesc& op : edited.value().program().Block(0).Ops()) types.push_back(op.Type());
    return types;
  }

  static Shape OutputOf(const absl::StatusOr<Model>& edited) {
    return SignatureOf(edited.value().program()).outputs[0].shape.value();
  }

  const Model model = Pooling();
};

TEST_F(PassesTest, StripRemovesWhatIsDead) {
  EXPECT_THAT(OpsOf(model), ElementsAre("feed", "relu", "pool2d", "square", "fetch"));
  EXPECT_THAT(OpsOf(Strip(model)), ElementsAre("feed", "pool2d", "square", "fetch"));
}

TEST_F(PassesTest, SurgeryPutsTheHalvesTogetherAgain) {
  const Model first = *Extract(model, {.before = "square"});
  const Model second = *Extract(model, {.inputs = {"pool2d_0.tmp_0"}});
  EXPECT_EQ(OpsOf(Compose(first, second)), OpsOf(Simplify(model)));
  EXPECT_EQ(OutputOf(SetBatch(model, 3)), Shape({3, 1, 4, 4}));
  EXPECT_THAT(OpsOf(Preprocess(first, {.uint8 = true, .nhwc = true, .mean = {2}})),
              ElementsAre("feed", "cast", "transpose2", "scale", "pool2d", "fetch"));
  Report report;
  const Model frozen =
      *Freeze(second, {{"pool2d_0.tmp_0", *Weight::Floats(Shape({1}), {3})}}, &report);
  EXPECT_THAT(OpsOf(frozen), ElementsAre("assign", "fetch"));
  ASSERT_EQ(frozen.weights()->size(), 1);
  EXPECT_EQ(frozen.weights()->begin()->second.data().Slice(0, 4).ReadAll(),
            Weight::Floats(Shape({1}), {9})->data().ReadAll());
  EXPECT_THAT(report.changes, testing::Contains(testing::StartsWith("folded")));
}

TEST_F(PassesTest, ExtractCutsAtBothEnds) {
  EXPECT_THAT(OpsOf(Extract(model, {.before = "square"})), ElementsAre("feed", "pool2d", "fetch"));
  EXPECT_THAT(OpsOf(Extract(model, {.inputs = {"pool2d_0.tmp_0"}})),
              ElementsAre("feed", "square", "fetch"));
}

TEST_F(PassesTest, ReshapeWorksOutTheRest) {
  EXPECT_EQ(OutputOf(Reshape(model, {{"x", {2, 3, 6, -1}}})), (Shape{2, 3, 3, -1}));
  EXPECT_FAILS(Reshape(model, {{"x", {2, 3}}}), "pool2d");
}

// Both share the messages of the ops that they keep.
TEST_F(PassesTest, ReshapeAndExtractLeaveTheirSourceAloneAndOutliveIt) {
  ProgramDesc training = model.program();
  training.MutableBlock(0)->RemoveOp(4, 5);
  training.MutableBlock(0)->Op(2)->SetAttr("is_test", false);
  ProgramDesc displaced = model.program();
  displaced.MutableBlock(0)->Op(1)->SetOutput("Out", {"pool2d_0.tmp_0"});
  for (const ProgramDesc& program : {training, displaced, RaiseToPir(model)->program()}) {
    std::optional<Model> source(program);
    const std::string middle =
        program.IsPir() ? program.Block(0).Op(2)->Output("0")[0] : "pool2d_0.tmp_0";
    const Model reshaped = Reshape(*source, {{"x", {2, 1, 6, 6}}}).value();
    const Model front = Extract(*source, {.outputs = {middle}}).value();
    const Model back =
        Extract(*source, {.inputs = {middle},
                          .outputs = {program.IsPir() ? program.GetFetchTargetNames()[0]
                                                      : "square_0.tmp_0"}})
            .value();
    EXPECT_EQ(source->program().CachedHashString(), program.CachedHashString());
    const std::string before =
        reshaped.program().ToString() + front.program().ToString() + back.program().ToString();
    source.reset();
    EXPECT_EQ(
        reshaped.program().ToString() + front.program().ToString() + back.program().ToString(),
        before);
  }
}

TEST_F(PassesTest, ASecondReshapeHasOpsOfItsOwn) {
  const auto first_op = [](const Model& one) { return one.program().Block(0).Op(1)->Proto(); };
  const Model source(model.program());
  const Model once = Reshape(source, {{"x", {2, 1, 6, 6}}}).value();
  EXPECT_EQ(first_op(once), first_op(source));
  EXPECT_NE(first_op(Reshape(once, {{"x", {3, 1, 6, 6}}}).value()), first_op(source));
}

TEST_F(PassesTest, ReshapeKeepsEveryFieldOfTheProgram) {
  // A new field needs a line where the program is copied around its ops, and one below.
  ASSERT_EQ(proto::ProgramDesc::descriptor()->field_count(), 6);
  ASSERT_EQ(proto::BlockDesc::descriptor()->field_count(), 7);
  proto::ProgramDesc message = *model.program().Proto();
  message.mutable_old_version()->set_version(1);
  message.mutable_op_compatible_map()->set_default_required_version("1.6.0");
  message.mutable_version()->set_version(2006002);
  message.mutable_op_version_map();
  message.mutable_unknown_fields()->AddVarint(77, 1);
  proto::BlockDesc& block = *message.mutable_blocks(0);
  block.set_forward_block_idx(-1);
  block.mutable_unknown_fields()->AddVarint(78, 2);
  block.add_pir_arguments()->set_name("a");
  block.add_pir_keyword_arguments()->set_name("k");
  const Model same = Reshape(Model(ProgramDesc(message)), {{"x", {-1, 1, 8, 8}}}).value();
  EXPECT_EQ(same.program().Proto()->SerializeAsString(), message.SerializeAsString());
}

TEST_F(PassesTest, RaisingKeepsTheInterfaceAndLoweringUndoesIt) {
  const absl::StatusOr<Model> raised = RaiseToPir(model);
  EXPECT_THAT(OpsOf(raised), ElementsAre("pd_op.data", "pd_op.full_int_array", "pd_op.pool2d",
                                         "pd_op.square", "pd_op.fetch"));
  EXPECT_EQ(OutputOf(raised), OutputOf(model));
  EXPECT_THAT(OpsOf(LowerPir(*raised)), ElementsAre("feed", "pool2d", "square", "fetch"));
}

TEST_F(PassesTest, RenameReachesTheInterface) {
  EXPECT_THAT(Rename(model, {{"x", "image"}})->program().GetFeedTargetNames(),
              ElementsAre("image"));
  EXPECT_FAILS(Rename(model, {{"x", "pool2d_0.tmp_0"}}), "already");
}

TEST_F(PassesTest, SetAttrsUpdatesShapesAndRefusesWhatTheOpCannotTake) {
  EXPECT_EQ(OutputOf(SetAttrs(model, "pool2d", {{"strides", "1,1"}})), (Shape{-1, 1, 7, 7}));
  EXPECT_FAILS(SetAttrs(model, "pool2d", {{"padding_algorithm", "same"}}), "SAME");
  EXPECT_FAILS(SetAttrs(model, "pool2d", {{"strides", "0,0"}}), "stride");
}

TEST_F(PassesTest, ConvertMendsWhatCheckFinds) {
  const Target openvino = *Target::Find("openvino");
  EXPECT_EQ(CheckForTarget(model, openvino).verdict, Verdict::kIncompatible);
  const absl::StatusOr<Model> converted = ConvertForTarget(model, openvino);
  EXPECT_THAT(OpsOf(converted), ElementsAre("feed", "relu", "pool2d", "elementwise_mul", "fetch"));
  EXPECT_EQ(CheckForTarget(*converted, openvino).verdict, Verdict::kNoKnownObstacle);
}

TEST(Sizes, AreSymbolic) {
  Builder b;
  const Variable x = b.Input("x", {-1, 4, 6});
  const Variable batch =
      b.Op("slice", {b.Op("shape", {x})}, {{"axes", {0}}, {"starts", {0}}, {"ends", {1}}});
  b.Output(b.Op("reshape2", {x}, {{"shape", {batch, -1}}}));
  const Model model = b.Finish();
  EXPECT_EQ(SignatureOf(model.program()).outputs[0].shape, (Shape{-1, 24}));
  EXPECT_EQ(SignatureOf(Reshape(model, {{"x", {-1, 5, 6}}})->program()).outputs[0].shape,
            (Shape{-1, 30}));
}

TEST(Builder, KeepsIntegersExact) {
  constexpr int64_t kOdd = (int64_t{1} << 53) + 1;
  Builder b;
  b.Op("roll", {b.Input("x", {4})}, {{"shifts", {kOdd}}, {"axis", {0}}});
  EXPECT_EQ(b.program().Block(0).Op(0)->GetAttr<Dims>("shifts"), Dims{kOdd});
}

}  // namespace
}  // namespace pdesc
