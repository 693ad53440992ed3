#pragma once

#include <cstdint>
#include <iosfwd>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include <absl/functional/function_ref.h>
#include <absl/status/statusor.h>

#include "pdesc/desc/block_desc.h"
#include "pdesc/framework.pb.h"

namespace pdesc {

// A whole program: blocks, of which block 0 runs first.
//
// Every fact lives in one message tree, so Proto() is always current and there is nothing to
// flush. Copies are deep. Blocks, ops and variables keep their addresses until the program is
// destroyed or assigned to, and follow it through a move; what was moved from can only be
// assigned to or destroyed. Const methods may be called from many threads at once.
class ProgramDesc {
 public:
  // One empty block, and no version.
  ProgramDesc();
  // Throws if `message` fails CheckStructure.
  explicit ProgramDesc(const proto::ProgramDesc& message);
  // From the content of a binary file. Throws where Paddle's does. It sets no limits, so use
  // ParseProgram for a file from elsewhere.
  explicit ProgramDesc(const std::string& bytes);
  // Lets `fill` write the message in place, with no copy, then applies CheckStructure.
  static absl::StatusOr<ProgramDesc> Build(
      absl::FunctionRef<absl::Status(proto::ProgramDesc&)> fill);

  ProgramDesc(const ProgramDesc& other);
  ProgramDesc(ProgramDesc&& other) noexcept;
  ProgramDesc& operator=(const ProgramDesc& other);
  ProgramDesc& operator=(ProgramDesc&& other) noexcept;
  ~ProgramDesc();
  void CopyFrom(const proto::ProgramDesc& message) { *this = ProgramDesc(message); }

  const proto::ProgramDesc* Proto() const { return message_; }
  void Flush() const {}

  // Whether the program was read from Paddle 3's JSON. Its ops then keep their PIR names, such as
  // "pd_op.conv2d", slots are numbered from "0", and regions are sub-blocks. The methods for
  // versions, holders and adding targets are for the other kind.
  bool IsPir() const { return message_->has_pir(); }

  // An index out of range throws, except that MutableBlock(kNoneBlockIndex) is null.
  size_t Size() const { return blocks_.size(); }
  const BlockDesc& Block(size_t index) const;
  BlockDesc* MutableBlock(size_t index);
  PointerRange<const BlockDesc> Blocks() const { return PointerRange<const BlockDesc>(blocks_); }
  PointerRange<BlockDesc> Blocks() { return PointerRange<BlockDesc>(blocks_); }
  BlockDesc* AppendBlock(const BlockDesc& parent);
  // Keeps the first `count` blocks, and block 0 in any case. Ops that name the rest are left alone.
  void TruncateBlocks(size_t count);

  // The Paddle that wrote the program: 2004001 is 2.4.1, and 0 a development build or none.
  bool HasVersion() const { return message_->has_version() || message_->has_old_version(); }
  int64_t Version() const;
  void SetVersion(int64_t version);

  // How many times each op had changed in that Paddle. An op that is not listed is at 0.
  bool HasOpVersionMap() const { return message_->has_op_version_map(); }
  std::map<std::string, int32_t> OpVersionMap() const;
  void SetOpVersionMap(const std::map<std::string, int32_t>& versions);
  int32_t OpVersion(std::string_view op_type) const;

  // The inputs and the outputs in `col` order, which is not the order of the ops. Gaps close up.
  std::vector<std::string> GetFeedTargetNames() const;
  std::vector<std::string> GetFetchTargetNames() const;
  // Makes a variable of block 0 the next input or output: adds the op, and the holder variable
  // if there is none. Add outputs after the ops that write them.
  void AddFeedTarget(const std::string& name);
  void AddFetchTarget(const std::string& name);
  // Points every feed or fetch op at a holder of this name. Columns stay as they are.
  void SetFeedHolderName(const std::string& name);
  void SetFetchHolderName(const std::string& name);

  // XXH64, with seed 1, of the serialized program, in decimal. It is computed on each call.
  std::string CachedHashString() const;

  // Every variable and op, one to a line.
  std::string ToString() const;

  // By meaning, as for the parts. The 1.6 to 1.8 compatibility table does not count.
  friend bool operator==(const ProgramDesc& a, const ProgramDesc& b);
  friend std::ostream& operator<<(std::ostream& out, const ProgramDesc& program);

 private:
  friend class BlockDesc;

  explicit ProgramDesc(std::unique_ptr<google::protobuf::Arena> arena);
  BlockDesc* WrapBlock(proto::BlockDesc* message);
  void WrapBlocks();

  std::unique_ptr<google::protobuf::Arena> arena_;
  proto::ProgramDesc* message_ = nullptr;
  std::vector<BlockDesc*> blocks_;  // The arena deletes them.
};

// What a message needs to be a program at all: at least one block, each block's `idx` equal to
// its position, and every reference to a block in range.
absl::Status CheckStructure(const proto::ProgramDesc& message);

}  // namespace pdesc
