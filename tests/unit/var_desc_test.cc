#include <absl/hash/hash.h>

#include "pdesc/desc/shape.h"
#include "unit/testing.h"

namespace pdesc {
namespace {

VarDesc OfKind(VarKind kind) {
  VarDesc var("v");
  var.SetType(kind);
  return var;
}

TEST(VarDesc, StartsAsAnUnsetTensor) {
  const VarDesc var("x");
  EXPECT_EQ(var.GetType(), VarType::LOD_TENSOR);
  EXPECT_EQ(var.GetShape(), Dims{});
  EXPECT_EQ(var.GetDataType(), VarType::BOOL);
  EXPECT_EQ(var.TryGetDataType(), std::nullopt);
  EXPECT_EQ(var.GetLoDLevel(), 0);
  EXPECT_FALSE(var.Persistable());
}

TEST(VarDesc, EachKindHasItsOwnAccessors) {
  for (const VarKind kind :
       {VarType::LOD_TENSOR, VarType::LOD_TENSOR_ARRAY, VarType::SELECTED_ROWS, VarType::STRING,
        VarType::STRINGS, VarType::VOCAB, VarType::SPARSE_COO, VarType::SPARSE_CSR}) {
    VarDesc var = OfKind(kind);
    var.SetShape({2, 3});
    var.SetDataType(VarType::INT16);
    EXPECT_EQ(var.GetShape(), (Dims{2, 3}));
    EXPECT_EQ(var.ByteSize(), 12);
    EXPECT_EQ(var.TryGetLoDLevel().has_value(),
              kind == VarType::LOD_TENSOR || kind == VarType::LOD_TENSOR_ARRAY);
    EXPECT_THROW(var.GetShapes(), Error);
  }
  for (const VarKind kind :
       {VarType::READER, VarType::RAW, VarType::FEED_MINIBATCH, VarType::TUPLE}) {
    VarDesc var = OfKind(kind);
    EXPECT_THROW(var.GetShape(), Error);
    EXPECT_THROW(var.SetDataType(VarType::FP32), Error);
    EXPECT_THROW(var.SetLoDLevel(1), Error);
    EXPECT_EQ(var.Tensor(), nullptr);
    EXPECT_TRUE(var.Dims().empty());
  }
}

TEST(VarDesc, AReaderKeepsWhatASetterDoesNotMention) {
  VarDesc reader = OfKind(VarType::READER);
  reader.SetDataTypes({VarType::FP32, VarType::INT64});
  reader.SetLoDLevels({0, 1});
  reader.SetShapes({{1, 2}, {3}, {}});
  EXPECT_EQ(reader.GetTensorDescNum(), 3U);
  EXPECT_THAT(reader.GetShapes(), ElementsAre(Dims{1, 2}, Dims{3}, Dims{}));
  EXPECT_THAT(reader.GetDataTypes(), ElementsAre(VarType::FP32, VarType::INT64, VarType::BOOL));
  EXPECT_THAT(reader.GetLoDLevels(), ElementsAre(0, 1, 0));
  reader.SetTensorDescNum(1);
  EXPECT_THAT(reader.GetShapes(), ElementsAre(Dims{}));
}

TEST(VarDesc, EqualityIsByMeaning) {
  VarDesc a("x");
  a.SetShape({4});  // Leaves a required field unset.
  VarDesc b = a;
  b.SetPersistable(false);
  b.SetStopGradient(false);
  b.SetLoDLevel(0);
  a.SetAttr("p", 1);
  a.SetAttr("q", "s");
  b.SetAttr("q", "s");
  b.SetAttr("p", 1);
  EXPECT_EQ(a, b);
  EXPECT_EQ(absl::Hash<VarDesc>()(a), absl::Hash<VarDesc>()(b));
  EXPECT_TRUE(b.HasStopGradient());
  b.SetShape({5});
  EXPECT_NE(a, b);
  a.SetType(VarType::RAW);
  b.SetType(VarType::RAW);
  EXPECT_EQ(a, b);
  b.SetAttr("p", 2);
  EXPECT_NE(a, b);
}

TEST(VarDesc, AttributesAreOfThreeTypes) {
  VarDesc var("x");
  var.SetAttr("mesh", std::vector<int>{1, 2});
  EXPECT_EQ(var.GetAttr("mesh"), Attribute(std::vector<int>{1, 2}));
  EXPECT_THROW(var.SetAttr("mesh", 1.5F), Error);
  var.RemoveAttr("mesh");
  EXPECT_THROW(var.GetAttr("mesh"), Error);
}

TEST(VarDesc, MovingOutOfABlockCopies) {
  ProgramDesc program;
  BlockDesc& block = *program.MutableBlock(0);
  VarDesc taken = std::move(*Declare(block, "w", {3, 4}, true));
  EXPECT_EQ(taken, *block.FindVar("w"));
  taken.SetName("other");
  EXPECT_EQ(testing::PrintToString(*block.FindVar("w")), "w: float32 [3, 4] persistable");
}

TEST(DataType, NamesGoBothWays) {
  for (int value = 0; value <= VarType::Type_MAX; ++value) {
    const auto type = static_cast<DataType>(value);
    EXPECT_EQ(DataTypeFromName(DataTypeName(type)),
              IsDataType(type) ? std::optional(type) : std::nullopt);
  }
  EXPECT_EQ(DataTypeName(VarType::BF16), "bfloat16");
  EXPECT_EQ(DataTypeFromName("FP32"), VarType::FP32);
}

TEST(DataType, SizesAreChecked) {
  EXPECT_EQ(ByteSize(VarType::COMPLEX128, {}), 16);
  EXPECT_EQ(ByteSize(VarType::FP32, {INT64_MAX, 2, 0}), 0);
  EXPECT_EQ(ByteSize(VarType::FP32, {-1, 2}), std::nullopt);
  EXPECT_EQ(ByteSize(VarType::FP32, {INT64_MAX / 2}), std::nullopt);
  EXPECT_EQ(ElementCount({1LL << 32, 1LL << 32}), std::nullopt);
  EXPECT_EQ(ElementSize(VarType::PSTRING), std::nullopt);
}

TEST(VarDesc, AHeldNameOutlivesAMoveAndASetToItself) {
  const std::string name(40, 'n');
  VarDesc var(name);
  const char* held = var.Name().c_str();
  var.SetName(name);
  EXPECT_EQ(var.Name().c_str(), held);
  EXPECT_EQ(VarDesc(std::move(var)).Name(), name);
  EXPECT_EQ(held, name);
}

TEST(Shape, EqualCompatibleAndMergeDiffer) {
  const Shape batch{-1, 3};
  EXPECT_NE(batch, (Shape{8, 3}));
  EXPECT_TRUE(batch.IsCompatibleWith({8, 3}));
  EXPECT_EQ(batch.Merge({8, -1}), (Shape{8, 3}));
  EXPECT_EQ(batch.Merge({8, 4}), std::nullopt);
  EXPECT_FALSE(batch.IsCompatibleWith({3}));
  EXPECT_FALSE(batch.IsStatic());
}

}  // namespace
}  // namespace pdesc
