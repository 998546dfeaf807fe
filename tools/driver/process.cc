#include "tools/driver/process.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <cstring>
#include <filesystem>

#include "isa/error.h"
#include "sim/io/spelling.h"

namespace aicsim::driver {
namespace {

constexpr std::array kStopSignals = {SIGINT, SIGQUIT, SIGTERM, SIGHUP};

// While it lives, requests to stop go to the child, so that we outlive it and can clean up.
class SignalRelay {
 public:
  SignalRelay() {
    child_ = 0;
    received_ = 0;
    struct sigaction relay{};
    relay.sa_sigaction = Relay;
    relay.sa_flags = SA_SIGINFO | SA_RESTART;
    for (size_t i = 0; i < kStopSignals.size(); ++i) {
      sigaction(kStopSignals[i], nullptr, &previous_[i]);
      if (previous_[i].sa_handler != SIG_IGN) sigaction(kStopSignals[i], &relay, nullptr);
    }
  }
  ~SignalRelay() {
    for (size_t i = 0; i < kStopSignals.size(); ++i) sigaction(kStopSignals[i], &previous_[i], nullptr);
  }

  Ending Wait(pid_t child) {
    child_ = child;
    if (received_ != 0) kill(child, received_);
    int status = 0;
    while (waitpid(child, &status, 0) < 0 && errno == EINTR) {
    }
    child_ = 0;
    if (WIFSIGNALED(status)) return {128 + WTERMSIG(status), WTERMSIG(status), received_};
    return {WEXITSTATUS(status), 0, received_};
  }

 private:
  static void Relay(int signal, siginfo_t* info, void*) {
    received_ = signal;
    if (child_ > 0 && info->si_code != SI_KERNEL) kill(child_, signal);  // A terminal signals the child itself.
  }

  static inline volatile std::sig_atomic_t child_ = 0;
  static inline volatile std::sig_atomic_t received_ = 0;
  std::array<struct sigaction, kStopSignals.size()> previous_{};
};

std::vector<char*> Pointers(const Words& words) {
  std::vector<char*> pointers;
  for (const std::string& word : words) pointers.push_back(const_cast<char*>(word.c_str()));
  pointers.push_back(nullptr);
  return pointers;
}

Words Environment(const Words& overrides) {
  Words entries = overrides;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view name(*entry, std::strcspn(*entry, "=") + 1);
    if (std::ranges::none_of(overrides, [&](const std::string& other) { return other.starts_with(name); })) {
      entries.emplace_back(*entry);
    }
  }
  return entries;
}

}  // namespace

Words operator+(Words a, const Words& b) {
  a.insert(a.end(), b.begin(), b.end());
  return a;
}

std::string FindProgram(const std::string& name) {
  const char* search = std::getenv("PATH");
  const bool is_path = name.find('/') != std::string::npos;
  for (const std::string& folder : is_path ? Words{""} : Split(search != nullptr ? search : "/usr/bin:/bin", ':')) {
    const std::filesystem::path path = std::filesystem::path(folder) / name;
    if (access(path.c_str(), X_OK) == 0 && std::filesystem::is_regular_file(path)) return path;
  }
  return "";
}

Ending Run(const Process& process) {
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  if (!process.log.empty()) {
    posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, process.log.c_str(), O_WRONLY | O_CREAT | O_TRUNC, 0600);
    posix_spawn_file_actions_adddup2(&actions, STDERR_FILENO, STDOUT_FILENO);
  }
  std::fflush(nullptr);
  SignalRelay relay;
  pid_t child = 0;
  const int error = posix_spawnp(&child, process.program.c_str(), &actions, nullptr, Pointers(process.arguments).data(),
                                 Pointers(Environment(process.environment)).data());
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) throw InputError(fmt::format("cannot run {}: {}", process.program, std::strerror(error)));
  return relay.Wait(child);
}

}  // namespace aicsim::driver
