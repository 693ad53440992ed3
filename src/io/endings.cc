#include "io/endings.h"

#include <array>

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>

#include "support/status.h"

namespace pdesc {
namespace {

struct Promise {
  std::string_view endings;  // Each followed by a space.
  std::string_view format;
  std::string_view way;
  std::optional<Hint> hint = {};
  std::optional<Content> content = {};  // If pdesc writes it under a name of the user's choice.
};

constexpr auto kPromises = std::to_array<Promise>({
    {".pdmodel .json .pbtxt ", "a program", "saving the model writes one", Hint::kSave,
     Content::kProgram},
    {".safetensors ", "a safetensors file", "exporting the weights writes that",
     Hint::kExportWeights, Content::kSafetensors},
    {".pdiparams ", "a weights file",
     "name the program to write, STEM.pdmodel, and the weights go beside it", Hint::kSave},
    {".dot .svg .png .html ", "a drawing", "drawing the model writes one", Hint::kDraw},
    {".yml .yaml .info ", "a side file", "name the program to write, and those go beside it",
     Hint::kSave},
    {".onnx ", "an ONNX model", "exporting the model as ONNX writes that", Hint::kSave,
     Content::kOnnx},
    {".nb ", "a Paddle-Lite model",
     "convert to a .pdmodel for the target paddle-lite, then run `paddle_lite_opt "
     "--model_file=PROGRAM --param_file=WEIGHTS --optimize_out=OUT`"},
    {".xml ", "an OpenVINO IR model",
     "convert to a .pdmodel for the target openvino, then run `ovc PROGRAM --output_model "
     "OUT.xml`"},
    {".tflite ", "a TensorFlow Lite model",
     "convert to MODEL.onnx, then run `onnx2tf -i MODEL.onnx`"},
    {".rknn ", "an RKNN model",
     "convert to MODEL.onnx, then call RKNN-Toolkit2's `load_onnx`, `build` and "
     "`export_rknn`"},
    {".engine .trt .plan ", "a TensorRT engine",
     "convert to MODEL.onnx, then run `trtexec --onnx=MODEL.onnx --saveEngine=OUT`"},
    {".mnn ", "an MNN model",
     "convert to MODEL.onnx, then run `MNNConvert -f ONNX --modelFile MODEL.onnx "
     "--MNNModel OUT.mnn`"},
    {".om ", "an Ascend model",
     "convert to MODEL.onnx, then run `atc --framework=5 --model=MODEL.onnx`"},
    {".mlmodel .mlpackage ", "a Core ML model", "`coremltools.convert` writes that"},
    {".pdparams .pdopt ", "a training checkpoint",
     "in Python, `paddle.save(dict(pdesc.load(MODEL).weights), OUT)` writes the weights as one"},
    {".npz .npy ", "a NumPy file",
     "in Python, `numpy.savez(OUT, **pdesc.load(MODEL).weights)` writes the weights as .npz"},
    {".pt .pth .ckpt ", "a PyTorch checkpoint",
     "export to .safetensors, then call `torch.save(safetensors.torch.load_file(FILE), OUT)`"},
    {".h5 .hdf5 .keras ", "an HDF5 or Keras file", "`h5py` and Keras's `model.save` write those"},
    {".pkl .pickle ", "a pickle", "in Python, `pickle.dump(pdesc.load(MODEL), file)` writes one"},
    {".tar .tgz .gz .bz2 .xz .zst ", "an archive",
     "save into a folder, then run `tar -caf OUT FOLDER`"},
    {".zip ", "an archive", "save into a folder, then run `zip -r OUT FOLDER`"},
    {".7z ", "an archive", "save into a folder, then run `7z a OUT FOLDER`"},
    {".rar ", "an archive", "save into a folder, then run `rar a OUT FOLDER`"},
});

const Promise* PromiseOf(const Path& path) {
  if (!path.has_extension()) return nullptr;
  const std::string entry = absl::AsciiStrToLower(ToText(path.extension())) + " ";
  for (const Promise& promise : kPromises) {
    if (absl::StrContains(ForAbseil(promise.endings), entry)) return &promise;
  }
  return nullptr;
}

}  // namespace

std::string EndingOf(const Path& path) {
  const std::string suffix = absl::AsciiStrToLower(ToText(path.extension()));
  return suffix.size() > 1 && absl::ascii_isalpha(static_cast<unsigned char>(suffix[1])) ? suffix
                                                                                         : "";
}

Path WithEnding(const Path& path, std::string_view ending) {
  const std::string name = ToText(path);
  return ToPath(Cat(name.substr(0, name.size() - EndingOf(path).size()), ending));
}

std::string_view UsualEnding(Format format) {
  return format == Format::kPir ? ".json" : format == Format::kText ? ".pbtxt" : ".pdmodel";
}

bool HasEndingOf(Content content, const Path& path) {
  const Promise* promise = PromiseOf(path);
  return promise && promise->content == content;
}

absl::Status CheckEnding(Content content, const Path& path) {
  const Promise* promise = PromiseOf(path);
  if (!promise || promise->content == content) return absl::OkStatus();
  return At(path, Hinted(Invalid("that is the name of ", promise->format, ", but this would write ",
                                 content == Content::kProgram ? "a Paddle program"
                                 : content == Content::kOnnx  ? "ONNX"
                                                              : "safetensors",
                                 "; ", promise->way),
                         promise->hint));
}

}  // namespace pdesc
