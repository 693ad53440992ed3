#include <absl/container/flat_hash_map.h>

#include "desc/pir_names.h"
#include "io/pir/parameter_form.h"
#include "io/pir/pir.h"
#include "io/pir/values.h"
#include "support/status.h"

namespace pdesc {
namespace {

using proto::PirSpelling;

// Whatever can be loaded can be written.
constexpr int kDeepestRegion = Limits::kEnclosingBlocksCeiling;

constexpr std::array<std::string_view, PirSpelling::List_ARRAYSIZE> kListKeys = {"A", "OA", "DA",
                                                                                 "QA"};

// Numbers values, regions and blocks as Paddle does: in the order of writing.
class PirPrinter {
 public:
  explicit PirPrinter(const ProgramDesc& program) : program_(program), written_(program.Size()) {
    ids_.reserve(program.Block(0).Vars().size());
  }

  absl::StatusOr<std::string> Print() {
    const proto::PirFile& file = program_.Proto()->pir();
    json_.Open('{').Key("base_code").Open('{').Key("magic").String("pir");
    json_.Key("trainable").Bool(file.trainable()).Key("version").Int(file.version()).Close('}');
    proto::OpDesc::Attr top;
    top.add_blocks_idx(0);
    json_.Key("program").Open('{');
    RETURN_IF_ERROR(WriteRegions(top, 0));
    json_.Close('}').Close('}');
    if (!json_.exact())
      return Unsupported("a name or a string is not UTF-8, which JSON cannot hold");
    return std::move(json_).Take();
  }

 private:
  absl::Status WriteRegions(const proto::OpDesc::Attr& regions, int depth) {
    if (depth > kDeepestRegion)
      return absl::ResourceExhaustedError("regions are nested too deeply");
    std::vector<int32_t> sizes = RepeatedToVector(regions.pir().region_sizes());
    if (sizes.empty()) sizes.assign(regions.blocks_idx_size(), 1);
    int next = 0;
    json_.Key("regions").Open('[');
    for (const int32_t size : sizes) {
      json_.Open('{').Key("#").String(Cat("region_", regions_++)).Key("blocks").Open('[');
      for (int i = 0; i < size && next < regions.blocks_idx_size(); ++i)
        RETURN_IF_ERROR(WriteBlock(program_.Block(regions.blocks_idx(next++)), depth));
      json_.Close(']').Close('}');
    }
    json_.Close(']');
    return next == regions.blocks_idx_size()
               ? absl::OkStatus()
               : Invalid("its regions have fewer places than it has blocks");
  }

  absl::Status WriteBlock(const BlockDesc& block, int depth) {
    if (written_[block.ID()])
      return Invalid("block ", block.ID(), " belongs to more than one region");
    written_[block.ID()] = true;
    json_.Open('{').Key("#").String(Cat("block_", blocks_++)).Key("args");
    RETURN_IF_ERROR(WriteArguments(block, block.Proto()->pir_arguments()));
    if (!block.Proto()->pir_keyword_arguments().empty()) {
      json_.Key("kwargs");
      RETURN_IF_ERROR(WriteArguments(block, block.Proto()->pir_keyword_arguments()));
    }
    json_.Key("ops").Open('[');
    for (const OpDesc& op : block.Ops()) {
      const absl::Status status =
          op.Type() == kPirParameter ? WriteParameter(op) : WriteOp(op, depth);
      if (!status.ok()) return At(op.Type(), status);
    }
    json_.Close(']').Close('}');
    return absl::OkStatus();
  }

  absl::Status WriteArguments(
      const BlockDesc& block,
      const google::protobuf::RepeatedPtrField<proto::PirArgument>& arguments) {
    json_.Open('[');
    for (const proto::PirArgument& argument : arguments) {
      const VarDesc* var = block.FindVar(argument.name());
      if (!var) return Invalid("the argument ", Quote(argument.name()), " is not declared");
      const auto [id, fresh] = ids_.try_emplace(var, last_argument_ - 1);
      if (fresh) --last_argument_;
      RETURN_IF_ERROR(
          WriteType(var->Proto()->type(), json_.Open('{').Key("#").Int(id->second).Key("TT")));
      if (argument.has_key()) json_.Key("key").String(argument.key());
      json_.Close('}');
    }
    json_.Close(']');
    return absl::OkStatus();
  }

  absl::Status WriteResult(const OpDesc& op, const NameList& names) {
    const VarDesc* var = names.size() == 1 ? op.Block()->FindVar(names[0]) : nullptr;
    if (!var) return Invalid("each result must be one variable of the op's own block");
    ids_[var] = ++last_result_;
    RETURN_IF_ERROR(
        WriteType(var->Proto()->type(), json_.Lead(R"({"%":)").Int(last_result_).Lead(R"("TT":)")));
    json_.Close('}');
    return absl::OkStatus();
  }

  absl::Status WriteOperand(const OpDesc& op, const NameList& names) {
    const auto id =
        names.size() == 1 ? ids_.find(op.Block()->FindVarRecursive(names[0])) : ids_.end();
    if (!names.empty() && id == ids_.end())
      return Invalid("the operand ", Quote(names[0]),
                     " must be one value that an earlier op gives");
    json_.Lead(R"({"%":)").Int(names.empty() ? 0 : id->second).Close('}');
    return absl::OkStatus();
  }

  bool HasList(const OpDesc& op, PirSpelling::List list) const {
    if ((op.Proto()->pir_absent_lists() >> list & 1U) == 0 &&
        (list != PirSpelling::OA || program_.Proto()->pir().trainable()))
      return true;
    const auto& attrs = op.Proto()->attrs();
    return std::any_of(attrs.begin(), attrs.end(), [&](const auto& attr) {
      return attr.pir().list() == list && attr.pir().kind() != PirSpelling::REGIONS;
    });
  }

  absl::Status WriteAttributes(const OpDesc& op, PirSpelling::List list) {
    if (!HasList(op, list)) return absl::OkStatus();
    json_.Key(kListKeys[list]).Open('[');
    for (const auto& attr : op.Proto()->attrs()) {
      if (attr.pir().list() != list || attr.pir().kind() == PirSpelling::REGIONS) continue;
      RETURN_IF_ERROR(WriteAttribute(attr, json_.Lead(R"({"AT":)")));
      json_.Lead(R"("N":)").String(attr.name()).Close('}');
    }
    json_.Close(']');
    return absl::OkStatus();
  }

  void WriteFlags(const OpDesc& op, const std::array<const char*, 3>& names,
                  PirSpelling::List list) {
    json_.Key(kListKeys[list]).Open('[');
    for (const std::string_view name : names) {
      const auto& attrs = op.Proto()->attrs();
      json_.Int(std::any_of(attrs.begin(), attrs.end(), [&](const auto& attr) {
        return attr.b() && attr.pir().list() == list && attr.name() == name;
      }));
    }
  }

  absl::Status WriteParameter(const OpDesc& op) {
    json_.Lead(R"({"#":)").String("p");
    WriteFlags(op, kParameterFlags, PirSpelling::A);
    json_.String(PirNameOf(op)).Close(']');
    RETURN_IF_ERROR(WriteAttributes(op, PirSpelling::DA));
    json_.Key("O");
    RETURN_IF_ERROR(WriteResult(op, OutputsOf(op, "0")));
    if (HasList(op, PirSpelling::OA)) {
      WriteFlags(op, kParameterResultFlags, PirSpelling::OA);
      json_.Close(']');
    }
    RETURN_IF_ERROR(WriteAttributes(op, PirSpelling::QA));
    json_.Close('}');
    return absl::OkStatus();
  }

  absl::Status WriteOp(const OpDesc& op, int depth) {
    json_.Lead(R"({"#":)").String(StoredOpName(op.Type()));
    RETURN_IF_ERROR(WriteAttributes(op, PirSpelling::A));
    for (const bool inputs : {true, false}) {
      json_.Key(inputs ? "I" : "O").Open('[');
      int position = 0;
      for (const auto& slot : inputs ? op.Proto()->inputs() : op.Proto()->outputs()) {
        if (slot.parameter() != std::to_string(position++))
          return Invalid("its slots must be numbered from 0, without gaps");
        RETURN_IF_ERROR(inputs ? WriteOperand(op, slot.arguments())
                               : WriteResult(op, slot.arguments()));
      }
      json_.Close(']');
    }
    RETURN_IF_ERROR(WriteAttributes(op, PirSpelling::OA));
    for (const auto& attr : op.Proto()->attrs()) {
      if (attr.pir().kind() == PirSpelling::REGIONS) RETURN_IF_ERROR(WriteRegions(attr, depth + 1));
    }
    json_.Close('}');
    return absl::OkStatus();
  }

  const ProgramDesc& program_;
  JsonWriter json_;
  absl::flat_hash_map<const VarDesc*, int64_t> ids_;
  std::vector<bool> written_;
  int64_t last_result_ = 0;
  int64_t last_argument_ = 0;
  int regions_ = 0;
  int blocks_ = 0;
};

}  // namespace

absl::StatusOr<std::string> PrintPir(const ProgramDesc& program) {
  return PirPrinter(program).Print();
}

}  // namespace pdesc
