#include "pdesc/pdesc.h"
#include "unit/testing.h"

namespace pdesc {
namespace {

constexpr int64_t kWidth = 300;

Model Tripled() {
  Builder b;
  const Variable weights =
      b.Parameter("w", {kWidth, kWidth}, std::vector<float>(kWidth * kWidth, 2));
  const Variable product = b.Op("matmul_v2", {b.Input("x", {-1, kWidth}), weights});
  b.Output(b.Op("scale", {product}, {{"scale", 3.0F}}));
  return b.Finish();
}

// The weights, once the scale is in them.
std::string Sixes() {
  const std::vector<float> sixes(kWidth * kWidth, 6);
  return {reinterpret_cast<const char*>(sixes.data()), sizeof(float) * sixes.size()};
}

TEST(Onnx, IsSavedAsItIsSerialized) {
  const TemporaryFolder folder;
  Report report;
  ASSERT_OK(SaveOnnx(Tripled(), folder / "m.onnx", {}, &report));
  EXPECT_THAT(report.changes,
              ElementsAre("fused 1 scaling or shifting op", "exported 1 node of opset 17"));
  EXPECT_TRUE(ReadFile(folder / "m.onnx") == SerializeOnnx(Tripled()).value());
  EXPECT_NE(ReadFile(folder / "m.onnx").find(Sixes()), std::string::npos);
  EXPECT_FAILS(SaveOnnx(Tripled(), folder / "m.pdmodel"), "this would write ONNX");
}

TEST(Onnx, PutsLargeWeightsIntoASecondFile) {
  const TemporaryFolder folder;
  ASSERT_OK(SaveOnnx(Tripled(), folder / "m.onnx", {.max_file_bytes = 1000}));
  EXPECT_THAT(folder.Entries(), ElementsAre("m.onnx", "m.onnx.data"));
  EXPECT_TRUE(ReadFile(folder / "m.onnx.data") == Sixes());
  fs::remove(folder / "m.onnx");
  EXPECT_FAILS(SaveOnnx(Tripled(), folder / "m.onnx", {.max_file_bytes = 1000}), "m.onnx.data");
  EXPECT_FAILS(SerializeOnnx(Tripled(), {.max_file_bytes = 1000}), "larger than one ONNX file");
}

}  // namespace
}  // namespace pdesc
