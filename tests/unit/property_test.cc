// Random sequences of edits. RC_PARAMS holds the seed.

#include <rapidcheck.h>

#include "pdesc/io/program_io.h"
#include "unit/testing.h"

namespace pdesc {
namespace {

constexpr size_t kNames = 6;  // Few, so that they collide.

// Turns each number into one edit.
class Editor {
 public:
  const ProgramDesc& program() const { return program_; }

  void Apply(uint64_t choices) {
    choices_ = choices * 0x9e3779b97f4a7c15U >> 4;
    BlockDesc& block = *program_.MutableBlock(Pick(program_.Size()));
    try {
      const size_t what = Pick(8);
      if (what < 2) {
        EditBlock(block);
      } else if (what < 4 || block.Vars().empty()) {
        block.Var(Name())->SetPersistable(Pick(2) == 0);
      } else if (what < 7 || block.Ops().empty()) {
        EditVar(block.Vars()[Pick(block.Vars().size())]);
      } else {
        EditOp(*block.Op(Pick(block.OpSize())), block);
      }
    } catch (const Error&) {  // A refused edit must leave a sound program too.
    }
  }

 private:
  size_t Pick(size_t count) { return std::exchange(choices_, choices_ / count) % count; }
  std::string Name() {
    const size_t length = Pick(kNames);
    return std::string(length * 7, 'n');  // NOLINT(modernize-return-braced-init-list)
  }

  void EditBlock(BlockDesc& block) {
    switch (Pick(9)) {
      case 0:
        program_.AppendBlock(block);
        break;
      case 1:
        block.RemoveVar(Name());
        break;
      case 2:
        block.RenameVar(Name(), Name());
        break;
      case 3:
        block.RemoveOp(Pick(3), Pick(3));
        break;
      case 4:
        block.MoveFrom(program_.MutableBlock(Pick(program_.Size())));
        break;
      case 5:
        block.SetForwardBlockID(static_cast<int>(Pick(program_.Size())));
        break;
      case 6:
        program_.AddFeedTarget(Name());
        break;
      case 7:
        block.PrependAllocatedOp(std::make_unique<OpDesc>("adopted"));
        break;
      default:
        block.InsertOp(Pick(block.OpSize() + 1), OpDesc("op", {{"X", {Name()}}}));
    }
  }

  void EditVar(VarDesc& var) {
    switch (Pick(9)) {
      case 0:
        var.SetName(Name());
        break;
      case 1:
        var = VarDesc(Name());
        break;
      case 2:
        retained_.push_back(var.Proto());
        break;
      case 3:
        if (!retained_.empty()) retained_[Pick(retained_.size())]->set_name(Name());
        break;
      case 4:
        var.SetShape({-1, static_cast<int64_t>(Pick(9))});
        break;
      case 5:
        var.SetDataType(VarType::FP16);
        break;
      case 6:
        var.SetType(Pick(2) == 0 ? VarType::READER : VarType::LOD_TENSOR_ARRAY);
        break;
      case 7:
        var.SetShapes({{1}, {2, 3}});
        break;
      default:
        var.SetAttr(Name(), static_cast<int>(Pick(9)));
    }
  }

  void EditOp(OpDesc& op, const BlockDesc& block) {
    switch (Pick(6)) {
      case 0:
        op.SetOutput(Name(), {Name(), Name()});
        break;
      case 1:
        op.SetAttr(Name(), static_cast<float>(Pick(1000)) / 7);
        break;
      case 2:
        op.SetAttr(Name(), std::vector<Scalar>(Pick(3), Scalar(0.1)));
        break;
      case 3:
        op.SetBlockAttr(Name(), &block);
        break;
      case 4:
        op.RemoveAttr(Name());
        break;
      default:
        op.Rename(Name(), Name());
    }
  }

  ProgramDesc program_;
  std::vector<proto::VarDesc*> retained_;
  uint64_t choices_ = 0;
};

std::vector<uint64_t> Edits() {
  return *rc::gen::scale(3, rc::gen::container<std::vector<uint64_t>>(
                                rc::gen::resize(100, rc::gen::arbitrary<uint64_t>())));
}

bool IndexAgreesWithScanning(const BlockDesc& block) {
  for (size_t length = 0; length < kNames; ++length) {
    const std::string name(length * 7, 'n');
    const proto::VarDesc* last = nullptr;
    for (const proto::VarDesc& var : block.Proto()->vars()) {
      if (var.name() == name) last = &var;
    }
    const VarDesc* found = block.FindVar(name);
    if ((found ? found->Proto() : nullptr) != last) return false;
  }
  return true;
}

TEST(Property, TheNameIndexIsAlwaysRight) {
  EXPECT_TRUE(rc::check([] {
    Editor editor;
    for (const uint64_t edit : Edits()) {
      editor.Apply(edit);
      for (const BlockDesc& block : editor.program().Blocks())
        RC_ASSERT(IndexAgreesWithScanning(block));
    }
  }));
}

TEST(Property, AnEditedProgramSavesAndLoadsEqual) {
  EXPECT_TRUE(rc::check([] {
    Editor editor;
    for (const uint64_t edit : Edits()) editor.Apply(edit);
    const ProgramDesc& program = editor.program();
    RC_ASSERT(SerializeProgram(program).ok() == program.Proto()->IsInitialized());
    for (const Format format : {Format::kBinary, Format::kText}) {
      const ProgramDesc loaded =
          ParseProgram(SerializeProgram(program, format, {.allow_incomplete = true}).value())
              .value();
      RC_ASSERT(loaded == program);
      RC_ASSERT(loaded.CachedHashString() == program.CachedHashString());
    }
  }));
}

}  // namespace
}  // namespace pdesc
