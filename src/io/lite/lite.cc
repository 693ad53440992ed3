#include "io/lite/lite.h"

#include <array>
#include <set>

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_split.h>

#include "io/cursor.h"
#include "io/lite/forms.h"
#include "io/read_program.h"
#include "io/weight_files.h"
#include "io/wrong_kind.h"

namespace pdesc {
namespace {

constexpr size_t kOptVersionBytes = 16;

// By Paddle-Lite's numbers. An empty one says nothing about the model.
constexpr auto kLiteDevices = std::to_array<std::string_view>(
    {"", "host", "x86", "cuda", "arm", "opencl", "", "fpga", "npu", "xpu", "bm", "mlu", "rknpu",
     "apu", "huawei_ascend_npu", "imagination_nna", "intel_fpga", "metal", "nnadapter"});
constexpr auto kLitePrecisions = std::to_array<std::string_view>(
    {"", "float32", "int8", "", "", "float16", "", "", "int16", "", "float64"});

void AddNumbered(absl::Span<const std::string_view> names, const std::string& number,
                 std::set<std::string>& found) {
  uint32_t index = 0;
  if (!absl::SimpleAtoi(number, &index)) return;
  if (index >= names.size()) {
    found.insert(Cat("number ", index));
  } else if (!names[index].empty()) {
    found.emplace(names[index]);
  }
}

void ListKernels(LiteModel& model) {
  std::set<std::string> devices;
  std::set<std::string> precisions;
  for (const BlockDesc& block : model.program.Blocks()) {
    for (const OpDesc& op : block.Ops()) {
      const proto::OpDesc::Attr* kernel = op.FindAttr("__@kernel_type_attr@__");
      if (!kernel) continue;
      // The op, an alias, the device, the precision and the layout.
      const std::vector<std::string> parts = absl::StrSplit(kernel->s(), absl::MaxSplits('/', 4));
      if (parts.size() != 5) continue;
      AddNumbered(kLiteDevices, parts[2], devices);
      AddNumbered(kLitePrecisions, parts[3], precisions);
    }
  }
  if (devices.size() > 1) devices.erase("host");
  model.devices.assign(devices.begin(), devices.end());
  model.precisions.assign(precisions.begin(), precisions.end());
}

// The inputs and the outputs, unless opt uses one for another tensor too.
absl::flat_hash_set<std::string> TruthfullyDeclared(const proto::BlockDesc& block) {
  absl::flat_hash_map<std::string, int> writes;
  absl::flat_hash_set<std::string> ports;
  for (const proto::OpDesc& op : block.ops()) {
    for (const proto::OpDesc::Var& slot : op.outputs()) {
      for (const std::string& name : slot.arguments()) ++writes[name];
    }
    if (op.type() != "feed" && op.type() != "fetch") continue;
    for (const proto::OpDesc::Var& slot : op.type() == "feed" ? op.outputs() : op.inputs())
      ports.insert(slot.arguments().begin(), slot.arguments().end());
  }
  absl::erase_if(ports, [&](const std::string& name) { return writes[name] != 1; });
  return ports;
}

// Lists each variable once, and with only what is true of it.
void CorrectDeclarations(proto::BlockDesc& block) {
  const absl::flat_hash_set<std::string> truthful = TruthfullyDeclared(block);
  absl::flat_hash_set<std::string> seen;
  int kept = 0;
  for (int i = 0; i < block.vars_size(); ++i) {
    proto::VarDesc& var = *block.mutable_vars(i);
    // One that opt added has no dimensions.
    const bool is_known =
        truthful.contains(var.name()) && var.type().lod_tensor().tensor().dims_size() > 0;
    if (!var.persistable() && !is_known) var.mutable_type()->clear_lod_tensor();
    if (seen.insert(var.name()).second) block.mutable_vars()->SwapElements(i, kept++);
  }
  block.mutable_vars()->DeleteSubrange(kept, block.vars_size() - kept);
}

// A quantised weight is declared as float32.
void Attach(absl::StatusOr<Weights> stored, LiteModel& model) {
  model.weights = std::move(stored);
  if (!model.weights.ok()) return;
  for (const std::string& name : DeclaredWeightNames(model.program)) {
    if (model.weights->contains(name)) continue;
    model.weights = Damaged("the Paddle-Lite model has no data for its weight ", Quote(name));
    return;
  }
  for (size_t block = 0; block < model.program.Size(); ++block) {
    for (VarDesc* var : model.program.MutableBlock(block)->AllVars()) {
      const auto weight = model.weights->find(var->Name());
      if (weight == model.weights->end() || var->GetType() != proto::VarType::LOD_TENSOR) continue;
      var->SetDataType(weight->second.type());
      var->SetShape(weight->second.shape().dims());
    }
  }
}

// Gives the program, and leaves `in` at the weights.
absl::StatusOr<Blob> ReadLiteHeader(const Blob& bytes, Cursor& in, LiteModel& model) {
  // The oldest form has none. It starts with a count of blocks, where a version's text would be.
  ASSIGN_OR_RETURN(const std::string start, bytes.Slice(2, 1).ReadAll());
  if (start[0] == '\0') return in.Slice(in.left());
  ASSIGN_OR_RETURN(model.meta_version, in.Number<uint16_t>());
  ASSIGN_OR_RETURN(const std::string_view version, in.Bytes(kOptVersionBytes));
  model.opt_version = version.substr(0, version.find('\0'));
  ASSIGN_OR_RETURN(const uint64_t size, in.Number<uint64_t>());
  return in.Slice(size);
}

absl::StatusOr<Weights> ReadWeightsBeside(const Storage& storage, const Path& path,
                                          const ProgramDesc& program, const Limits& limits) {
  MemoryBudget budget(limits);
  const auto read = [&](const Path& file, bool is_one) -> absl::StatusOr<Weights> {
    ASSIGN_OR_RETURN(const Blob bytes, storage.OpenFile(file, Hold::kReopen));
    return At(file, ReadPlainWeights(bytes, is_one, budget));
  };
  if (const Path all = path.parent_path() / "param.nb"; storage.IsFile(all))
    return read(all, false);
  Weights weights;
  DistinctNames names;
  for (const std::string& name : DeclaredWeightNames(program)) {
    ASSIGN_OR_RETURN(const Path file, VariableFile(path.parent_path(), name + ".nb"));
    if (!storage.IsInArchive(file)) RETURN_IF_ERROR(At(path, AddFileName(names, name)));
    if (weights.empty() && !storage.IsFile(file))
      return At(path, absl::NotFoundError("there is no param.nb beside it"));
    ASSIGN_OR_RETURN(Weights one, read(file, true));
    weights.merge(one);
  }
  return weights;
}

}  // namespace

absl::StatusOr<LiteModel> ParseLiteModel(const Blob& bytes, const Limits& limits) {
  ASSIGN_OR_RETURN(const FileKind kind, Identify(bytes));
  if (kind != FileKind::kPaddleLite) return WrongKind(kind, "a Paddle-Lite model");
  LiteModel model;
  Cursor in(bytes, kLiteCutShort);
  ASSIGN_OR_RETURN(const Blob program, ReadLiteHeader(bytes, in, model));
  model.program_bytes = program.size();
  RETURN_IF_ERROR(CheckProgramSize(program.size(), limits.max_program_bytes));
  MemoryBudget budget(limits);
  const int meta = model.meta_version.value_or(0);
  ASSIGN_OR_RETURN(
      model.program, ProgramDesc::Build([&](proto::ProgramDesc& out) {
        RETURN_IF_ERROR((meta == 0 ? ReadPlainProgram : ReadFlatProgram)(program, budget, out));
        for (proto::BlockDesc& block : *out.mutable_blocks()) CorrectDeclarations(block);
        return absl::OkStatus();
      }));
  RETURN_IF_ERROR(CheckNesting(model.program, limits));
  ListKernels(model);
  if (!model.meta_version) return model;
  const Blob rest = bytes.Slice(in.offset(), in.left());
  Attach(meta == 0 ? ReadPlainWeights(rest, false, budget) : ReadFlatWeights(rest, meta, budget),
         model);
  return model;
}

absl::StatusOr<LiteModel> ReadLiteModel(const Storage& storage, const Path& path,
                                        const Limits& limits) {
  ASSIGN_OR_RETURN(const Blob file, storage.OpenFile(path));
  ASSIGN_OR_RETURN(LiteModel model, At(path, ParseLiteModel(file, limits)));
  model.path = path;
  if (model.meta_version) {
    model.weights = At(path, std::move(model.weights));
  } else {
    Attach(ReadWeightsBeside(storage, path, model.program, limits), model);
  }
  return model;
}

}  // namespace pdesc
