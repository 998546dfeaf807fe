// The C library's ways to end a program that skip its exit handlers. These stand in for them and report first. They are
// part of the shared runtime alone, so that only users' programs get them.
#include <dlfcn.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cstdarg>
#include <cstdlib>
#include <vector>

#include "sim/host/program.h"

namespace {

[[noreturn]] void Leave(int status) {
  while (true) syscall(SYS_exit_group, status);
}

// A run with errors ends here, because the status of whatever replaced it would hide them.
template <class... Args>
int Replace(const char* function, Args... args) {
  if (const int status = aicsim::sim::ReportEnding()) Leave(status);
  return reinterpret_cast<int (*)(Args...)>(dlsym(RTLD_NEXT, function))(args...);
}

// Takes words up to and with a null.
std::vector<char*> WordsOf(const char* first, std::va_list& rest) {
  std::vector<char*> words = {const_cast<char*>(first)};
  while (words.back() != nullptr) words.push_back(va_arg(rest, char*));
  return words;
}

}  // namespace

extern "C" {

void _exit(int status) {
  const int ours = aicsim::sim::ReportEnding();
  Leave(ours != 0 ? ours : status);
}
void _Exit(int status) noexcept { _exit(status); }

int execve(const char* path, char* const* words, char* const* variables) noexcept {
  return Replace("execve", path, words, variables);
}
int execvpe(const char* file, char* const* words, char* const* variables) noexcept {
  return Replace("execvpe", file, words, variables);
}
int fexecve(int file, char* const* words, char* const* variables) noexcept {
  return Replace("fexecve", file, words, variables);
}
int execv(const char* path, char* const* words) noexcept { return execve(path, words, environ); }
int execvp(const char* file, char* const* words) noexcept { return execvpe(file, words, environ); }

#define AICSIM_EXEC_LIST(name, replace, variables)              \
  int name(const char* path, const char* first, ...) noexcept { \
    std::va_list rest;                                          \
    va_start(rest, first);                                      \
    const std::vector<char*> words = WordsOf(first, rest);      \
    char** const environment = variables;                       \
    va_end(rest);                                               \
    return replace(path, words.data(), environment);            \
  }
AICSIM_EXEC_LIST(execl, execve, environ)
AICSIM_EXEC_LIST(execlp, execvpe, environ)
AICSIM_EXEC_LIST(execle, execve, va_arg(rest, char**))
#undef AICSIM_EXEC_LIST

}  // extern "C"
