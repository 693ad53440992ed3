#pragma once

#include <deque>
#include <string>
#include <vector>

#include "io/memory_budget.h"
#include "pdesc/io/blob.h"

// Python's pickles, as far as paddle.save writes them. A call is recorded and never made.

namespace pdesc {

struct PickleValue {
  enum Kind { kNone, kBool, kInteger, kReal, kText, kBytes, kTuple, kList, kDict, kGlobal, kCall };
  // All that a checkpoint names.
  enum Global {
    kReconstruct,
    kScalar,
    kNdarray,
    kDtype,
    kOrderedDict,
    kMakeTuple,
    kEval,
    kEncode,
    kMakeBytes
  };

  bool IsString() const { return kind == kText || kind == kBytes; }
  bool IsCallOf(Global callee) const { return kind == kCall && global == callee; }
  // Of a string that is too short to be a tensor's data.
  bool Is(std::string_view wanted) const { return IsString() && text == wanted; }
  // Null unless this is a dict with that key.
  const PickleValue* Find(std::string_view key) const;

  Kind kind = kNone;
  Global global = kReconstruct;  // Also what a call calls.
  int64_t integer = 0;
  double real = 0;
  Blob bytes = {};        // Where a string is in the file.
  std::string text = {};  // The string itself, unless it is longer than any name.
  // Of a dict, each key and then its value. Of a call, its arguments. They may be shared, and may
  // hold this value itself.
  std::vector<const PickleValue*> items = {};
  const PickleValue* state = nullptr;  // What BUILD gave the result of a call.
};

struct Pickle {
  int protocol = 0;
  uint64_t opcodes = 0;
  const PickleValue* root = nullptr;
  std::unique_ptr<std::deque<PickleValue>> values = std::make_unique<std::deque<PickleValue>>();
};

// Refuses any other opcode or global by name.
absl::StatusOr<Pickle> ParsePickle(const Blob& bytes, MemoryBudget& budget);

}  // namespace pdesc
