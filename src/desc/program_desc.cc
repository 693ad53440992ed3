#include "pdesc/desc/program_desc.h"

#include <ostream>

#include <climits>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "desc/missing_fields.h"
#include "support/status.h"

namespace pdesc {
namespace {

using google::protobuf::Arena;

std::unique_ptr<Arena> NewArena() {
  // The default blocks stop growing at a few kilobytes, which costs a third of a parse.
  google::protobuf::ArenaOptions options;
  options.start_block_size = 4 << 10;
  options.max_block_size = 64 << 10;
  return std::make_unique<Arena>(options);
}

proto::ProgramDesc* NewMessage(Arena* arena) {
#if GOOGLE_PROTOBUF_VERSION < 5026000
  return Arena::CreateMessage<proto::ProgramDesc>(arena);
#else
  return Arena::Create<proto::ProgramDesc>(arena);
#endif
}

absl::Status CheckBlockAttrs(const proto::BlockDesc& block, int count) {
  for (int i = 0; i < block.ops_size(); ++i) {
    for (const auto& attr : block.ops(i).attrs()) {
      if (attr.type() != proto::BLOCK && attr.type() != proto::BLOCKS) continue;
      for (const int index : attr.type() == proto::BLOCK ? std::vector<int>{attr.block_idx()}
                                                         : RepeatedToVector(attr.blocks_idx())) {
        if (index >= 0 && index < count) continue;
        return Invalid("attribute ", Quote(attr.name()), " of op ", i, " (",
                       Quote(block.ops(i).type()), ") in block ", block.idx(), " refers to block ",
                       index, ", which does not exist");
      }
    }
  }
  return absl::OkStatus();
}

void RequireStructure(const proto::ProgramDesc& message) {
  if (const absl::Status status = CheckStructure(message); !status.ok())
    throw Error(std::string(status.message()));
}

}  // namespace

absl::Status CheckStructure(const proto::ProgramDesc& message) {
  const int count = message.blocks_size();
  if (count == 0) return Invalid("not a Paddle program: it has no blocks");
  for (int i = 0; i < count; ++i) {
    const proto::BlockDesc& block = message.blocks(i);
    if (block.idx() != i)
      return Invalid("the block at position ", i, " says that it is block ", block.idx());
    for (const int link : {block.parent_idx(), block.forward_block_idx()}) {
      if (link < kNoneBlockIndex || link >= count) {
        return Invalid("block ", i, " is linked to block ", link, ", which does not exist");
      }
    }
    RETURN_IF_ERROR(CheckBlockAttrs(block, count));
  }
  return absl::OkStatus();
}

ProgramDesc::ProgramDesc(std::unique_ptr<Arena> arena)
    : arena_(std::move(arena)), message_(NewMessage(arena_.get())) {}

ProgramDesc::ProgramDesc() : ProgramDesc(NewArena()) {
  proto::BlockDesc* root = message_->add_blocks();
  root->set_idx(0);
  root->set_parent_idx(kNoneBlockIndex);
  WrapBlocks();
}

ProgramDesc::ProgramDesc(const proto::ProgramDesc& message) : ProgramDesc(NewArena()) {
  RequireStructure(message);
  *message_ = message;
  WrapBlocks();
}

ProgramDesc::ProgramDesc(const std::string& bytes) : ProgramDesc(NewArena()) {
  if (bytes.size() > INT_MAX || !message_->ParsePartialFromString(bytes) || IsPir())
    throw Error("the bytes are not a binary Paddle program");
  if (const auto missing = MissingFields(*message_, 1); !missing.empty())
    throw Error(missing[0].message);
  RequireStructure(*message_);
  WrapBlocks();
}

absl::StatusOr<ProgramDesc> ProgramDesc::Build(
    absl::FunctionRef<absl::Status(proto::ProgramDesc&)> fill) {
  ProgramDesc program(NewArena());
  RETURN_IF_ERROR(fill(*program.message_));
  RETURN_IF_ERROR(CheckStructure(*program.message_));
  program.WrapBlocks();
  return program;
}

ProgramDesc::ProgramDesc(const ProgramDesc& other) : ProgramDesc(NewArena()) {
  *message_ = *other.message_;
  WrapBlocks();
}

ProgramDesc::ProgramDesc(ProgramDesc&& other) noexcept { *this = std::move(other); }

ProgramDesc& ProgramDesc::operator=(const ProgramDesc& other) {
  if (this != &other) *this = ProgramDesc(other);
  return *this;
}

ProgramDesc& ProgramDesc::operator=(ProgramDesc&& other) noexcept {
  if (this == &other) return *this;
  arena_ = std::move(other.arena_);
  message_ = std::exchange(other.message_, nullptr);
  blocks_ = std::exchange(other.blocks_, {});
  for (BlockDesc* block : blocks_) block->program_ = this;
  return *this;
}

ProgramDesc::~ProgramDesc() = default;

BlockDesc* ProgramDesc::WrapBlock(proto::BlockDesc* message) {
  auto* block = new BlockDesc(this, message);
  arena_->Own(block);
  blocks_.push_back(block);
  return block;
}

void ProgramDesc::WrapBlocks() {
  for (proto::BlockDesc& block : *message_->mutable_blocks()) WrapBlock(&block);
}

const BlockDesc& ProgramDesc::Block(size_t index) const {
  if (index >= Size())
    throw Error(Cat("there is no block ", index, ": the program has ", Counted(Size(), "block")));
  return *blocks_[index];
}

BlockDesc* ProgramDesc::MutableBlock(size_t index) {
  if (index == static_cast<size_t>(kNoneBlockIndex)) return nullptr;
  return const_cast<BlockDesc*>(&Block(index));
}

BlockDesc* ProgramDesc::AppendBlock(const BlockDesc& parent) {
  proto::BlockDesc* block = message_->add_blocks();
  block->set_idx(static_cast<int32_t>(Size()));
  block->set_parent_idx(parent.ID());
  return WrapBlock(block);
}

void ProgramDesc::TruncateBlocks(size_t count) {
  while (Size() > std::max<size_t>(count, 1)) {
    blocks_.back()->RemoveOp(0, blocks_.back()->OpSize());
    blocks_.pop_back();
    message_->mutable_blocks()->UnsafeArenaReleaseLast();
  }
}

int64_t ProgramDesc::Version() const {
  return (message_->has_version() ? message_->version() : message_->old_version()).version();
}

void ProgramDesc::SetVersion(int64_t version) {
  message_->clear_old_version();
  message_->mutable_version()->set_version(version);
}

std::map<std::string, int32_t> ProgramDesc::OpVersionMap() const {
  std::map<std::string, int32_t> versions;
  for (const auto& pair : message_->op_version_map().pair())
    versions[pair.op_name()] = pair.op_version().version();
  return versions;
}

void ProgramDesc::SetOpVersionMap(const std::map<std::string, int32_t>& versions) {
  proto::OpVersionMap& map = *message_->mutable_op_version_map();
  map.Clear();
  for (const auto& [op_type, version] : versions) {
    auto& pair = *map.add_pair();
    pair.set_op_name(op_type);
    pair.mutable_op_version()->set_version(version);
  }
}

int32_t ProgramDesc::OpVersion(std::string_view op_type) const {
  int32_t version = 0;
  for (const auto& pair : message_->op_version_map().pair()) {
    if (pair.op_name() == op_type) version = pair.op_version().version();
  }
  return version;
}

std::string ProgramDesc::CachedHashString() const {
  const std::string bytes = message_->SerializePartialAsString();
  // NOLINTNEXTLINE(clang-analyzer-core.NonNullParamChecker): data() is never null.
  return std::to_string(XXH64(bytes.data(), bytes.size(), 1));
}

std::string ProgramDesc::ToString() const {
  std::string out;
  for (const BlockDesc* block : blocks_) out += block->ToString();
  return out;
}

bool operator==(const ProgramDesc& a, const ProgramDesc& b) {
  const auto changed_ops = [](const ProgramDesc& program) {
    std::map<std::string, int32_t> versions = program.OpVersionMap();
    std::erase_if(versions, [](const auto& entry) { return entry.second == 0; });
    return versions;
  };
  return a.IsPir() == b.IsPir() && a.Proto()->pir().version() == b.Proto()->pir().version() &&
         a.Version() == b.Version() && changed_ops(a) == changed_ops(b) &&
         std::equal(a.Blocks().begin(), a.Blocks().end(), b.Blocks().begin(), b.Blocks().end());
}

std::ostream& operator<<(std::ostream& out, const ProgramDesc& program) {
  return out << program.ToString();
}

}  // namespace pdesc
