#pragma once

#include <vector>

#include "pdesc/desc/block_desc.h"

namespace pdesc {

// Moving many ops at once, which the public calls would do one at a time.
class BlockAccess {
 public:
  // `order` are ops of the block, each once. The others are removed.
  static void Arrange(BlockDesc& block, const std::vector<OpDesc*>& order) { block.Arrange(order); }

  static void AddArgument(BlockDesc& block, const std::string& name) {
    const_cast<proto::BlockDesc*>(block.Proto())->add_pir_arguments()->set_name(name);
  }

  static void MoveToFront(BlockDesc& block, size_t last_ops) {
    std::vector<OpDesc*> order = block.AllOps();
    std::rotate(order.begin(), order.end() - static_cast<ptrdiff_t>(last_ops), order.end());
    block.Arrange(order);
  }
};

}  // namespace pdesc
