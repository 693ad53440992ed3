// The grammar of the command line. CLI11 is slow to compile, so only this file sees it.

#include <cstdio>
#include <cstring>
#include <map>

#include <CLI/CLI.hpp>

#include "cli/commands.h"
#include "cli/hints.h"
#include "cli/paddle2onnx.h"
#include "cli/terminal.h"
#include "pdesc/analysis/target.h"
#include "pdesc/export/onnx.h"
#include "support/status.h"
#include "sys/process.h"

namespace pdesc::cli {
namespace {

constexpr int kCouldNotBeDone = 2;
constexpr const char* kEmptyValue = "the value is empty";

std::vector<std::string> Roles() { return {"forward", "backward"}; }

// The options of `command`, or else its subcommands.
std::vector<std::string> WordsOf(const CLI::App& command, bool options) {
  std::vector<std::string> words;
  if (!options) {
    for (const CLI::App* sub : command.get_subcommands({})) words.push_back(sub->get_name());
    return words;
  }
  for (const CLI::Option* option : command.get_options()) {
    for (const std::string& name : option->get_lnames()) words.push_back("--" + name);
  }
  return words;
}

// An empty value is most often a shell variable that was never set.
void RefuseEmptyValues(CLI::App& command) {
  for (CLI::Option* option : command.get_options()) {
    if (option->get_expected_min() > 0)
      option->check([](const std::string& value) { return value.empty() ? kEmptyValue : ""; });
  }
  for (CLI::App* sub : command.get_subcommands({})) RefuseEmptyValues(*sub);
}

// CLI11 would take the word after "--target=" for the value.
absl::Status CheckNoBareEquals(const std::vector<std::string>& words) {
  for (const std::string_view word : words) {
    if (word == "--") break;
    if (word.starts_with("--") && word.find('=') == word.size() - 1)
      return Invalid(Printable(word.substr(0, word.size() - 1)), ": ", kEmptyValue);
  }
  return absl::OkStatus();
}

// Last first, as CLI11 takes them. It has no short options of two letters, which paddle2onnx does.
std::vector<std::string> WordsToParse(const std::vector<std::string>& given) {
  std::vector<std::string> words(given.rbegin(), given.rend());
  if (words.empty() || words.back() != "paddle2onnx") return words;
  for (const auto& [brief, full] : {std::pair("-mf", "--model_filename"),
                                    {"-pf", "--params_filename"},
                                    {"-ov", "--opset_version"},
                                    {"-d", "--deploy_backend"}}) {
    for (std::string& word : words) {
      if (word.substr(0, word.find('=')) == brief) word.replace(0, std::strlen(brief), full);
    }
  }
  return words;
}

class CommandLine {
 public:
  explicit CommandLine(const std::string& first_word) {
    app_.allow_windows_style_options(false);  // A path may start with "/".
    app_.set_version_flag("--version", "pdesc " PDESC_VERSION);
    app_.footer(
        "MODEL is a program file, a folder or an archive that holds one, or a prefix such as "
        "out/inference.\n"
        "inspect, diff and weights also read checkpoints and Paddle-Lite's .nb files.\n"
        "Exit status: 0 done, 1 check found an error or diff or verify a difference, 2 it could "
        "not be done.");
    // Declaring every command takes longer than opening a small model.
    for (const auto add : {&CommandLine::AddGetCommand, &CommandLine::AddLookingCommands,
                           &CommandLine::AddVerifyCommand, &CommandLine::AddWritingCommands,
                           &CommandLine::AddPaddle2OnnxCommand, &CommandLine::AddEditingCommands,
                           &CommandLine::AddSurgeryCommands, &CommandLine::AddWeightsCommands}) {
      if (first_word == "--version" || std::ranges::count(WordsOf(app_, false), first_word) > 0)
        break;
      (this->*add)();
    }
    RefuseEmptyValues(app_);
  }

  Outcome Run(const std::vector<std::string>& words) {
    if (words.size() > 1 && words[0] == "--complete")
      return Complete({words.begin() + 1, words.end()});
    RETURN_IF_ERROR(CheckNoBareEquals(words));
    try {
      app_.parse(WordsToParse(words));
    } catch (const CLI::Success& done) {
      return app_.exit(done);
    } catch (const CLI::ParseError& error) {
      return Invalid(Explain(error));
    }
    const auto action = actions_.find(&Innermost());
    if (action != actions_.end()) return action->second(arguments_);
    Say(Innermost().help());
    return kCouldNotBeDone;
  }

 private:
  using Action = Outcome (*)(const Arguments&);

  CLI::App& Add(CLI::App& parent, const char* name, Action action, const char* job,
                const char* example) {
    CLI::App& command = *parent.add_subcommand(name, job);
    command.footer(Cat("Example:\n  pdesc ", example));
    if (action) {
      actions_[&command] = action;
      command
          .add_option("MODEL", arguments_.model, "A program file, a folder, an archive or a prefix")
          ->required();
    }
    parent.require_subcommand(0, 1);
    return command;
  }

  CLI::App& Reading(CLI::App& command) {
    auto* params = command.add_option("--params", arguments_.params,
                                      "The weights: a file, or a folder of one file per variable");
    command.add_flag("--no-params", arguments_.no_params, "Ignore the weights")->excludes(params);
    return command;
  }

  CLI::App& Printing(CLI::App& command) {
    Reading(command).add_flag("--json", arguments_.json, "Print one JSON object");
    return command;
  }

  CLI::App& Writing(CLI::App& command, const char* what) {
    Reading(command).add_option("-o,--output", arguments_.output, what)->required();
    command.add_flag("-f,--force", arguments_.force, "Replace existing files");
    return command;
  }

  CLI::App& Saving(CLI::App& command) {
    Writing(command,
            "The program to write (.json is PIR, .pbtxt text, .pdmodel binary, .onnx), or FOLDER/");
    command.add_flag("--split-params", arguments_.split_params, "Write one file per weight");
    AddOpset(command);
    command.add_option("--characters", arguments_.characters,
                       "For ONNX: a recogniser's characters, one to a line, for its metadata");
    command.add_flag("--float16", arguments_.float16,
                     "Store the weights in half precision; ONNX also computes in it");
    return command;
  }

  CLI::Option* AddOpset(CLI::App& command) {
    return command.add_option("--opset", arguments_.opset,
                              Cat("For ONNX: the opset, ", OnnxOptions().opset, " unless given"));
  }

  CLI::App& WithCustomOps(CLI::App& command) {
    command.add_option("--custom-ops", arguments_.custom_ops,
                       "A JSON file that declares custom ops, or their C++ source");
    return command;
  }

  CLI::App& Cutting(CLI::App& command) {
    command.add_option("--inputs", arguments_.inputs, "Variables to start from: A,B")
        ->allow_extra_args(false);
    command.add_option("--outputs", arguments_.outputs, "Variables to end at: C,D")
        ->allow_extra_args(false);
    return command;
  }

  CLI::App& Assigning(CLI::App& command, const char* form, const char* meaning) {
    command.add_option(form, arguments_.assignments, meaning)->required();
    return command;
  }

  void Targeting(CLI::App& command) {
    std::string names;
    for (const std::string& name : Target::Names()) names += name + ", ";
    command.add_option("--target", arguments_.target, "The runtime: " + names + "or a target file");
  }

  void AddGetCommand() {
    CLI::App& get = Add(app_, "get", nullptr, "Fetch a published model, and print where it is",
                        "get PP-OCRv5_mobile_det -o det");
    actions_[&get] = RunGet;
    get.add_option("NAME_OR_URL", arguments_.model, "An official name, as in PaddleX, or a URL")
        ->required();
    get.add_option("-o,--output", arguments_.output,
                   "A folder to copy its files into, from the cache");
    get.add_flag("-f,--force", arguments_.force, "Replace existing files");
    get.add_option("--mirror", arguments_.mirror,
                   "Only this one: huggingface, aistudio, modelscope, bos, or a URL");
    get.add_option("--digest", arguments_.digest,
                   "The archive's or the file's MD5, SHA-1, SHA-256 or SHA-512");
    get.add_option("--proxy", arguments_.proxy, "A URL, in the place of HTTPS_PROXY and the like");
    get.add_option("--timeout", arguments_.timeout, "Seconds to wait for a silent server")
        ->capture_default_str();
    get.add_option("--retries", arguments_.retries, "Further tries that bring nothing new")
        ->capture_default_str();
  }

  void AddLookingCommands() {
    CLI::App& inspect = Printing(Add(app_, "inspect", RunInspect,
                                     "Say what a model is: inputs, outputs, ops and weights",
                                     "inspect ch_PP-OCRv4_det_infer --ops"));
    WithCustomOps(inspect).add_flag("--ops", arguments_.ops, "List every op");
    inspect.add_flag("--vars", arguments_.vars, "List every variable");
    inspect.add_flag("--scopes", arguments_.scopes, "List the scopes that draw --scope takes");
    CLI::App& check = Printing(Add(app_, "check", RunCheck, "Find what is wrong with a model",
                                   "check inference.pdmodel --target openvino"));
    Targeting(WithCustomOps(check));
    check.add_option("--format", arguments_.format, "The format that the target would be given")
        ->check(CLI::IsMember({"binary", "pir"}))
        ->needs("--target");
    AddOpset(check)->needs("--target");
    CLI::App& diff = Printing(
        Add(app_, "diff", RunDiff, "Compare two models", "diff old/inference new/inference"));
    diff.add_option("OTHER", arguments_.second_file, "The model to compare it with")->required();
    diff.add_option("--other-params", arguments_.second_params, "The weights of OTHER");
    diff.add_option("--prefix", arguments_.prefix, "Of a checkpoint, only the keys that start so");
    CLI::App& draw = Cutting(
        Writing(Add(app_, "draw", RunDraw, "Draw the graph, as a page to explore or as a picture",
                    "draw inference.json -o model.html"),
                "The .html, .svg, .png or .dot file to write"));
    Targeting(WithCustomOps(draw));
    auto* against = draw.add_option("--against", arguments_.second_file,
                                    "For a page: a model whose differences it shows");
    draw.add_option("--other-params", arguments_.second_params, "The weights of that")
        ->needs(against);
    draw.add_flag("--unfold", arguments_.unfold,
                  "For a picture: every op, however long that takes");
    draw.add_option("--scope", arguments_.scope, "Only the ops in this name scope");
    draw.add_option("--role", arguments_.role, "Only the ops with this role")
        ->check(CLI::IsMember(Roles()));
    CLI::App& ops =
        Add(app_, "ops", nullptr, "List the ops that pdesc knows, in both spellings", "ops --json");
    ops.add_flag("--json", arguments_.json, "Print one JSON object");
    actions_[&ops] = RunOps;
  }

  void AddVerifyCommand() {
    CLI::App& verify =
        Add(app_, "verify", RunVerify, "Run two models in real runtimes, and compare their outputs",
            "verify inference.json out/inference.pdmodel --runtimes paddle,openvino x=1,3,48,320");
    verify.add_option("OTHER", arguments_.second_file, "The model to compare with it")->required();
    verify.add_option("SHAPES", arguments_.assignments, "NAME=1,3,48,320, for a seeded input");
    verify.add_option("--runtimes", arguments_.runtimes,
                      "One for both, or one for each: paddle, openvino, onnxruntime, paddle-lite");
    verify
        .add_option("--python", arguments_.pythons, "One that has the runtimes; or once for each")
        ->allow_extra_args(false);
    verify.add_option(
        "--inputs", arguments_.input_file,
        "An .npz file of inputs by name, or a [TensorDebug] print-out of them in order");
    verify.add_option("--images", arguments_.images,
                      "A folder of pictures, which get the model's own preprocessing");
    verify.add_option("--seed", arguments_.seed, "For the inputs that are not given");
    verify.add_option("--tolerance", arguments_.tolerance, "The relative error that still agrees")
        ->capture_default_str();
    verify.add_flag("--paddle-defaults", arguments_.paddle_defaults,
                    "Run OTHER with Paddle's default passes and oneDNN");
    verify.add_flag("--json", arguments_.json, "Print one JSON object");
  }

  void AddWritingCommands() {
    Targeting(Saving(Add(app_, "convert", RunConvert,
                         "Write a model in another format or layout, or for another runtime",
                         "convert inference.json -o inference.pdmodel --target openvino")));
    Add(app_, "recover", RunRecover, "Undo a save that was killed half way",
        "recover out/model.pdmodel");
  }

  void AddPaddle2OnnxCommand() {
    CLI::App& command =
        Add(app_, "paddle2onnx", nullptr, "Export to ONNX, with the arguments of paddle2onnx",
            "paddle2onnx --model_dir det --model_filename inference.json --params_filename "
            "inference.pdiparams --save_file det.onnx --opset_version 11");
    actions_[&command] = RunPaddle2Onnx;
    command.set_version_flag("-v,--version", "pdesc " PDESC_VERSION);
    command.add_option("-m,--model_dir", arguments_.model, "The model's folder")->required();
    command.add_option("--model_filename", arguments_.second_file, "Its program, also as -mf");
    command.add_option("--params_filename", arguments_.params, "Its weights, also as -pf");
    command.add_option("-s,--save_file", arguments_.output, "The file to write or replace")
        ->required();
    command.add_option("--opset_version", arguments_.opset,
                       "The lowest opset to write, also as -ov");
    command.add_option("--input_shape_dict", arguments_.shape_dict, "{'x': [1, 3, 224, 224]}");
    for (const TheirFlag& flag : kTheirFlags) {
      const std::string name(flag.name);
      command.add_option(name, arguments_.their_flags[name], Cat("Takes: ", flag.honoured));
    }
  }

  void AddEditingCommands() {
    Cutting(Saving(Add(app_, "extract", RunExtract, "Cut out the part between some variables",
                       "extract model.pdmodel --before multiclass_nms3 -o cut/model.pdmodel")))
        .add_option("--before", arguments_.op_type, "End at the inputs of this type of op");
    Assigning(Saving(Add(app_, "rename", RunRename, "Rename variables",
                         "rename model.pdmodel x=image -o out/model.pdmodel")),
              "NAMES", "OLD=NEW, all at once");
    CLI::App& reshape = WithCustomOps(
        Saving(Add(app_, "reshape", RunReshape, "Set input shapes and work out all others",
                   "reshape model.pdmodel x=1,3,48,320 -o out/model.pdmodel")));
    reshape.add_option("SHAPES", arguments_.assignments, "NAME=1,3,48,320, with -1 for any size");
    reshape.add_option("--batch", arguments_.batch,
                       "The batch size, or -1 for any, also where the export wrote it into ops");
    Assigning(
        Saving(Add(
            app_, "set-attr", RunSetAttr, "Change attributes",
            "set-attr model.pdmodel --op multiclass_nms3 nms_threshold=0.6 -o out/model.pdmodel")),
        "VALUES", "NAME=VALUE")
        .add_option("--op", arguments_.op_type, "The type of op to change")
        ->required();
    Saving(Add(app_, "strip", RunStrip, "Drop call stacks and whatever no output depends on",
               "strip model.pdmodel -o out/model.pdmodel"));
  }

  void AddSurgeryCommands() {
    Targeting(Saving(Add(app_, "simplify", RunSimplify,
                         "Fold constants, fuse, and drop what does nothing",
                         "simplify inference.json -o out/inference.json")));
    Targeting(Assigning(
        Saving(Add(app_, "freeze", RunFreeze, "Make inputs constants, and fold what follows",
                   "freeze model.pdmodel scale_factor=1,1 -o out/model.pdmodel")),
        "VALUES", "NAME=1,1 or NAME=FILE.npy"));
    CLI::App& compose = Saving(Add(app_, "compose", RunCompose, "Feed one model to another",
                                   "compose backbone/ head/ --connect features=x -o whole/"));
    Targeting(compose);
    compose.add_option("OTHER", arguments_.second_file, "The model that comes after it")
        ->required();
    compose.add_option("--other-params", arguments_.second_params, "The weights of OTHER");
    compose.add_option("--connect", arguments_.assignments,
                       "OUTPUT=INPUT; by default, those with the same name");
    CLI::App& preprocess =
        Saving(Add(app_, "preprocess", RunPreprocess,
                   "Put normalisation, layout and type conversion inside the model",
                   "preprocess det/ --uint8 --nhwc --scale 1/255 --mean 0.5 --std 0.5 -o out/"));
    Targeting(preprocess);
    preprocess.add_flag("--from-config", arguments_.from_config,
                        "Take the steps from inference.yml or infer_cfg.yml");
    preprocess.add_option("--input", arguments_.image, "The input, if there are several images");
    preprocess.add_flag("--uint8", arguments_.uint8, "Take bytes");
    preprocess.add_flag("--nhwc", arguments_.nhwc, "Take the channels last");
    preprocess.add_flag("--swap-rb", arguments_.swap_rb,
                        "Take BGR for a model of RGB, or the reverse");
    preprocess.add_option("--scale", arguments_.scale, "Multiply by this first, such as 1/255");
    preprocess.add_option("--mean", arguments_.mean,
                          "Then subtract one value, or one for each of the model's channels");
    preprocess.add_option("--std", arguments_.deviation, "Then divide, likewise");
  }

  void AddWeightsCommands() {
    CLI::App& weights = Add(app_, "weights", nullptr, "List, export or import weights by name",
                            "weights list inference.pdmodel");
    Printing(Add(weights, "list", RunWeightsList, "List names, types and shapes",
                 "weights list inference.pdmodel"));
    Writing(Add(weights, "export", RunWeightsExport, "Write the weights as safetensors",
                "weights export inference.pdmodel -o weights.safetensors"),
            "The .safetensors file to write");
    CLI::App& import =
        Saving(Add(weights, "import", RunWeightsImport, "Replace weights by name",
                   "weights import inference.pdmodel best.pdparams -o tuned/inference.pdmodel"));
    import
        .add_option("FILE", arguments_.second_file, "A .pdparams checkpoint or a .safetensors file")
        ->required();
    import.add_option("--prefix", arguments_.prefix,
                      "Take only the keys that start so, such as Student.");
  }

  CLI::App& Innermost() {
    CLI::App* command = &app_;
    while (!command->get_subcommands().empty()) command = command->get_subcommands().back();
    return *command;
  }

  // For the scripts in completions/: prints what the last of `words` may become.
  int Complete(const std::vector<std::string>& words) const {
    const CLI::App* command = &app_;
    std::string_view previous;
    for (const std::string& word : absl::MakeSpan(words).first(words.size() - 1)) {
      for (const CLI::App* sub : command->get_subcommands({})) {
        if (sub->get_name() == word) command = sub;
      }
      previous = word;
    }
    for (const std::string& choice : previous == "--target" ? Target::Names()
                                     : previous == "--role"
                                         ? Roles()
                                         : WordsOf(*command, words.back().starts_with('-'))) {
      if (choice.starts_with(words.back())) Print(choice);
    }
    return 0;
  }

  // An unknown word is the likelier cause of any error, and gets the nearest known ones.
  std::string Explain(const CLI::ParseError& error) {
    CLI::App& command = Innermost();
    const std::vector<std::string> unknown = app_.remaining(true);
    std::string help = "--help`";
    for (const CLI::App* at = &command; at; at = at->get_parent())
      help = Cat(at->get_name(), " ", help);
    if (unknown.empty()) return Cat(Printable(error.what()), "; see `", help);
    const bool is_option = unknown[0].starts_with('-');
    const std::vector<std::string> known = WordsOf(command, is_option);
    if (known.empty()) return Cat("unexpected argument ", Quote(unknown[0]), "; see `", help);
    const std::string guess = DidYouMean(unknown[0], known);
    return Cat("unknown ", is_option ? "option " : "command ", Quote(unknown[0]),
               guess.empty() ? "; see `" + help : guess);
  }

  CLI::App app_{"Open, check, edit and convert PaddlePaddle models without Paddle.", "pdesc"};
  Arguments arguments_;
  std::map<const CLI::App*, Action> actions_;
};

Outcome Main(int argc, char** argv) {
  try {
    const std::vector<std::string> words = sys::StartCommand(argc, argv);
    ASSIGN_OR_RETURN(const int status, CommandLine(words.empty() ? "" : words[0]).Run(words));
    if (std::fflush(stdout) != 0 || std::ferror(stdout))
      return absl::UnavailableError("cannot write to standard output");
    return status;
  } catch (const std::bad_alloc&) {
    return absl::ResourceExhaustedError("out of memory");
  } catch (const std::exception& error) {
    return absl::InternalError(Cat("a fault in pdesc itself: ", Printable(error.what())));
  }
}

}  // namespace
}  // namespace pdesc::cli

int main(int argc, char** argv) {
  const pdesc::cli::Outcome outcome = pdesc::cli::Main(argc, argv);
  if (!outcome.ok()) pdesc::cli::Complain("error", pdesc::cli::Worded(outcome.status()));
  return outcome.value_or(pdesc::cli::kCouldNotBeDone);
}
