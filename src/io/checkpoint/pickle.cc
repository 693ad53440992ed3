#include "io/checkpoint/pickle.h"

#include <array>

#include <absl/container/flat_hash_map.h>

#include "io/cursor.h"

namespace pdesc {
namespace {

using Value = PickleValue;

constexpr size_t kLongestPickledName = 1024;

// The values are Python's.
enum class Opcode : uint8_t {
  kMark = '(',
  kEmptyTuple = ')',
  kStop = '.',
  kBinBytes = 'B',
  kShortBinBytes = 'C',
  kBinFloat = 'G',
  kBinInt = 'J',
  kBinInt1 = 'K',
  kBinInt2 = 'M',
  kNone = 'N',
  kReduce = 'R',
  kBinString = 'T',
  kShortBinString = 'U',
  kBinUnicode = 'X',
  kEmptyList = ']',
  kAppend = 'a',
  kBuild = 'b',
  kGlobal = 'c',
  kAppends = 'e',
  kBinGet = 'h',
  kLongBinGet = 'j',
  kBinPut = 'q',
  kLongBinPut = 'r',
  kSetItem = 's',
  kTuple = 't',
  kSetItems = 'u',
  kEmptyDict = '}',
  kProto = 0x80,
  kTuple1 = 0x85,
  kTuple2 = 0x86,
  kTuple3 = 0x87,
  kNewTrue = 0x88,
  kNewFalse = 0x89,
  kLong1 = 0x8a,
  kShortBinUnicode = 0x8c,
  kBinBytes8 = 0x8e,
  kStackGlobal = 0x93,
  kMemoize = 0x94,
  kFrame = 0x95,
};

// Each is its byte and its name.
constexpr auto kRefusedOpcodes = std::to_array<std::string_view>({"0 POP",
                                                                  "1 POP_MARK",
                                                                  "2 DUP",
                                                                  "F FLOAT",
                                                                  "I INT",
                                                                  "L LONG",
                                                                  "P PERSID",
                                                                  "Q BINPERSID",
                                                                  "S STRING",
                                                                  "V UNICODE",
                                                                  "d DICT",
                                                                  "g GET",
                                                                  "i INST",
                                                                  "l LIST",
                                                                  "o OBJ",
                                                                  "p PUT",
                                                                  "\x81 NEWOBJ",
                                                                  "\x82 EXT1",
                                                                  "\x83 EXT2",
                                                                  "\x84 EXT4",
                                                                  "\x8b LONG4",
                                                                  "\x8d BINUNICODE8",
                                                                  "\x8f EMPTY_SET",
                                                                  "\x90 ADDITEMS",
                                                                  "\x91 FROZENSET",
                                                                  "\x92 NEWOBJ_EX",
                                                                  "\x96 BYTEARRAY8",
                                                                  "\x97 NEXT_BUFFER",
                                                                  "\x98 READONLY_BUFFER"});

constexpr auto kGlobals = std::to_array<std::pair<std::string_view, Value::Global>>({
    {"numpy.core.multiarray._reconstruct", Value::kReconstruct},
    {"numpy._core.multiarray._reconstruct", Value::kReconstruct},
    {"numpy.core.multiarray.scalar", Value::kScalar},
    {"numpy._core.multiarray.scalar", Value::kScalar},
    {"numpy.ndarray", Value::kNdarray},
    {"numpy.dtype", Value::kDtype},
    {"collections.OrderedDict", Value::kOrderedDict},
    {"builtins.tuple", Value::kMakeTuple},
    {"__builtin__.tuple", Value::kMakeTuple},
    {"builtins.eval", Value::kEval},
    {"__builtin__.eval", Value::kEval},
    {"_codecs.encode", Value::kEncode},
    {"__builtin__.bytes", Value::kMakeBytes},
});

template <typename... Pieces>
absl::Status NotOfACheckpoint(const Pieces&... what) {
  return Unsupported("the pickle ", what...,
                     ", which no checkpoint that pdesc reads does; nothing in it was run");
}

class Unpickler {
 public:
  Unpickler(const Blob& bytes, MemoryBudget& budget)
      : bytes_(bytes), in_(bytes, "the pickle is cut short"), budget_(budget) {}

  absl::StatusOr<Pickle> Run() && {
    while (!pickle_.root) {
      start_ = in_.offset();
      ASSIGN_OR_RETURN(const Opcode opcode, in_.Number<Opcode>());
      // No opcode makes more than one value.
      RETURN_IF_ERROR(budget_.Spend(sizeof(Value)));
      ++pickle_.opcodes;
      RETURN_IF_ERROR(Step(opcode));
    }
    if (in_.left() > 0) return Damaged(Counted(in_.left(), "stray byte"), " after the pickle");
    return std::move(pickle_);
  }

 private:
  absl::Status Step(Opcode opcode) {
    switch (opcode) {
      case Opcode::kProto: {
        ASSIGN_OR_RETURN(pickle_.protocol, in_.Number<uint8_t>());
        return absl::OkStatus();
      }
      case Opcode::kFrame:
        return in_.Skip(sizeof(uint64_t));
      case Opcode::kStop: {
        ASSIGN_OR_RETURN(pickle_.root, Top());
        return absl::OkStatus();
      }
      case Opcode::kMark:
        marks_.push_back(stack_.size());
        return absl::OkStatus();
      case Opcode::kNone:
        return Push({});
      case Opcode::kNewTrue:
        return Push({.kind = Value::kBool, .integer = 1});
      case Opcode::kNewFalse:
        return Push({.kind = Value::kBool});
      case Opcode::kBinInt:
        return PushInteger<int32_t>();
      case Opcode::kBinInt1:
        return PushInteger<uint8_t>();
      case Opcode::kBinInt2:
        return PushInteger<uint16_t>();
      case Opcode::kLong1:
        return PushLong();
      case Opcode::kBinFloat:
        return PushReal();
      case Opcode::kShortBinUnicode:
        return PushString<uint8_t>(Value::kText);
      case Opcode::kBinUnicode:
        return PushString<uint32_t>(Value::kText);
      case Opcode::kShortBinBytes:
      case Opcode::kShortBinString:
        return PushString<uint8_t>(Value::kBytes);
      case Opcode::kBinBytes:
      case Opcode::kBinString:
        return PushString<uint32_t>(Value::kBytes);
      case Opcode::kBinBytes8:
        return PushString<uint64_t>(Value::kBytes);
      case Opcode::kEmptyDict:
        return Push({.kind = Value::kDict});
      case Opcode::kEmptyList:
        return Push({.kind = Value::kList});
      case Opcode::kEmptyTuple:
        return PushTuple(0);
      case Opcode::kTuple1:
        return PushTuple(1);
      case Opcode::kTuple2:
        return PushTuple(2);
      case Opcode::kTuple3:
        return PushTuple(3);
      case Opcode::kTuple:
        return PushTuple(CountToMark());
      case Opcode::kAppend:
        return Extend(Value::kList, 1);
      case Opcode::kAppends:
        return Extend(Value::kList, CountToMark());
      case Opcode::kSetItem:
        return Extend(Value::kDict, 2);
      case Opcode::kSetItems:
        return Extend(Value::kDict, CountToMark());
      case Opcode::kGlobal:
        return PushGlobalFromLines();
      case Opcode::kStackGlobal: {
        ASSIGN_OR_RETURN(const auto names, Pop(2));
        return PushGlobal(names[0]->text, names[1]->text);
      }
      case Opcode::kReduce:
        return Reduce();
      case Opcode::kBuild:
        return Build();
      case Opcode::kMemoize:
        return Put<uint64_t>(memo_.size());
      case Opcode::kBinPut:
        return Put(in_.Number<uint8_t>());
      case Opcode::kLongBinPut:
        return Put(in_.Number<uint32_t>());
      case Opcode::kBinGet:
        return Get(in_.Number<uint8_t>());
      case Opcode::kLongBinGet:
        return Get(in_.Number<uint32_t>());
    }
    for (const std::string_view refused : kRefusedOpcodes) {
      if (refused[0] == static_cast<char>(opcode))
        return NotOfACheckpoint("uses the opcode", refused.substr(1), " at byte ", start_);
    }
    return Corrupt();
  }

  absl::Status Corrupt() const { return Damaged("the pickle is damaged at byte ", start_); }

  absl::Status Push(Value value) {
    stack_.push_back(&pickle_.values->emplace_back(std::move(value)));
    return absl::OkStatus();
  }

  size_t CountAboveMark() const { return stack_.size() - (marks_.empty() ? 0 : marks_.back()); }

  // Takes the mark away. Without one, it is more than can be popped.
  size_t CountToMark() {
    if (marks_.empty()) return SIZE_MAX;
    const size_t count = CountAboveMark();
    marks_.pop_back();
    return count;
  }

  absl::StatusOr<Value*> Top() const {
    if (CountAboveMark() == 0) return Corrupt();
    return stack_.back();
  }

  absl::StatusOr<std::vector<const Value*>> Pop(size_t count) {
    if (count > CountAboveMark()) return Corrupt();
    std::vector<const Value*> items(stack_.end() - static_cast<ptrdiff_t>(count), stack_.end());
    stack_.resize(stack_.size() - count);
    return items;
  }

  template <typename T>
  absl::Status PushInteger() {
    ASSIGN_OR_RETURN(const T number, in_.Number<T>());
    return Push({.kind = Value::kInteger, .integer = number});
  }

  // One that is past 64 bits, such as the state of a random generator, is kept roughly.
  absl::Status PushLong() {
    ASSIGN_OR_RETURN(const uint8_t size, in_.Number<uint8_t>());
    ASSIGN_OR_RETURN(const std::string_view bytes, in_.Bytes(size));
    uint64_t bits = size > 0 && static_cast<int8_t>(bytes.back()) < 0 ? UINT64_MAX : 0;
    double real = bits == 0 ? 0 : -1;
    for (size_t i = size; i-- > 0;) {
      bits = bits << 8 | static_cast<uint8_t>(bytes[i]);
      real = real * 256 + static_cast<uint8_t>(bytes[i]);
    }
    return Push({.kind = size > sizeof(bits) ? Value::kReal : Value::kInteger,
                 .integer = static_cast<int64_t>(bits),
                 .real = real});
  }

  absl::Status PushReal() {
    using Bytes = std::array<char, sizeof(double)>;
    ASSIGN_OR_RETURN(Bytes big_endian, in_.Number<Bytes>());
    std::ranges::reverse(big_endian);
    return Push({.kind = Value::kReal, .real = std::bit_cast<double>(big_endian)});
  }

  template <typename Size>
  absl::Status PushString(Value::Kind kind) {
    ASSIGN_OR_RETURN(const uint64_t size, in_.Number<Size>());
    Value value = {.kind = kind, .bytes = bytes_.Slice(in_.offset(), size)};
    if (size > kLongestPickledName) {
      RETURN_IF_ERROR(in_.Skip(size));
    } else {
      RETURN_IF_ERROR(budget_.Spend(size));
      ASSIGN_OR_RETURN(value.text, in_.Bytes(size));
    }
    return Push(std::move(value));
  }

  absl::Status PushTuple(size_t count) {
    ASSIGN_OR_RETURN(auto items, Pop(count));
    return Push({.kind = Value::kTuple, .items = std::move(items)});
  }

  absl::Status Extend(Value::Kind kind, size_t count) {
    ASSIGN_OR_RETURN(const auto items, Pop(count));
    ASSIGN_OR_RETURN(Value* const container, Top());
    if (container->kind != kind || (kind == Value::kDict && count % 2 != 0)) return Corrupt();
    container->items.insert(container->items.end(), items.begin(), items.end());
    return absl::OkStatus();
  }

  absl::Status PushGlobalFromLines() {
    std::array<std::string, 2> lines;
    for (std::string& line : lines) {
      while (!line.ends_with('\n')) {
        if (line.size() > kLongestPickledName) return Corrupt();
        ASSIGN_OR_RETURN(line.append(1, '\0').back(), in_.Number<char>());
      }
      line.pop_back();
    }
    return PushGlobal(lines[0], lines[1]);
  }

  absl::Status PushGlobal(std::string_view module, std::string_view name) {
    const std::string whole = Cat(module, ".", name);
    for (const auto& [known, global] : kGlobals) {
      if (known == whole) return Push({.kind = Value::kGlobal, .global = global});
    }
    return NotOfACheckpoint("names ", Quote(whole));
  }

  absl::Status Reduce() {
    ASSIGN_OR_RETURN(const auto pair, Pop(2));
    if (pair[0]->kind != Value::kGlobal || pair[1]->kind != Value::kTuple) return Corrupt();
    const std::vector<const Value*>& given = pair[1]->items;
    const auto are = [&](std::initializer_list<Value::Kind> kinds) {
      return std::ranges::equal(given, kinds, {}, &Value::kind);
    };
    const auto record_if = [&](bool is_usual) {
      if (is_usual) return Push({.kind = Value::kCall, .global = pair[0]->global, .items = given});
      const auto* callee =
          std::ranges::find(kGlobals, pair[0]->global, &decltype(kGlobals)::value_type::second);
      return NotOfACheckpoint("calls ", Quote(callee->first), " with other arguments");
    };
    switch (pair[0]->global) {
      case Value::kOrderedDict:
        return given.empty() ? Push({.kind = Value::kDict}) : record_if(false);
      case Value::kMakeBytes:
        return given.empty() ? Push({.kind = Value::kBytes}) : record_if(false);
      case Value::kMakeTuple:
        return record_if(are({Value::kTuple}));
      case Value::kEval:
        return record_if(are({Value::kText, Value::kDict}) && given[0]->Is("data") &&
                         given[1]->items.size() == 2 && given[1]->Find("data"));
      case Value::kEncode:
        return record_if(are({Value::kText, Value::kText}) && given[1]->Is("latin1"));
      case Value::kReconstruct:
        return record_if(given.size() == 3 && given[0]->kind == Value::kGlobal &&
                         given[0]->global == Value::kNdarray);
      case Value::kDtype:
        return record_if(given.size() == 3 && given[0]->IsString());
      case Value::kScalar:
        return record_if(given.size() == 2 && given[0]->IsCallOf(Value::kDtype));
      case Value::kNdarray:
        break;
    }
    return record_if(false);
  }

  absl::Status Build() {
    ASSIGN_OR_RETURN(const auto state, Pop(1));
    ASSIGN_OR_RETURN(Value* const object, Top());
    object->state = state[0];
    return absl::OkStatus();
  }

  template <typename T>
  absl::Status Put(const absl::StatusOr<T>& index) {
    RETURN_IF_ERROR(index.status());
    ASSIGN_OR_RETURN(memo_[*index], Top());
    return absl::OkStatus();
  }

  template <typename T>
  absl::Status Get(const absl::StatusOr<T>& index) {
    RETURN_IF_ERROR(index.status());
    const auto found = memo_.find(*index);
    if (found == memo_.end()) return Corrupt();
    stack_.push_back(found->second);
    return absl::OkStatus();
  }

  const Blob& bytes_;
  Cursor in_;
  MemoryBudget& budget_;
  uint64_t start_ = 0;  // Of the opcode.
  std::vector<Value*> stack_;
  std::vector<size_t> marks_;
  absl::flat_hash_map<uint64_t, Value*> memo_;
  Pickle pickle_;
};

}  // namespace

const PickleValue* PickleValue::Find(std::string_view key) const {
  for (size_t i = 0; kind == kDict && i < items.size(); i += 2) {
    if (items[i]->Is(key)) return items[i + 1];
  }
  return nullptr;
}

absl::StatusOr<Pickle> ParsePickle(const Blob& bytes, MemoryBudget& budget) {
  return Unpickler(bytes, budget).Run();
}

}  // namespace pdesc
