#pragma once

#include <map>

#include "onnx/model.h"

namespace pdesc::onnx {

struct Files {
  std::vector<Blob> model;
  std::vector<Blob> data = {};
};

// ONNX's wire format. The weights are not read until the pieces are. The larger ones go to
// `data_file`, unless that is empty.
Files Write(const Model& model, const std::map<std::string, std::string>& metadata,
            std::string_view data_file);

}  // namespace pdesc::onnx
