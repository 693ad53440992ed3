#include "fuzz/targets.h"

#include <ranges>

#include <glog/logging.h>

#include "pdesc/pdesc.h"

namespace pdesc::fuzz {
namespace {

// Whatever an edit gives can be written. Its arguments come from the middle of the program.
void Edit(const Model& model) {
  const auto written = [&](const absl::StatusOr<Model>& edited) {
    const Format format = model.program().IsPir() ? Format::kPir : Format::kBinary;
    if (edited.ok() && SerializeProgram(model.program(), format).ok())
      CHECK_EQ(SerializeProgram(edited->program(), format).status(), absl::OkStatus());
  };
  written(Strip(model));
  written(Reshape(model, {}));
  written(Simplify(model));
  written(HalveWeights(model));
  written(SetBatch(model, 2));
  written(Preprocess(model, {.uint8 = true, .nhwc = true, .mean = {1, 2, 3}}));
  written(Compose(model, model));
  if (const Signature signature = SignatureOf(model.program()); !signature.inputs.empty()) {
    written(Reshape(model, {{signature.inputs[0].name, Shape({2, 3, 32, -1})}}));
    written(Rename(model, {{signature.inputs[0].name, "renamed"}}));
    written(Freeze(model, {{signature.inputs[0].name, *Weight::Floats(Shape({1}), {2})}}));
  }
  const BlockDesc& block = model.program().Block(0);
  if (block.OpSize() == 0) return;
  const OpDesc& op = *block.Op(static_cast<int>(block.OpSize() / 2));
  written(Extract(model, {.outputs = op.OutputArgumentNames()}));
  written(Extract(model, {.inputs = op.InputArgumentNames()}));
  written(Extract(model, {.before = op.Type()}));
  const std::vector<std::string> names = op.AttrNames();
  for (const std::string& name : names | std::views::take(3))
    written(SetAttrs(model, op.Type(), {{name, "2"}}));
}

// What a conversion gives passes the check for that target.
void Convert(const Model& model) {
  static const auto* const targets =
      new std::vector{*pdesc::Target::Find("openvino"), *pdesc::Target::Find("paddle-3.0")};
  for (const pdesc::Target& target : *targets) {
    const absl::StatusOr<Model> converted = ConvertForTarget(model, target);
    if (!converted.ok()) continue;
    for (const Finding& finding : CheckForTarget(*converted, target).findings)
      CHECK(finding.severity != Severity::kError) << finding.message;
  }
}

// Whatever loads can be examined, and saves to something that loads as the same program.
void Exercise(std::string_view bytes, Format format) {
  const absl::StatusOr<Model> model = ParseModel(bytes);
  const absl::StatusOr<Signature> signature = ReadSignature(bytes);
  if (!model.ok()) return;
  CHECK(signature.value() == SignatureOf(model->program()));
  const ProgramDesc& program = model->program();
  Check(*model);
  Summarize(program);
  if (const auto lowered = LowerPir(*model); lowered.ok() && program.IsPir())
    CHECK(SerializeProgram(lowered->program()).ok());
  if (const auto raised = RaiseToPir(*model); raised.ok() && !program.IsPir())
    SerializeProgram(raised->program(), Format::kPir).IgnoreError();
  CountCosts(program);
  ToDot(program).IgnoreError();
  ToHtml(*model, {.findings_title = "all", .findings = Check(*model)}).IgnoreError();
  CHECK(Diff(*model, *model).value().empty());
  Edit(*model);
  Convert(*model);
  SerializeOnnx(*model, {.float16 = bytes.size() % 2 == 0}).IgnoreError();
  CheckForTarget(*model, *pdesc::Target::Onnx(11));
  CHECK(!program.ToString().empty());
  const absl::StatusOr<std::string> saved =
      SerializeProgram(program, format, {.allow_incomplete = true});
  if (!saved.ok()) return;
  const absl::StatusOr<ProgramDesc> again = ParseProgram(*saved);
  // An incomplete program may lack the opening bytes by which a program is known.
  if (!again.ok() && !program.Proto()->IsInitialized()) return;
  CHECK(again.ok()) << again.status();
  CHECK(*SerializeProgram(*again, format, {.allow_incomplete = true}) == *saved);
}

void Binary(std::string_view bytes) {
  Exercise(bytes, Format::kBinary);
  ParseProgram(bytes, {.limits = {.max_memory_bytes = 1 << 16}, .keep_call_stacks = false})
      .IgnoreError();
}

void Text(std::string_view bytes) { Exercise(bytes, Format::kText); }

void Pir(std::string_view bytes) { Exercise(bytes, Format::kPir); }

void Records(std::string_view bytes) {
  const Blob blob{std::string(bytes)};
  for (const VarKind kind :
       {proto::VarType::LOD_TENSOR, proto::VarType::SELECTED_ROWS, proto::VarType::VOCAB}) {
    ProgramDesc program;
    for (const char* name : {"a", "b"}) {
      VarDesc* var = program.MutableBlock(0)->Var(name);
      var->SetType(kind);
      var->SetDataType(proto::VarType::FP32);
      var->SetShape({-1, -1});
      var->SetPersistable(true);
    }
    const Model model = *ParseModel(*SerializeProgram(program), blob);
    Check(model);
    if (const auto written = SerializeWeights(model); written.ok()) CHECK(*written == bytes);
    const absl::StatusOr<Weight> first = Weight::Parse(blob, kind);
    if (first.ok())
      CHECK(first->ReadLoD().ok() || first->ReadRows().ok() || first->ReadVocabulary().ok());
  }
}

void Safetensors(std::string_view bytes) {
  for (const auto& [name, weight] :
       ParseSafetensors(Blob(std::string(bytes))).value_or(Weights())) {
    CHECK(static_cast<int64_t>(weight.data().ReadAll()->size()) ==
          ByteSize(weight.type(), weight.shape().dims()));
  }
}

void ReadWhole(const Weights& weights) {
  for (const auto& [name, weight] : weights) {
    if (const auto data = weight.data().ReadAll(); data.ok())
      CHECK(static_cast<int64_t>(data->size()) == ByteSize(weight.type(), weight.shape().dims()));
  }
}

// It is imported into a model of its own tensors, under their own names.
void Pickle(std::string_view bytes) {
  const auto checkpoint = ParseCheckpoint(Blob(std::string(bytes)), {.max_memory_bytes = 1 << 22});
  if (!checkpoint.ok()) return;
  ReadWhole(checkpoint->tensors);
  CHECK(Diff(*checkpoint, *checkpoint).value_or(std::vector<Difference>()).empty());
  ProgramDesc program;
  for (const auto& [key, name] : checkpoint->own_names) {
    const auto tensor = checkpoint->tensors.find(key);
    if (name.empty() || tensor == checkpoint->tensors.end()) continue;
    VarDesc* var = program.MutableBlock(0)->Var(name);
    var->SetDataType(tensor->second.type());
    var->SetShape(tensor->second.shape().dims());
    var->SetPersistable(true);
  }
  const absl::StatusOr<Model> imported = ImportWeights(Model(program), *checkpoint);
  if (imported.ok()) ImportWeights(*imported, *checkpoint).IgnoreError();
}

// It may be the names of a model's weights too.
void Info(std::string_view bytes) {
  const Model model =
      *Model(ProgramDesc()).WithSideFiles({{".pdiparams.info", Blob(std::string(bytes))}});
  CHECK(!ImportWeights(model, {.tensors = {{"w", *Weight::Floats({1}, {1})}}, .protocol = 4}).ok());
}

void Lite(std::string_view bytes) {
  const auto model = ParseLiteModel(Blob(std::string(bytes)), {.max_memory_bytes = 1 << 22});
  if (!model.ok()) return;
  ReadWhole(model->weights.value_or(Weights()));
  Summarize(model->program);
  ToHtml(*model).IgnoreError();
  CHECK(Diff(*model, *model).value_or(std::vector<Difference>()).empty());
}

}  // namespace

const std::map<std::string_view, Target>& Targets() {
  static const std::map<std::string_view, Target> targets = {
      {"binary", Binary},           {"text", Text},     {"pir", Pir},   {"records", Records},
      {"safetensors", Safetensors}, {"pickle", Pickle}, {"info", Info}, {"lite", Lite}};
  return targets;
}

}  // namespace pdesc::fuzz
