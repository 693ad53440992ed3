// Written as code for Paddle's own classes would be.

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

TEST(Compat, SlotsReadAsVectors) {
  ProgramDesc program;
  OpDesc* op = program.MutableBlock(0)->AppendOp();
  op->SetInput("X", {"a", "b"});
  const std::vector<std::string> names = op->Input("X");
  const std::string& second = op->Input("X")[1];
  EXPECT_EQ(op->Input("X"), names);
  EXPECT_EQ(second, "b");
}

}  // namespace paddle::framework
