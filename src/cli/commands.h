#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include <absl/status/statusor.h>

namespace pdesc::cli {

// Everything that the command line can say. Each command reads its own part.
struct Arguments {
  std::string model;
  std::string params;
  bool no_params = false;

  std::string output;
  bool force = false;
  bool split_params = false;
  std::optional<int> opset;
  bool opset_is_floor = false;
  std::string characters;
  bool float16 = false;

  bool json = false;
  bool ops = false;
  bool vars = false;
  bool scopes = false;
  bool unfold = false;
  std::string second_file;
  std::string second_params;
  std::string target;
  std::string format;
  std::string custom_ops;

  std::vector<std::string> inputs;
  std::vector<std::string> outputs;
  std::vector<std::string> assignments;
  std::string op_type;
  std::string scope;
  std::string role;

  std::optional<int64_t> batch;
  std::string image;
  std::string scale;
  std::vector<std::string> mean;
  std::vector<std::string> deviation;
  bool uint8 = false;
  bool nhwc = false;
  bool swap_rb = false;
  bool from_config = false;

  std::string runtimes;
  std::vector<std::string> pythons;
  std::string input_file;
  std::string images;
  int64_t seed = 0;
  double tolerance = 1e-4;
  bool paddle_defaults = false;

  std::string prefix;

  std::string mirror;
  std::string digest;
  std::string proxy;
  double timeout = 30;
  int retries = 3;

  std::string shape_dict;
  std::map<std::string, std::string> their_flags;  // Those of paddle2onnx.h; empty unless given.
};

// The exit status of a job that was done; a failure exits with 2.
using Outcome = absl::StatusOr<int>;

Outcome RunInspect(const Arguments& arguments);
Outcome RunCheck(const Arguments& arguments);
Outcome RunConvert(const Arguments& arguments);
Outcome RunPaddle2Onnx(const Arguments& arguments);
Outcome RunDiff(const Arguments& arguments);
Outcome RunVerify(const Arguments& arguments);
Outcome RunGet(const Arguments& arguments);
Outcome RunDraw(const Arguments& arguments);
Outcome RunExtract(const Arguments& arguments);
Outcome RunRename(const Arguments& arguments);
Outcome RunReshape(const Arguments& arguments);
Outcome RunSetAttr(const Arguments& arguments);
Outcome RunStrip(const Arguments& arguments);
Outcome RunSimplify(const Arguments& arguments);
Outcome RunCompose(const Arguments& arguments);
Outcome RunFreeze(const Arguments& arguments);
Outcome RunPreprocess(const Arguments& arguments);
Outcome RunOps(const Arguments& arguments);
Outcome RunRecover(const Arguments& arguments);
Outcome RunWeightsList(const Arguments& arguments);
Outcome RunWeightsExport(const Arguments& arguments);
Outcome RunWeightsImport(const Arguments& arguments);

}  // namespace pdesc::cli
