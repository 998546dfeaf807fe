#include "sim/host/framework/planner.h"

#include <execinfo.h>
#include <fcntl.h>
#include <link.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include <csignal>
#include <cstring>

#include "isa/record/error.h"
#include "sim/host/framework/registry.h"
#include "sim/host/platform.h"
#include "sim/io/file.h"

namespace aicsim::host {
namespace {

// Both ends are one build on one host, so a message is its members' bytes, in order.
#define AICSIM_MEMBERS(Type, ...)      \
  template <class Wire>                \
  void Members(Wire& wire, Type& it) { \
    auto& [__VA_ARGS__] = it;          \
    wire.All(__VA_ARGS__);             \
  }
AICSIM_MEMBERS(Parameter, a, b, c, d, e, f, g, h, i, j, k, l, m, n)
AICSIM_MEMBERS(Value, a, b, c, d, e)
AICSIM_MEMBERS(Attribute, a, b, c, d)
AICSIM_MEMBERS(Signature, a, b, c, d, e, f, g, h, i, j)
AICSIM_MEMBERS(TensorSpec, a, b, c, d, e, f, g)
AICSIM_MEMBERS(Call, a, b, c, d)
AICSIM_MEMBERS(Plan, a, b, c, d, e, f, g, h, i)
AICSIM_MEMBERS(Request, a, b, c, d)
AICSIM_MEMBERS(Reply, a, b, c, d)
#undef AICSIM_MEMBERS

struct Wire {
  template <class... Ts>
  void All(Ts&... values) {
    (One(values), ...);
  }

  template <class T>
  void One(T& value) {
    if constexpr (std::is_scalar_v<T>) {
      Raw(&value, sizeof(T));
    } else if constexpr (requires { value.size(); }) {
      size_t size = value.size();
      One(size);
      value.resize(size);
      for (auto& element : value) One(element);
    } else {
      Members(*this, value);
    }
  }

  void Raw(void* at, size_t size) {
    if (!reads) {
      bytes.append(static_cast<const char*>(at), size);
    } else if (bytes.copy(static_cast<char*>(at), size, next) != size) {
      throw InputError("the operator's host code ended without an answer");
    }
    next += size;
  }

  std::string bytes;
  bool reads = false;
  size_t next = 0;
};

template <class Message>
std::string Written(Message message) {
  Wire wire;
  wire.One(message);
  return wire.bytes;
}

template <class Message>
Message Read(const std::string& bytes) {
  Message message;
  Wire{bytes, true}.One(message);
  return message;
}

int reply_file = -1;
uintptr_t program_base = 0;

void ReplyWithCrash(int signal) {
  constexpr int kMaxFrames = 64;
  constexpr int kFaultingFrame = 2;  // After this handler and the kernel's way back from it.
  void* frames[kMaxFrames];
  uint64_t words[kMaxFrames] = {static_cast<uint64_t>(signal)};
  size_t count = 1;
  for (int i = kFaultingFrame, depth = backtrace(frames, kMaxFrames); i < depth; ++i) {
    // The other frames hold the address after their call.
    words[count++] = reinterpret_cast<uintptr_t>(frames[i]) - program_base - (i != kFaultingFrame);
  }
  _exit(write(reply_file, words, count * sizeof words[0]) > 0 ? kPlannerCrashed : 2);
}

void CatchCrashes() {
  dl_iterate_phdr([](dl_phdr_info* program, size_t, void*) { return program_base = program->dlpi_addr, 1; }, nullptr);
  void* frame = nullptr;
  backtrace(&frame, 1);  // Its first call loads a library, which a handler must not do.
  static char room[1 << 16];
  const stack_t stack{.ss_sp = room, .ss_size = sizeof room};
  sigaltstack(&stack, nullptr);
  struct sigaction action{};
  action.sa_handler = ReplyWithCrash;
  action.sa_flags = SA_ONSTACK | SA_RESETHAND;
  for (const int signal : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT, SIGTRAP, SIGXCPU})
    sigaction(signal, &action, nullptr);
  rlimit limit{};
  getrlimit(RLIMIT_CPU, &limit);
  limit.rlim_cur = std::min<rlim_t>(limit.rlim_cur, kPlannerCpuSeconds);
  setrlimit(RLIMIT_CPU, &limit);
}

// Pages that tiling does not read are never loaded, and what it writes stays its own.
void MapInputs(Call& call) {
  for (std::vector<TensorSpec>& members : call.inputs) {
    for (TensorSpec& tensor : members) {
      const int file = open(tensor.file.c_str(), O_RDONLY | O_CLOEXEC);
      void* data =
          mmap(nullptr, lseek(file, 0, SEEK_END), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_NORESERVE, file, 0);
      tensor.data = data != MAP_FAILED ? data : nullptr;
      close(file);
    }
  }
}

}  // namespace

std::string Encode(const Request& request) { return Written(request); }
Reply DecodeReply(const std::string& bytes) { return Read<Reply>(bytes); }

// Only InputError is caught. Any other exception aborts where it was thrown, and so is reported with its line.
int PlannerMain(int argc, char** argv) {
  if (argc != 3) return 2;
  reply_file = open(argv[2], O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
  CatchCrashes();
  Reply reply;
  try {
    auto request = Read<Request>(ReadFile(argv[1]));
    const sim::Chip chip = sim::Chip::Load(request.chip, request.changes);
    SetPlatform(chip, request.cores > 0 ? request.cores : chip.cores());
    reply.signatures = Signatures();
    reply.tiling_lists = TilingLists();
    MapInputs(request.call);
    for (const Signature& signature : reply.signatures) {
      if (signature.type == request.call.type) reply.plan = MakePlan(signature, request.call);
    }
  } catch (const InputError& error) {
    reply.refusal = error.what();
  }
  const std::string bytes = Written(reply);
  std::fflush(nullptr);
  _exit(write(reply_file, bytes.data(), bytes.size()) == std::ssize(bytes) ? 0 : 2);
}

}  // namespace aicsim::host
