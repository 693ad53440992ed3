#pragma once

#include <array>
#include <string_view>

namespace pdesc::cli {

// A flag of paddle2onnx with a fixed set of values.
struct TheirFlag {
  std::string_view name;
  std::string_view honoured;  // The values that pdesc can, in lower case and with spaces between.
  std::string_view instead = {};
};

inline constexpr auto kTheirFlags = std::to_array<TheirFlag>({
    {"--enable_auto_update_opset", "true false"},
    {"--export_fp16_model", "true false"},
    {"--enable_onnx_checker", "true false"},
    {"--enable_verbose", "true false"},
    {"--enable_dev_version", "true false"},
    {"--optimize_tool", "polygraphy onnxoptimizer none"},
    {"--deploy_backend", "onnxruntime others", "; it writes one file for every runtime"},
    {"--enable_dist_prim_all", "false"},
    {"--enable_paddle_fallback", "false"},
    {"--external_filename", "none", "; past 2 GiB the weights go to SAVE_FILE.data"},
    {"--custom_ops", "{}"},
    {"--save_calibration_file", "calibration.cache"},
});

}  // namespace pdesc::cli
