#include <framework.pb.h>

#include <gtest/gtest.h>

#include "pdesc/io/program_io.h"

TEST(TwinSchema, LivesBesidePaddlesOwn) {
  EXPECT_EQ(paddle::framework::proto::ProgramDesc::descriptor()->file()->name(), "framework.proto");
  EXPECT_EQ(pdesc::proto::ProgramDesc::descriptor()->file()->name(), "pdesc/framework.proto");

  pdesc::ProgramDesc ours;
  ours.MutableBlock(0)->Var("x")->SetDataType(pdesc::proto::VarType::FP32);
  paddle::framework::proto::ProgramDesc theirs;
  ASSERT_TRUE(theirs.ParseFromString(pdesc::SerializeProgram(ours).value()));
  EXPECT_EQ(theirs.blocks(0).vars(0).name(), "x");
}
