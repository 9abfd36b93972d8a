// The command line of the `rehearse` program.

#include <cstdio>

#include <CLI/CLI.hpp>

#include "rehearse/cli/commands.hpp"
#include "rehearse/cli/terminal.hpp"
#include "rehearse/kernel/posix.hpp"

namespace rehearse::cli {
namespace {

/// An option that takes one value, and may be given again.
CLI::Option* add_list(CLI::App& command, const std::string& flags, std::vector<std::string>& values,
                      const std::string& kind, const std::string& help) {
  return command.add_option(flags, values, help)->type_name(kind)->allow_extra_args(false);
}

template <class Target>
CLI::Option* add_seconds(CLI::App& command, const std::string& flags, Target& target,
                         const std::string& help) {
  const auto set = [&target](double seconds) {
    target = Span(std::chrono::duration<double>(seconds));
  };
  return command.add_option_function<double>(flags, set, help)->type_name("SECONDS");
}

/// One whose values have two parts, around `sign`.
void add_rules(CLI::App& command, const std::string& flag, const std::string& form,
               const std::string& sign, const std::string& help,
               const std::function<void(const std::string&, const std::string&)>& add) {
  const auto add_all = [=](const std::vector<std::string>& rules) {
    for (const std::string& rule : rules) {
      const size_t at = rule.find(sign);
      if (at == std::string::npos) throw CLI::ValidationError(flag, "it takes " + form);
      add(rule.substr(0, at), rule.substr(at + sign.size()));
    }
  };
  command.add_option_function<std::vector<std::string>>(flag, add_all, help)
      ->type_name(form)
      ->allow_extra_args(false);
}

class CommandLine {
 public:
  CommandLine() {
    app_.set_version_flag("--version", REHEARSE_VERSION);
    app_.require_subcommand(0, 1);
    app_.footer(
        "A BAG is a .mcap or .db3 file, or a rosbag2 folder. The exit code of an error is 2.");
    add_info();
    add_cat();
    add_diff();
    add_record();
    add_play();
    add_graph();
    add_lint();
    add_report();
    add_merge();
  }

  int run(int argc, char** argv) try {
    app_.parse(argc, argv);
    if (action_) return action_();
    std::cerr << app_.help();
    return 2;
  } catch (const CLI::ParseError& error) {
    return app_.exit(error) == 0 ? 0 : 2;
  }

 private:
  CLI::App& add_command(const char* name, const char* help, const char* operand,
                        std::function<int()> action) {
    CLI::App& command = *app_.add_subcommand(name, help);
    command.add_option(operand, path_)->required()->type_name("");
    command.callback([this, action = std::move(action)] { action_ = action; });
    return command;
  }

  void add_selection(CLI::App& command, bool needs_types) {
    add_list(command, "-t,--topic", selection_.topics, "PATTERN",
             "Only these topics, such as '/camera/*'");
    add_list(command, "-x,--exclude", selection_.exclude, "PATTERN", "Not these topics");
    if (!needs_types) return;
    add_list(command, "--types", selection_.types, "FOLDER",
             "Where .msg files are, for types with no schema");
  }

  void add_info() {
    add_command("info", "Describe a bag", "BAG", [this] {
      return info(path_, as_json_);
    }).add_flag("--json", as_json_, "As JSON");
  }

  void add_cat() {
    add_selection(add_command("cat", "Print each message as a line of JSON", "BAG",
                              [this] { return cat(path_, selection_); }),
                  true);
  }

  void add_diff() {
    CLI::App& command = add_command(
        "diff", "Compare two bags. Exits with 0 if they are the same, and 1 if they differ", "A",
        [this] {
          return diff(path_, other_path_, selection_, tolerances_, replay_.allow_truncated);
        });
    command.add_option("B", other_path_)->required()->type_name("");
    add_selection(command, true);
    command.add_option("--tolerance", tolerances_.tolerance, "How far apart two floats may be");
    add_rules(command, "--field-tolerance", "FIELD=NUMBER", "=", "The same for one field",
              [this](const std::string& field, const std::string& number) {
                if (CLI::detail::lexical_cast(number, tolerances_.tolerances[field])) return;
                throw CLI::ConversionError(number, "--field-tolerance");
              });
    add_list(command, "--ignore", tolerances_.ignore, "FIELD",
             "Such as header.stamp or /odom:pose");
    add_seconds(command, "--time-tolerance", tolerances_.time_tolerance,
                "For times since each bag's first message (0.1)");
    command.add_flag_callback(
        "--ignore-time", [this] { tolerances_.time_tolerance = forever; },
        "Compare only contents and order");
    command.add_flag("--allow-truncated", replay_.allow_truncated,
                     "Accept a bag that was cut short");
  }

  void add_record() {
    CLI::App& command =
        add_command("record", "Record the live graph to a .mcap file or a folder", "BAG",
                    [this] { return record(path_, selection_, recorder_, duration_); });
    add_selection(command, true);
    static const std::map<std::string, Compression> compressions{
        {"none", Compression::None}, {"zstd", Compression::Zstd}, {"lz4", Compression::Lz4}};
    command
        .add_option_function<std::string>(
            "--compression",
            [this](const std::string& name) { recorder_.compression = compressions.at(name); },
            "By default zstd")
        ->check(CLI::IsMember(compressions));
    command
        .add_option("--split-size", recorder_.split_size,
                    "Begin a new file at this size, such as 500MB")
        ->transform(CLI::AsSizeValue(true).description(""))
        ->type_name("SIZE");
    add_seconds(command, "--split-duration", recorder_.split_duration,
                "Begin a new file this often");
    add_seconds(command, "--duration", duration_, "Stop after this long");
    command.add_flag("--force", recorder_.replace, "Replace an earlier recording of Rehearse's");
  }

  void add_play() {
    CLI::App& command =
        add_command("play", "Play a bag on the live graph, with /clock", "BAG",
                    [this] { return play(path_, selection_, replay_, on_network_); });
    add_selection(command, false);
    add_rules(command, "--remap", "FROM:=TO", ":=", "Publish under another name",
              [this](const std::string& from, const std::string& to) { replay_.remap[from] = to; });
    command.add_option("-r,--rate", replay_.rate, "How many times faster than it was recorded");
    add_seconds(command, "--from", replay_.from, "Start this long after the first message");
    add_seconds(command, "--to", replay_.to, "End this long after the first message");
    command.add_flag_callback(
        "--loop", [this] { replay_.loops = ReplayOptions::endless; }, "Play it again and again");
    add_list(command, "--adapt-qos", replay_.adapt_qos, "PATTERN",
             "Offer what subscribers request, in place of the recorded QoS");
    command.add_flag("--network", on_network_, "Reach other machines too, which can move a robot");
    command.add_option("--subscribers", replay_.subscribers, "Wait for this many first");
    command.add_flag_callback(
        "--no-clock", [this] { replay_.clock = false; }, "Do not publish /clock");
    command.add_flag("--allow-truncated", replay_.allow_truncated, "Play a bag that was cut short");
  }

  void add_graph() {
    add_command(
        "graph", "Draw the nodes of a scenario's recording, in Mermaid", "BAG",
        [this] { return graph(path_, view_ == "dataflow" ? View::Dataflow : View::BringUp); })
        .add_option("--view", view_, "By default dataflow")
        ->check(CLI::IsMember({"dataflow", "bring-up"}));
  }

  void add_lint() {
    CLI::App& command = add_command(
        "lint",
        "Find loose ends and mismatches in a scenario's recording. Exits with 1 on a finding",
        "BAG", [this] { return lint(path_, allow_, allow_files_); });
    add_list(command, "--allow", allow_, "[RULE:]PATTERN", "Such as 'unread:/debug/*'");
    add_list(command, "--allow-file", allow_files_, "FILE", "The same, one on each line");
  }

  void add_report() {
    CLI::App& command = add_command(
        "report", "Write a bag's timeline as one web page", "BAG",
        [this] { return report(path_, other_path_, selection_, replay_.from, replay_.to); });
    command.add_option("-o,--output", other_path_, "The page")->required()->type_name("FILE.html");
    add_selection(command, true);
    add_seconds(command, "--from", replay_.from, "Begin at this time of the scenario or the bag");
    add_seconds(command, "--to", replay_.to, "End at this time");
  }

  void add_merge() {
    CLI::App& command = *app_.add_subcommand(
        "merge",
        "Sum up the shards of a search. Exits with 1 if a test failed or a shard is missing");
    command.add_option("REPORTS", reports_, "From --gtest_output=json, or folders of them")
        ->required()
        ->type_name("");
    command.add_option("--junit", other_path_, "Also write JUnit XML")->type_name("FILE");
    command.callback([this] { action_ = [this] { return merge(reports_, other_path_); }; });
  }

  CLI::App app_{"Reads, compares, records, plays, checks and draws ROS 2 bags.", "rehearse"};
  std::function<int()> action_;
  std::string path_;
  std::string other_path_;
  bool as_json_ = false;
  Selection selection_;
  Tolerances tolerances_;
  // What a robot did cannot be recorded again.
  RecorderOptions recorder_{.replace = false, .protect = true};
  Duration duration_ = forever;
  ReplayOptions replay_;
  bool on_network_ = false;
  std::string view_ = "dataflow";
  std::vector<std::string> allow_;
  std::vector<std::string> allow_files_;
  std::vector<std::string> reports_;
};

}  // namespace
}  // namespace rehearse::cli

int main(int argc, char** argv) try {
  const int code = rehearse::cli::CommandLine().run(argc, argv);
  rehearse::checked(std::fflush(stdout), "cannot write the output");
  return code;
} catch (const std::exception& error) {
  rehearse::cli::complain(error.what());
  return 2;
}
