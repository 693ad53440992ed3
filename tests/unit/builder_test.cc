#include "pdesc/builder/builder.h"

#include "pdesc/analysis/check.h"
#include "pdesc/model/model_io.h"
#include "unit/testing.h"

namespace pdesc {
namespace {

// The message of a call that must throw and leave the program as it was.
std::string MistakeOf(Builder& b, absl::FunctionRef<void()> call) {
  const proto::ProgramDesc* message = b.program().Proto();
  const ProgramDesc before(*message);
  try {
    call();
  } catch (const Error& error) {
    EXPECT_EQ(b.program(), before);
    return error.what();
  }
  return "no mistake";
}

#define EXPECT_MISTAKE(call, words) EXPECT_THAT(MistakeOf(b, [&] { call; }), HasSubstr(words))

TEST(UniqueNames, CountsEachKeyAndStepsOverTakenNames) {
  UniqueNames names("A");
  EXPECT_EQ(names.Generate("fc"), "Afc_0");
  EXPECT_EQ(names.Peek("fc"), "Afc_1");
  EXPECT_EQ(names.Generate("fc", [](const std::string& name) { return name < "Afc_3"; }), "Afc_3");
  EXPECT_EQ(names.Generate(""), "A_0");
  EXPECT_EQ(UniqueNames().Generate("fc"), "fc_0");
}

TEST(Builder, InfersResultsAndStoresAttributesInTheOpsOwnTypes) {
  Builder b;
  const Variable x = b.Input("x", {-1, 6});
  const Variables top = b.OpResults("top_k_v2", {b.Op("scale", {x}, {{"scale", 2}})}, {{"k", 2}});
  EXPECT_EQ(top[1].desc().ToString(), "top_k_v2_0.tmp_1: int64 [-1, 2]");
  EXPECT_EQ(b.program().Block(0).Op(0)->GetAttr<float>("scale"), 2);
  EXPECT_TRUE(b.program().Block(0).Op(0)->GetAttr<bool>("bias_after_scale"));
  EXPECT_EQ(b.OpResults("split", {x}, {{"sections", {1, -1}}, {"axis", 1}})[1].shape(),
            (Shape{-1, 5}));
  EXPECT_EQ(b.Op("cast", {x}, {{"out_dtype", VarType::INT8}}).type(), VarType::INT8);
}

TEST(Builder, AShapeIsAnAttributeATensorOrAListOfTensors) {
  Builder b;
  const Variable x = b.Input("x", {-1, 6});
  const auto reshaped = [&](const Argument& shape) {
    const Variable y = b.Op("reshape2", {x}, {{"shape", shape}});
    return std::pair(y.shape(), b.program().Block(0).AllOps().back()->InputNames());
  };
  EXPECT_EQ(reshaped({0, 2, 3}), std::pair(Shape{-1, 2, 3}, Strings{"X"}));
  EXPECT_EQ(reshaped(b.Op("shape", {x})), std::pair(Shape{-1, 6}, Strings{"Shape", "X"}));
  EXPECT_EQ(reshaped({b.Input("n", {}, VarType::INT64), 3}),
            std::pair(Shape{-1, 3}, Strings{"ShapeTensor", "X"}));
}

TEST(Builder, ScopesPrefixNamesAndAreRecorded) {
  Builder b;
  const Variable x = b.Input("relu_0.w_0", {2});
  EXPECT_EQ(b.Op("relu", {x}).name(), "relu_1.tmp_0");
  {
    const NameScope outer(b, "net");
    const NameScope inner(b, "head");
    EXPECT_EQ(b.Op("relu", {x}).name(), "net/head/relu_0.tmp_0");
    b.Op("tanh", {x}, {}, "logits");
    EXPECT_EQ(b.UniqueName("relu"), "relu_1");
  }
  EXPECT_EQ(b.scope(), "");
  EXPECT_EQ(b.program().Block(0).Op(1)->GetAttr<std::string>("op_namescope"), "/net/head/");
  EXPECT_EQ(b.Find("/net/head/relu_0").name(), "net/head/relu_0.tmp_0");
  EXPECT_EQ(b.Find("net/head/logits").shape(), Shape{2});
  EXPECT_MISTAKE(b.Find("net/head/logit"), "did you mean 'net/head/logits'");
  EXPECT_EQ(Builder().UniqueName("relu"), "relu_0");
}

TEST(Builder, ReportsEachMistakeAtItsCall) {
  Builder b;
  const Variable x = b.Input("x", {-1, 3, 8, 8});
  const Variable n = b.Input("n", {1}, VarType::INT64);
  const Variable w = b.Parameter("w", {1, 2, 1, 1}, {1, 2});
  EXPECT_MISTAKE(b.Op("conv2d", {x, w}),
                 "conv2d: it cannot take 'x' (float32 [-1, 3, 8, 8]) and 'w'");
  EXPECT_MISTAKE(b.Op("conv2d", {x}), "needs the input Filter");
  EXPECT_MISTAKE(b.Op("conv2d", {x, w}, {{"stride", 1}}), "did you mean 'strides'");
  EXPECT_MISTAKE(b.Op("conv2d", {x, w}, {{"groups", 1.5}}), "does not fit its type, INT");
  EXPECT_MISTAKE(b.Op("conv2d", {x, w}, {{"groups", n}}), "cannot hold a variable");
  EXPECT_MISTAKE(b.Op("pool2d", {x}, {{"ksize", {2, 2}}}), "needs the attribute pooling_type");
  EXPECT_MISTAKE(b.Op("pool2d", {x}, {{"pooling_type", "mean"}}), "one of 'max' and 'avg'");
  EXPECT_MISTAKE(b.Op("sofmax", {x}), "did you mean 'softmax'");
  EXPECT_MISTAKE(b.Op("add", {x, x}), "its legacy name is 'elementwise_add'");
  EXPECT_MISTAKE(b.Op("relu", {x, x}), "takes 1 operand, not 2");
  EXPECT_MISTAKE(b.Op("softmax", {x}, {{"axis", 4}}), "no axis 4");
  EXPECT_MISTAKE(b.Op("elementwise_add", {x, n}), "differ in data type");
  EXPECT_MISTAKE(b.Op("gather", {x, w}), "its Index must be int32 or int64");
  EXPECT_MISTAKE(b.Op("reshape2", {x}, {{"shape", {n, -1, -1}}}), "-1 twice");
  EXPECT_MISTAKE(b.Op("transpose2", {x}, {{"axis", {0, 1, 1, 2}}}), "each axis once");
  EXPECT_MISTAKE(b.Op("relu", {x}, {}, "w"), "already a variable called 'w'");
  EXPECT_MISTAKE(b.Input("feed", {1}), "reserved");
  EXPECT_MISTAKE(b.Input("y", {-2}), "dimension of -2");
  EXPECT_MISTAKE(b.Constant({2}, {1}), "cannot fill the shape [2]");
  EXPECT_MISTAKE(b.Constant({1}, {0.5}, VarType::INT32), "cannot be stored as int32");
  EXPECT_MISTAKE(b.Finish(), "needs an output");
  Builder other;
  EXPECT_MISTAKE(b.Op("relu", {other.Input("x", {1})}), "belongs to another builder");
  EXPECT_EQ(b.Op("conv2d", {b.Input("two", {1, 2, 4, 4}), w}).name(), "conv2d_0.tmp_0");
}

TEST(Builder, AFailedSubBlockLeavesNothingBehind) {
  Builder b;
  const Variable x = b.Input("x", {2});
  const Variable flag = b.Input("flag", {}, VarType::BOOL);
  const auto always = [&](const Variables&) { return flag; };
  const auto doubled = [&](const Variables& state) {
    return Variables{b.Op("concat", {state[0], b.Parameter("w", {1}, {1})})};
  };
  EXPECT_MISTAKE(b.While({x}, always, doubled), "may change only where `shapes` has -1");
  const auto just = [](Variable value) { return [=] { return Variables{value}; }; };
  EXPECT_MISTAKE(b.If(x, just(x), just(x)), "must be one bool");
  EXPECT_MISTAKE(b.If(flag, just(x), just(flag)), "differs between the branches");

  const Variable grown = b.While({x}, always, doubled, {Shape{-1}})[0];
  EXPECT_MISTAKE(b.Op("relu", {b.Find("concat_0")}), "a loop or a branch that has ended");
  EXPECT_EQ(b.Output(b.If(flag, just(x), just(grown))[0]).shape(), Shape{-1});
  EXPECT_EQ(b.Finish().program().Size(), 4U);
  EXPECT_TRUE(Check(b.Finish()).empty());
}

TEST(Builder, GoesOnFromAModel) {
  const Model start = LoadModel(Case("two-layers")).value();
  Builder b(start);
  const Variable last = b.outputs()[0];
  b.Output(b.Op("elementwise_add", {last, b.Parameter("a", {1}, {1})}), "shifted");
  b.Output(last);
  const Model model = b.Finish();
  EXPECT_EQ(model.program().GetFeedTargetNames(), start.program().GetFeedTargetNames());
  EXPECT_THAT(model.program().GetFetchTargetNames(),
              ElementsAre(last.name(), "shifted", "assign_0.tmp_0"));
  EXPECT_EQ(model.weights()->at("w_2").data().ReadAll(),
            start.weights()->at("w_2").data().ReadAll());
}

TEST(Builder, AppendsAnOpThatHasNoRule) {
  Builder b;
  const OpDesc op("gap", {{"X", {b.Input("x", {1, 3, 4, 4}).name()}}}, {{"Out", {"y"}}});
  VarDesc y("y");
  EXPECT_MISTAKE(b.Append(op, {}), "its output 'y' is not declared");
  EXPECT_MISTAKE(b.Append(op, {y}), "have a data type");
  y.SetDataType(VarType::FP32);
  y.SetShape({1, 3});
  const NameScope scope(b, "s");
  EXPECT_EQ(b.Append(op, {y})[0].desc().ToString(), "s/y: float32 [1, 3]");
  EXPECT_THAT(b.program().Block(0).Op(0)->Output("Out"), ElementsAre("s/y"));
}

}  // namespace
}  // namespace pdesc
