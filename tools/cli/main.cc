// The aicsim command: parses its arguments, runs a subcommand, and turns what that throws into a message.
#include <CLI/CLI.hpp>
#include <algorithm>
#include <csignal>
#include <cstdio>
#include <new>
#include <type_traits>

#include "sim/io/outputs.h"
#include "sim/io/spelling.h"
#include "tools/cli/command.h"
#include "tools/cli/compiler_flags.h"
#include "tools/process/children.h"

namespace aicsim::cli {
namespace {

// Leaves out the "{false}" that CLI11 puts after each --no-NAME.
class HelpFormatter : public CLI::Formatter {
  std::string make_option_name(const CLI::Option* option, bool is_positional) const override {
    return Split(Formatter::make_option_name(option, is_positional), '{')[0];
  }
};

template <class T>
CLI::Option* AddTo(CLI::App& app, const Argument& argument, T* value) {
  if constexpr (std::is_same_v<T, bool>) {
    return app.add_flag(argument.names, *value, argument.help);
  } else {
    const std::vector<std::string> words = Words(argument.names);
    CLI::Option* option = app.add_option(words[0], *value, argument.help)->type_name(words.size() > 1 ? words[1] : "");
    if constexpr (std::is_integral_v<T>) option->check(CLI::Range(0.0, 1.9e19).description(""));
    // A repeated option takes one value each time, so that it leaves positionals alone.
    if (argument.names.starts_with('-')) option->allow_extra_args(false);
    return option;
  }
}

CLI::Option* AddTo(CLI::App& app, const Argument& argument, const Setter& setter) {
  if (setter.value_name == nullptr) {
    return app.add_flag_function(
        argument.names, [setter](int64_t count) { setter.set(count > 0 ? "on" : "off"); }, argument.help);
  }
  const bool repeats = std::string_view(setter.value_name) == "KEY=VALUE";
  return app.add_option_function<std::string>(argument.names, setter.set, argument.help)
      ->type_name(setter.value_name)
      ->trigger_on_parse(repeats);
}

OwnOptions OptionsOf(const CLI::App& app) {
  OwnOptions own;
  for (const CLI::Option* option : app.get_options()) {
    const bool has_value = option->get_items_expected_max() > 0;
    for (const std::string& name : option->get_snames()) own["-" + name] = has_value;
    for (const std::string& name : option->get_lnames()) own["--" + name] = has_value;
  }
  return own;
}

// Leaves `arguments` with what CLI11 is to parse.
void Declare(Command& command, CLI::App& app, std::vector<std::string>& arguments) {
  command.Intercept(arguments);
  if (const auto dashes = std::ranges::find(arguments, "--"); dashes != arguments.end()) {
    command.rest.assign(dashes + 1, arguments.end());
    arguments.erase(dashes, arguments.end());
  }
  for (const Argument& argument : command.Arguments()) {
    CLI::Option* option = std::visit([&](const auto& value) { return AddTo(app, argument, value); }, argument.value);
    option->required(argument.required);
    if (!argument.choices.empty()) option->transform(CLI::IsMember(argument.choices, CLI::ignore_case));
  }
  app.allow_extras(command.unknown != nullptr);

  const OwnOptions own = OptionsOf(app);
  if (command.compiler_flags != nullptr) {
    const std::vector<std::string> left = command.compiler_flags->Take({arguments.begin() + 1, arguments.end()}, own);
    arguments.resize(1);
    arguments.insert(arguments.end(), left.begin(), left.end());
    return;
  }
  for (auto word = arguments.begin() + 1; word < arguments.end(); ++word) {
    if (word->starts_with("--") && !own.contains(Split(*word, '=')[0])) RefuseOption(*word, own);
    if (own.contains(*word) && own.at(*word) && word + 1 < arguments.end()) ++word;
  }
}

int Main(std::vector<std::string> arguments) {
  std::ranges::sort(Registry(), {}, &Registration::name);
  const bool is_bare = arguments.size() <= 1;
  CLI::App app("Runs, times and checks Ascend C kernels on an ordinary host.", "aicsim");
  app.set_version_flag("--version", "aicsim " AICSIM_VERSION);
  app.require_subcommand(1);
  app.formatter(std::make_shared<HelpFormatter>());
  app.failure_message([&](const CLI::App*, const CLI::Error& error) {
    // With nothing but a subcommand's name, or not even that, its help says most.
    return "aicsim: error: " + std::string(error.what()) + (is_bare ? "\n\n" + app.help() : "; see --help\n");
  });

  std::unique_ptr<Command> command;
  for (const Registration& entry : Registry()) {
    CLI::App& sub = *app.add_subcommand(entry.name, entry.help);
    if (arguments.empty() || arguments.front() != entry.name) continue;
    command = entry.make();
    if (entry.verbatim) {
      command->rest.assign(arguments.begin() + 1, arguments.end());
      return command->Run();
    }
    Declare(*command, sub, arguments);
  }

  try {
    if (command == nullptr && !arguments.empty() && !arguments.front().starts_with('-')) {
      std::vector<std::string> names;
      for (const Registration& entry : Registry()) names.push_back(entry.name);
      throw CLI::ValidationError("unknown subcommand '" + arguments.front() + "', whose nearest is " +
                                 Nearest(arguments.front(), names));
    }
    std::ranges::reverse(arguments);
    app.parse(arguments);
    if (command == nullptr) throw CLI::RequiredError("A subcommand, as the first argument,");
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? kSuccess : kBadInput;
  }
  if (command->unknown != nullptr) *command->unknown = app.remaining(true);
  return command->Run();
}

}  // namespace

Setter Output(std::string& path, const char* value_name) {
  return {[&path](const std::string& text) { ReserveOutput(path = text); }, value_name};
}

std::vector<Registration>& Registry() {
  static std::vector<Registration> registry;
  return registry;
}

}  // namespace aicsim::cli

int main(int argc, char** argv) {
  aicsim::tools::HandleStopRequests();
  std::signal(SIGXFSZ, [](int) {});  // The write then fails, and is reported like a full disk.
  try {
    const int status = aicsim::cli::Main({argv + 1, argv + argc});
    if (std::fflush(stdout) == 0 && std::ferror(stdout) == 0) return status;
    std::perror("aicsim: error: cannot write the standard output");
  } catch (const std::bad_alloc&) {
    std::fputs("aicsim: error: out of memory\n", stderr);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "aicsim: error: %s\n", error.what());  // Unlike fmt, it does not throw on a full disk.
  }
  return aicsim::cli::kBadInput;
}
