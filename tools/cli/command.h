// How a subcommand describes itself. Only main.cc includes CLI11, which is slow to compile.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <variant>
#include <vector>

namespace aicsim::cli {

enum ExitStatus { kSuccess = 0, kFailed = 1, kBadInput = 2 };

// Takes an option's text. Without a name for its value the option is a switch, and the text is "on" or "off".
struct Setter {
  std::function<void(const std::string&)> set;
  const char* value_name = nullptr;
};

// The option of a file that the command writes. It may name neither an input nor another output.
Setter Output(std::string& path, const char* value_name = "FILE");

struct Argument {
  // In CLI11's spelling, then what help calls the value: "-o,--output FILE", "--check,!--no-check", or a bare name for
  // a positional.
  std::string names;
  std::variant<bool*, int*, int64_t*, uint64_t*, double*, std::string*, std::vector<std::string>*, Setter> value;
  std::string help;
  bool required = false;
  std::vector<std::string> choices;
};

class CompilerFlags;

class Command {
 public:
  virtual ~Command() = default;
  virtual std::vector<Argument> Arguments() = 0;
  // May take words, also those from "--" on, out of what is to be parsed. It comes before Arguments.
  virtual void Intercept(std::vector<std::string>& /*words*/) {}
  // Returns the exit status, or throws InputError.
  virtual int Run() = 0;

  // What followed "--"; or, for a verbatim command, every argument.
  std::vector<std::string> rest;
  // If a command sets this, options that it does not declare go here and are no error.
  std::vector<std::string>* unknown = nullptr;
  // Set by CompilerFlags::AddTo.
  CompilerFlags* compiler_flags = nullptr;
};

struct Registration {
  std::string name;
  std::string help;
  std::unique_ptr<Command> (*make)();
  bool verbatim = false;  // Its arguments are a compiler's, and are not parsed here.
};

std::vector<Registration>& Registry();

// At namespace scope, in the subcommand's own file: const bool kRegistered = Register<VfCommand>("vf", "...");
template <class T>
bool Register(const char* name, const char* help, bool verbatim = false) {
  Registry().push_back({name, help, []() -> std::unique_ptr<Command> { return std::make_unique<T>(); }, verbatim});
  return true;
}

}  // namespace aicsim::cli
