#include "fuzz/targets.h"

#include <glog/logging.h>

#include "pdesc/pdesc.h"

namespace pdesc::fuzz {
namespace {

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
  CountCosts(program);
  ToDot(program).IgnoreError();
  CHECK(Diff(*model, *model).value().empty());
  Strip(*model).IgnoreError();
  Reshape(*model, {}).IgnoreError();
  static const auto* const openvino = new pdesc::Target(*pdesc::Target::Find("openvino"));
  CheckForTarget(*model, *openvino);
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

}  // namespace

const std::map<std::string_view, Target>& Targets() {
  static const std::map<std::string_view, Target> targets = {{"binary", Binary},
                                                             {"text", Text},
                                                             {"pir", Pir},
                                                             {"records", Records},
                                                             {"safetensors", Safetensors}};
  return targets;
}

}  // namespace pdesc::fuzz
