#pragma once

#include "io/memory_budget.h"
#include "pdesc/framework.pb.h"
#include "pdesc/io/weight.h"

// The two forms of a .nb file's parts: FlatBuffers, and the plain one from before Paddle-Lite 2.7.

namespace pdesc {

inline constexpr std::string_view kLiteCutShort = "the Paddle-Lite model is cut short";
// What a variable, an op, a slot or an attribute costs, without its text and its lists.
inline constexpr uint64_t kBytesOfAMessage = 320;

absl::Status ReadFlatProgram(const Blob& bytes, MemoryBudget& budget, proto::ProgramDesc& out);
absl::StatusOr<Weights> ReadFlatWeights(const Blob& bytes, int meta_version, MemoryBudget& budget);

absl::Status ReadPlainProgram(const Blob& bytes, MemoryBudget& budget, proto::ProgramDesc& out);
// A list of weights, or with `is_one` the file of a single one.
absl::StatusOr<Weights> ReadPlainWeights(const Blob& bytes, bool is_one, MemoryBudget& budget);

// For both. Each fails for a number that framework.proto does not have.

// Both forms give every attribute every field. This sets the type, and clears those of other types.
absl::Status KeepOnlyType(int32_t type, proto::OpDesc::Attr& attr);
absl::StatusOr<proto::VarType::Type> VarTypeNumbered(int32_t number);
absl::Status AddLiteWeight(const std::string& name, int32_t type, const Shape& shape, Blob data,
                           Weights& weights);

}  // namespace pdesc
