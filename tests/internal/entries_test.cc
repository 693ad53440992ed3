// No entry can crash, whatever it is given. PDESC_ROUNDS asks for a longer search.

#include <cmath>
#include <random>

#include <gtest/gtest.h>

#include "graph/editor.h"
#include "pdesc/pdesc.h"
#include "tensor/array.h"

namespace pdesc {
namespace {

using proto::VarType;

// One op with any operands and attributes, as a program in either dialect.
class AnyCall {
 public:
  AnyCall(const ops::OpDef& def, const ProgramDesc& empty, std::mt19937& random)
      : random_(random), editor_(empty), is_wild_(OneIn(2)), usual_(AnyShape()) {
    ops::Call call(def);
    for (size_t i = 0; i < def.params.size(); ++i) call.args[i] = AnyArg(def.params[i]);
    // With its outputs given, the op is written whether or not it can take its operands.
    for (size_t i = 0; i < def.results.size(); ++i)
      call.outputs[i] = {editor_.Temporary("out", Fact::Of(VarType::FP32, AnyShape()))};
    const std::string out = call.outputs[0][0]->var->Name();
    try {
      if (OneIn(2)) call.outputs[0].push_back(editor_.Temporary("out", {}));
      ops::Call(call).Infer();
      is_inferred = true;
    } catch (const ops::Decline&) {
    }
    // As read from an export. Of its own accord, the editor writes some ops only as their
    // definitions.
    if (empty.IsPir() && def.define && def.for_pir && !def.pir.empty())
      call.spelling = def.pir.data();
    try {
      editor_.Add(std::move(call));
    } catch (const ops::Decline&) {
      return;
    }
    if (is_wild_) Damage(*editor_.block().Op(editor_.block().OpSize() - 1));
    editor_.AddPorts(inputs_, {{out, out}});
    program = editor_.program();
  }

  bool is_inferred = false;
  std::optional<ProgramDesc> program;

 private:
  bool OneIn(unsigned count) { return random_() % count == 0; }

  template <typename T>
  T Pick(const std::vector<T>& options) {
    return options[random_() % options.size()];
  }

  Ints AnyShape() {
    Ints shape(Pick<size_t>({0, 1, 1, 2, 2, 3, 4, 4, 4, 5}));
    for (int64_t& size : shape)
      size = is_wild_ ? Pick<int64_t>({-1, 0, 1, 2, 3, INT32_MAX, INT64_MAX}) : Pick<int>({-1, 4});
    return shape;
  }

  Number AnyNumber() {
    if (!is_wild_) return Pick<int>({0, 1, 1, 2});
    return Pick<Number>({-9, -2, -1, 0, 1, 2, 3, 0.5, NAN, 1e30, INT32_MAX, INT32_MIN, INT64_MIN});
  }

  const ops::Operand* AnyTensor(DataType type) {
    const ops::Operand* tensor =
        editor_.Temporary("in", Fact::Of(type, OneIn(2) ? usual_ : AnyShape()));
    inputs_.push_back({tensor->var->Name(), tensor->var->Name()});
    return tensor;
  }

  ops::Arg AnyArg(const ops::Param& param) {
    const bool is_needed = !param.Is(ops::Param::kOptional) && !param.fallback.is_given();
    if (is_needed ? is_wild_ && OneIn(20) : OneIn(2)) return {};
    if (param.is_tensor()) {
      const DataType type = param.kind == ops::Param::kIndex       ? VarType::INT64
                            : param.kind == ops::Param::kCondition ? VarType::BOOL
                                                                   : VarType::FP32;
      if (!param.Is(ops::Param::kList)) return AnyTensor(type);
      return ops::Operands{AnyTensor(type), AnyTensor(type)};
    }
    if (param.kind == ops::Param::kDataType) return Pick<int>({-1, 0, 3, 5, 5, 9, 99});
    if (!param.words.empty()) return std::string(Pick(param.words));
    if (param.type == proto::STRING || param.type == proto::STRINGS) return "word";
    if (!param.tensor_slot.empty() && OneIn(4)) return AnyTensor(VarType::INT32);
    Numbers numbers(IsListType(param.type) ? Pick<size_t>({0, 1, 1, 2, 2, 4, 6}) : 1);
    for (Number& number : numbers) number = AnyNumber();
    return numbers;
  }

  // What the editor would never write, and a file may hold.
  void Damage(OpDesc& op) {
    for (const std::string& name : op.AttrNames()) {
      if (!OneIn(8)) continue;
      op.RemoveAttr(name);
      if (OneIn(4)) continue;
      op.SetAttr(name, Pick<Attribute>({0, -7, INT64_MIN, 0.5F, true, std::string("2"), Ints{},
                                        Ints{0, 0}, Ints{INT64_MAX, -1}, std::vector{-3}}));
    }
    for (const std::string& slot : op.InputNames()) {
      if (OneIn(10)) op.SetInput(slot, {});
    }
  }

  std::mt19937& random_;
  Editor editor_;
  std::vector<Editor::End> inputs_;
  bool is_wild_;
  Ints usual_;
};

// With a weight in the place of each small input, so that the op is folded.
Model WithConstantInputs(ProgramDesc program) {
  BlockDesc& block = *program.MutableBlock(0);
  Weights weights;
  block.RemoveOpsIf([&](const OpDesc& op) {
    if (op.Type() != "feed") return false;
    VarDesc& var = *block.FindVar(op.OutputArgumentNames()[0]);
    Ints dims = var.GetShape();
    std::ranges::replace(dims, -1, 4);
    if (ElementCount(dims).value_or(INT64_MAX) > 2000) return false;
    const auto array =
        Array::Of(var.GetDataType(), dims, [](int64_t i) { return Number((i + 2) % 5 - 1); });
    var.SetShape(dims);
    var.SetPersistable(true);
    weights.emplace(var.Name(), *Weight::Dense(array->type, Shape(dims), array->data));
    return true;
  });
  return *Model::Create(std::move(program), weights);
}

void Exercise(const ProgramDesc& program) {
  static const auto* const targets = new std::vector{
      *Target::Find("openvino"), *Target::Find("paddle-lite"), *Target::Find("paddle-2.6"),
      *Target::Find("paddle-3.0"), *Target::Find("paddle-3.3")};
  const Model model(program);
  CountCosts(program);
  Reshape(model, {}).IgnoreError();
  LowerPir(model).IgnoreError();
  RaiseToPir(model).IgnoreError();
  for (const Model& source : {model, WithConstantInputs(program)}) {
    for (const int opset : {11, 20}) {
      const TargetReport report = CheckForTarget(source, *Target::Onnx(opset));
      EXPECT_EQ(SerializeOnnx(source, {.opset = opset}).ok(),
                report.verdict != Verdict::kIncompatible)
          << source.program();
    }
  }
  for (const Target& target : *targets) {
    if (program.IsPir()) ConvertForTarget(model, target, Format::kPir).IgnoreError();
    const absl::StatusOr<Model> converted = ConvertForTarget(model, target);
    if (!converted.ok()) continue;
    for (const Finding& finding : CheckForTarget(*converted, target).findings)
      EXPECT_NE(finding.severity, Severity::kError) << finding.message << "\n" << program;
  }
}

// Of every other entry, so that two cores share the work.
class Entries : public testing::TestWithParam<size_t> {};
INSTANTIATE_TEST_SUITE_P(Half, Entries, testing::Values(0, 1));

TEST_P(Entries, TakeAnything) {
  const std::array empties = {
      ProgramDesc(), *ParseProgram(R"({"base_code":{"magic":"pir","trainable":false,"version":1},
          "program":{"regions":[{"#":"region_0","blocks":[{"#":"block_0","args":[],"ops":[]}]}]}})")};
  const char* asked = std::getenv("PDESC_ROUNDS");
  const int rounds = asked ? std::stoi(asked) : 40;
  const char* sampled = std::getenv("PDESC_EVERY");
  const int every = sampled ? std::stoi(sampled) : 1;
  size_t ever_inferred = 0;
  const ops::OpDefs all = ops::AllOps();
  for (size_t i = GetParam(); i < all.size(); i += 2) {
    const ops::OpDef& def = all[i];
    SCOPED_TRACE(def.name);
    std::mt19937 random(2018);
    int written = 0;
    int inferred = 0;
    for (int round = 0; round < rounds; ++round) {
      const AnyCall call(def, empties[round % 2], random);
      inferred += call.is_inferred;
      written += call.program.has_value();
      if (call.program && round % every == 0) Exercise(*call.program);
    }
    EXPECT_GT(written, 0);
    ever_inferred += inferred > 0;
  }
  EXPECT_GT(ever_inferred, all.size() / 2 * 9 / 10);
}

}  // namespace
}  // namespace pdesc
