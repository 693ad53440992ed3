// Written as code for Paddle's own classes would be.

#include <cmath>
#include <thread>

#include <gtest/gtest.h>

#include "pdesc/compat/paddle.h"

namespace paddle::framework {

TEST(Compat, ClassicVarDescCodeCompiles) {
  VarDesc var("image");
  var.SetShape({-1, 3});
  var.SetDataType(proto::VarType_Type_FP32);
  var.SetLoDLevel(1);
  VLOG(3) << var.Name();
  const proto::VarType::LoDTensorDesc& tensor = var.Proto()->type().lod_tensor();
  EXPECT_EQ(RepeatedToVector(tensor.tensor().dims()), (std::vector<int64_t>{-1, 3}));
  EXPECT_EQ(tensor.lod_level(), 1);
  EXPECT_EQ(var.GetType(), proto::VarType::DENSE_TENSOR);
  EXPECT_TRUE(VarDesc(*var.Proto()) == var);
}

TEST(Compat, RepeatedFieldsConvertBothWays) {
  proto::OpDesc::Attr attr;
  attr.add_bools(false);
  VectorToRepeated(std::vector<bool>{true, false, true}, attr.mutable_bools());
  VectorToRepeated(std::vector<std::string>{"a", ""}, attr.mutable_strings());
  VectorToRepeated(std::vector<int>{7}, attr.mutable_longs());
  EXPECT_EQ(RepeatedToVector(attr.bools()), (std::vector<bool>{true, false, true}));
  EXPECT_EQ(RepeatedToVector(attr.strings()), (std::vector<std::string>{"a", ""}));
  EXPECT_EQ(RepeatedToVector(attr.longs()), std::vector<int64_t>{7});
}

namespace {

using Strings = std::vector<std::string>;

// Too long for a string's own buffer, so that the sanitizer sees one that was freed.
std::string Long(const char* name) { return name + std::string(40, '_'); }

// Each idiom runs on an op in a block, on one that a block adopted, and on one that stands alone.
class Idiom : public testing::TestWithParam<int> {
 protected:
  void SetUp() override {
    BlockDesc* block = program.MutableBlock(0);
    op = GetParam() == 0 ? block->AppendOp() : alone.get();
    op->SetType(Long("add"));
    op->SetInput("X", {a});
    op->SetInput("Y", {b, c});
    op->SetOutput("Out", {c});
    op->SetOutput("Mask", {a});
    op->SetAttr("words", Strings{a, b});
    if (GetParam() == 1) block->AppendAllocatedOp(std::move(alone));
  }

  const std::string a = Long("a"), b = Long("b"), c = Long("c");
  ProgramDesc program;
  std::unique_ptr<OpDesc> alone = std::make_unique<OpDesc>();
  OpDesc* op = nullptr;
};

INSTANTIATE_TEST_SUITE_P(Compat, Idiom, testing::Values(0, 1, 2));

TEST_P(Idiom, SwappingTwoSlots) {
  auto l = op->Input("X"), r = op->Input("Y");
  op->SetInput("X", r);
  op->SetInput("Y", l);
  EXPECT_EQ(op->Inputs(), (VariableNameMap{{"X", {b, c}}, {"Y", {a}}}));
  auto out = op->Output("Out"), mask = op->OutputOrEmpty("Mask");
  op->SetOutput("Out", mask);
  op->SetOutput("Mask", out);
  EXPECT_EQ(op->Outputs(), (VariableNameMap{{"Mask", {c}}, {"Out", {a}}}));
}

TEST_P(Idiom, ACopyOutlivesItsSlotAndCanGrow) {
  auto old = op->Input("X");
  auto result = op->Output("Out");
  op->RemoveInput("X");
  op->RemoveOutput("Out");
  EXPECT_EQ(old[0], a);
  EXPECT_EQ(result.back(), c);
  old.push_back(b);
  op->SetInput("X", old);
  EXPECT_EQ(op->Input("X"), (Strings{a, b}));
}

TEST_P(Idiom, PartsOfAMapLast) {
  Strings seen;
  for (auto& name : op->Inputs().at("Y")) seen.push_back(name);
  for (auto& name : op->Outputs().at("Out")) seen.push_back(name);
  for (auto& word : PADDLE_GET_CONST(Strings, op->GetAttrMap().at("words"))) seen.push_back(word);
  for (auto& word : PADDLE_GET_CONST(Strings, op->GetAttr("words"))) seen.push_back(word);
  EXPECT_EQ(seen, (Strings{b, c, c, a, b, a, b}));
}

TEST_P(Idiom, TwoCallsGiveOneContainer) {
  op->SetAttr("nan", std::nanf(""));
  for (const bool message_was_lent : {false, true}) {
    if (message_was_lent) op->Proto();
    EXPECT_TRUE(op->Inputs().find("Z") == op->Inputs().end());
    EXPECT_EQ(std::distance(op->Outputs().begin(), op->Outputs().end()), 2);
    EXPECT_EQ(&op->GetAttrMap(), &op->GetAttrMap());
    EXPECT_EQ(Strings(op->Input("Y").begin(), op->Input("Y").end()), (Strings{b, c}));
  }
}

TEST_P(Idiom, AReferenceToASlotFollowsIt) {
  auto& names = op->Input("Y");
  const std::string& last = op->Input("Y").at(1);
  for (auto& name : op->Input("Y")) op->RenameInput(name, name + "!");
  EXPECT_EQ(last, c + "!");
  op->SetInput("Y", op->Input("Y"));
  op->SetInput("Y", {names.back(), names.front(), a});
  EXPECT_EQ(names, (Strings{c + "!", b + "!", a}));
  op->CopyFrom(OpDesc("sum", {{"Y", {c}}}));
  EXPECT_EQ(names, Strings{c});
  *op = OpDesc("sum", {{"Y", {b}}});
  EXPECT_EQ(names, Strings{b});
}

TEST_P(Idiom, AMapKeepsItsValueWhileTheOpIsEdited) {
  const auto& before = op->Inputs();
  for (const auto& [slot, names] : op->Inputs()) {
    op->RemoveInput(slot);
    op->SetInput(slot + "2", names);
  }
  EXPECT_EQ(before, (VariableNameMap{{"X", {a}}, {"Y", {b, c}}}));
  EXPECT_EQ(op->Inputs(), (VariableNameMap{{"X2", {a}}, {"Y2", {b, c}}}));
  op->SetAttrMap(op->GetAttrMap());
  EXPECT_EQ(op->GetAttrMap()["words"], Attribute(Strings{a, b}));
  for (const auto& attr : op->GetAttrMap()) op->RemoveAttr(attr.first);
  EXPECT_TRUE(op->GetAttrMap().empty());
  EXPECT_TRUE(op->Outputs()["Gone"].empty());
  for (const auto& slot : OpDesc(*op).Outputs()) EXPECT_EQ(slot.second.size(), 1);
}

TEST_P(Idiom, ALoopThatAsksForTheEndMayEditTheOp) {
  int turns = 0;
  for (auto it = op->Inputs().begin(); it != op->Inputs().end(); it++) {
    ASSERT_LE(++turns, 2);
    op->RenameInput(it->second[0], it->first);
  }
  EXPECT_EQ(op->Inputs(), (VariableNameMap{{"X", {"X"}}, {"Y", {"Y", c}}}));
  const auto missing = op->GetAttrMap().find("axis"), found = op->GetAttrMap().find("words");
  op->SetAttr("axis", 1);
  EXPECT_TRUE(missing == op->GetAttrMap().end());
  EXPECT_TRUE(found != op->GetAttrMap().cend());
}

TEST_P(Idiom, ACopyOfAMapIsAnOrdinaryOne) {
  auto inputs = op->Inputs();
  inputs.find("X")->second.push_back(b);
  inputs.erase(std::as_const(inputs).find("Y"));
  const VariableNameMap plain = {{"X", {a, b}}};
  EXPECT_EQ(inputs, plain);
  inputs = plain;
  inputs = {};
  EXPECT_TRUE(inputs.begin() == inputs.cend());
  const VariableNameMap::const_iterator first = op->Inputs().begin();
  EXPECT_TRUE(first == op->Inputs().find("X"));
  EXPECT_EQ(std::prev(op->Inputs().end())->first, "Y");
}

TEST_P(Idiom, AMapShowsTheSignOfZero) {
  for (const float zero : {0.0f, -0.0f}) {
    op->SetAttr("bias", zero);
    EXPECT_EQ(std::signbit(std::get<float>(op->GetAttrMap().at("bias"))), std::signbit(zero));
  }
}

TEST_P(Idiom, ATypeOutlastsAMoveAndBeingSetAgain) {
  const std::string& type = op->Type();
  const std::string_view text = type;
  op->SetType(Long("add"));
  *op = OpDesc(Long("add"));
  EXPECT_EQ(OpDesc(std::move(*op)).Type(), Long("add"));
  EXPECT_EQ(type, Long("add"));
  EXPECT_EQ(text, Long("add"));
}

TEST_P(Idiom, GettersSeeWritesThroughAKeptMessage) {
  proto::OpDesc* message = op->Proto();
  EXPECT_EQ(op->Input("X"), op->Inputs().at("X"));
  EXPECT_EQ(op->GetAttrMap().size(), 1);
  message->mutable_inputs(0)->add_arguments(c);
  message->clear_attrs();
  EXPECT_EQ(op->Input("X"), (Strings{a, c}));
  EXPECT_EQ(op->Inputs().at("X"), (Strings{a, c}));
  EXPECT_TRUE(op->GetAttrMap().empty());
}

TEST_P(Idiom, ATypeThatWasReadStays) {
  const std::string& first = op->Type();
  op->SetType(Long("sub"));
  const std::string& second = op->Type();
  *op = OpDesc(Long("mul"));
  const std::string& third = op->Type();
  op->CopyFrom(OpDesc("div"));
  EXPECT_EQ((Strings{first, second, third, op->Type()}),
            (Strings{Long("add"), Long("sub"), Long("mul"), "div"}));
}

TEST_P(Idiom, ManyThreadsMayAskAtOnce) {
  const OpDesc& shared = *op;
  std::array<const void*, 4> seen{};
  {
    std::vector<std::jthread> threads;
    threads.reserve(seen.size());
    for (const void*& address : seen)
      threads.emplace_back([&shared, place = &address] { *place = &shared.Inputs().at("Y"); });
  }
  for (const void* address : seen) EXPECT_EQ(address, &shared.Inputs().at("Y"));
}

TEST(Compat, ANameThatWasReadStays) {
  ProgramDesc program;
  VarDesc alone(Long("x"));
  for (VarDesc* var : {program.MutableBlock(0)->Var(Long("x")), &alone}) {
    OpDesc op("relu", {{"X", {var->Name()}}});
    const std::string& old_name = var->Name();
    var->SetName(Long("y"));
    op.Rename(old_name, var->Name());
    EXPECT_EQ(op.Input("X").front(), Long("y"));
    const std::string& second = var->Name();
    *var = VarDesc("z");
    EXPECT_EQ(second, Long("y"));
  }
  EXPECT_EQ(program.Block(0).LocalVarNames(), std::set<std::string>{"z"});
}

TEST(Compat, AProgramParsesFromBytes) {
  ProgramDesc program;
  program.MutableBlock(0)->Var("x")->SetDataType(proto::VarType::FP32);
  program.MutableBlock(0)->AppendOp()->SetType("relu");
  program.MutableBlock(0)->Op(0)->Flush();
  program.MutableBlock(0)->Flush();
  program.Flush();
  const std::string bytes = program.Proto()->SerializeAsString();
  EXPECT_EQ(ProgramDesc(bytes), program);
  EXPECT_THROW(ProgramDesc(bytes.substr(0, 9)), pdesc::Error);
  EXPECT_THROW(ProgramDesc(std::string("")), pdesc::Error);
  program.MutableBlock(0)->Var("untyped")->SetShape({1});
  EXPECT_THROW(ProgramDesc(program.Proto()->SerializePartialAsString()), pdesc::Error);
}

TEST(Compat, BlocksAndVariablesAreAttributes) {
  using Blocks = std::vector<BlockDesc*>;
  using Vars = std::vector<VarDesc*>;
  ProgramDesc program;
  BlockDesc* top = program.MutableBlock(0);
  const Blocks blocks = {program.AppendBlock(*top), program.AppendBlock(*top)};
  const Vars vars = {top->Var("p"), top->Var("q")};
  OpDesc* op = blocks[0]->AppendOp();
  op->SetAttr("block", blocks[1]);
  op->SetAttr("blocks", blocks);
  op->SetPlainAttr("var", vars[1]);
  op->SetAttr("vars", vars);
  op->SetAttr("zero", 0);
  EXPECT_EQ(op->GetAttrType("zero"), proto::INT);
  EXPECT_EQ(op->GetAttrIfExists<Blocks>("blocks"), blocks);
  EXPECT_EQ(op->GetAttrIfExists<Vars>("vars"), vars);
  EXPECT_EQ(op->GetAttrIfExists<BlockDesc*>("gone"), nullptr);
  EXPECT_THROW(op->GetAttrIfExists<VarDesc*>("block"), pdesc::Error);

  ProgramDesc copy(program);
  const OpDesc* twin = copy.Block(1).Op(0);
  EXPECT_EQ(twin->GetAttrIfExists<BlockDesc*>("block"), copy.MutableBlock(2));
  EXPECT_EQ(twin->GetAttrIfExists<VarDesc*>("var"), copy.Block(0).FindVar("q"));
  copy.MutableBlock(0)->RemoveVar("q");
  EXPECT_THROW(twin->GetAttrIfExists<VarDesc*>("var"), pdesc::Error);
  EXPECT_THROW(OpDesc(*op).GetAttrIfExists<BlockDesc*>("block"), pdesc::Error);
}

TEST(Compat, AnOpMadeForABlockIsNotYetInIt) {
  ProgramDesc program;
  BlockDesc* block = program.MutableBlock(0);
  OpDesc op(block);
  op.SetType("concat");
  op.SetAttr("axis", block->Var("k"));
  auto copy = std::make_unique<OpDesc>(op, block);
  const OpDesc parsed(*op.Proto(), block);
  EXPECT_EQ(op.Block(), block);
  EXPECT_EQ(copy->GetAttrIfExists<VarDesc*>("axis"), block->Var("k"));
  EXPECT_EQ(parsed.GetAttrIfExists<VarDesc*>("axis"), block->Var("k"));
  EXPECT_EQ(block->OpSize(), 0);
  block->AppendAllocatedOp(std::move(copy));
  EXPECT_EQ(*block->Op(0), op);
}

TEST(Compat, AConstBlockGivesMutableOps) {
  ProgramDesc program;
  program.MutableBlock(0)->AppendOp();
  OpDesc* op = program.Block(0).Op(0);
  const std::vector<OpDesc*> ops = program.Block(0).AllOps();
  const std::vector<const OpDesc*> read_only = program.Block(0).AllOps();
  for (auto* each : program.Block(0).AllOps()) each->SetType("relu");
  EXPECT_EQ(op->Type(), "relu");
  EXPECT_EQ(ops.at(0), op);
  EXPECT_EQ(read_only.at(0), op);
  EXPECT_TRUE(program.Block(0).AllOps() == read_only);
  EXPECT_TRUE(program.Block(0).AllOps() == ops);
}

TEST(Compat, AttributesTellTheirTypesAndValues) {
  EXPECT_EQ(AttrTypeID<std::vector<int64_t>>(), proto::LONGS);
  EXPECT_EQ(AttrTypeID<BlockDesc*>(), proto::BLOCK);
  EXPECT_EQ(AttrTypeID(Attribute(0.5)), proto::FLOAT64);
  EXPECT_THROW(AttrTypeID(Attribute()), pdesc::Error);
  EXPECT_EQ(any_cast<Strings>(GetAttrValue(Attribute(Strings{"s"}))), Strings{"s"});
  VarDesc var("x");
  var.SetAttr("id", 4);
  EXPECT_EQ(paddle::get<int>(GetAttrValue(var.Proto()->attrs(0))), 4);

  const experimental::Scalar turn(std::complex<float>(0.5, 2));
  OpDesc op;
  op.SetPlainAttr("turn", turn);
  op.SetPlainAttr("counts", experimental::WrapAsScalars(std::vector<int>{1, 2}));
  EXPECT_EQ(GetAttrValue(*op.FindAttr("turn")), Attribute(turn));
  EXPECT_EQ(MakeScalarFromProto(MakeScalarProto(turn)), turn);
  EXPECT_EQ(turn.to<float>(), 0.5);
  EXPECT_EQ(Scalar(INT64_MAX).to<int64_t>(), INT64_MAX);
  EXPECT_EQ(MakeScalarFromAttribute(Attribute(true)), Scalar(true));
  EXPECT_EQ(MakeScalarsFromAttribute(std::vector<int64_t>{1, 2}),
            MakeScalarsFromAttribute(op.GetAttr("counts")));
  EXPECT_THROW(MakeScalarsFromAttribute(std::string("12")), pdesc::Error);
}

}  // namespace
}  // namespace paddle::framework
