#include "sim/host/kernel_server.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/mman.h>
#include <unistd.h>

#include <charconv>
#include <cinttypes>
#include <cstdio>
#include <map>
#include <memory>
#include <optional>

#include "isa/record/error.h"
#include "sim/host/include/acl/acl.h"
#include "sim/host/runtime.h"
#include "sim/io/json_field.h"
#include "sim/io/spelling.h"
#include "sim/profile/json.h"

namespace aicsim::sim {
namespace {

constexpr int64_t kMaxRequestNumber = int64_t{1} << 53;

class Channel {
 public:
  explicit Channel(int socket) : in_(fdopen(socket, "rb")), out_(fdopen(dup(socket), "wb")) {}

  void Send(const std::string& message) {
    std::fflush(stdout);
    fmt::print(out_, "{}\n{}", message.size(), message);
    std::fflush(out_);
  }

  // Nothing, once the caller has gone.
  std::optional<JsonField> Receive() {
    uint64_t length = 0;
    if (std::fscanf(in_, "%" SCNu64 "%*c", &length) != 1) return std::nullopt;
    std::string text(length, '\0');
    text.resize(std::fread(text.data(), 1, length, in_));
    return JsonField::Parse(text, "a request");
  }

 private:
  std::FILE* in_;
  std::FILE* out_;
};

// By the id of the file.
using Mappings = std::map<std::string, std::shared_ptr<char>>;

std::shared_ptr<char> MapWhole(const std::string& path) {
  const int file = open(path.c_str(), O_RDWR | O_CLOEXEC);
  const off_t bytes = lseek(file, 0, SEEK_END);
  void* const start = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_POPULATE, file, 0);
  if (start == MAP_FAILED) throw InputError(fmt::format("cannot map an array: {}", std::strerror(errno)));
  close(file);
  return {static_cast<char*>(start), [bytes](char* mapped) { munmap(mapped, bytes); }};
}

// Gives each region's address.
std::vector<char*> MapRegions(const JsonField& request, Mappings& mappings) {
  const Mappings earlier = std::exchange(mappings, {});
  std::vector<char*> starts;
  for (const JsonField& region : request["regions"].Items()) {
    const std::string& id = region["id"].Text();
    if (!mappings.contains(id)) mappings[id] = earlier.contains(id) ? earlier.at(id) : MapWhole(region["file"].Text());
    starts.push_back(mappings[id].get() + region["offset"].Integer(0, kMaxRequestNumber));
    ProgramDevice()->memory().Map(starts.back(), region["bytes"].Integer(0, kMaxRequestNumber), region["name"].Text());
  }
  return starts;
}

std::string ArgumentBytes(const JsonField& argument, const std::vector<char*>& regions) {
  if (argument.Find("region")) {
    const char* const address =
        regions.at(argument["region"].Integer(0, kMaxRequestNumber)) + argument["offset"].Integer(0, kMaxRequestNumber);
    return {reinterpret_cast<const char*>(&address), sizeof address};
  }
  const std::string& hex = argument["hex"].Text();
  std::string bytes;
  for (size_t at = 0; at + 1 < hex.size(); at += 2) {
    uint8_t byte = 0;
    std::from_chars(&hex[at], &hex[at + 2], byte, 16);
    bytes += static_cast<char>(byte);
  }
  return bytes;
}

std::string Signature(const ServedKernel& kernel) {
  std::vector<std::string> parameters;
  for (const auto& [kind, dtype, bytes] : kernel.types) {
    const size_t index = parameters.size();
    parameters.push_back(fmt::format(R"({{"name": {}, "kind": "{}", "dtype": "{}", "size": {}}})",
                                     JsonString(index < kernel.names.size() ? kernel.names[index] : ""), kind, dtype,
                                     bytes));
  }
  return fmt::format(R"({{"name": {}, "parameters": [{}], "is_pure_simt": {}}})", JsonString(kernel.info.name),
                     Join(parameters), kernel.is_pure_simt);
}

isa::Dim3 SizeOf(const JsonField& extents) {
  const auto at = [&](size_t i) { return static_cast<uint32_t>(extents.Items().at(i).Integer(0, UINT16_MAX + 1)); };
  return {at(0), at(1), at(2)};
}

}  // namespace

int Serve(const ServedKernel& kernel, int socket) {
  try {
    Channel channel(socket);
    channel.Send(Signature(kernel));
    static Mappings mappings;  // The last request's must last until the program has reported.
    while (const std::optional<JsonField> request = channel.Receive()) {
      const std::vector<char*> regions = MapRegions(*request, mappings);
      std::vector<std::string> arguments;
      for (const JsonField& argument : (*request)["arguments"].Items()) {
        arguments.push_back(ArgumentBytes(argument, regions));
      }
      const auto launch = [&] {
        const int64_t ub_bytes = (*request)["ub_bytes"].Integer(0, kMaxRequestNumber);
        if (kernel.is_pure_simt) {
          ThreadLaunch(kernel.info, kernel.bind(arguments), SizeOf((*request)["grid"]), SizeOf((*request)["threads"]),
                       ub_bytes)();
        } else {
          KernelLaunch(kernel.info, kernel.bind(arguments), (*request)["blocks"].Integer(0, kMaxRequestNumber),
                       ub_bytes)();
        }
        aclrtSynchronizeDevice();
      };
      if ((*request)["is_last"].Integer(0, 1) == 1) return launch(), 0;
      const Profile profile = ProgramDevice()->Capture(launch);
      for (const char* start : regions) ProgramDevice()->memory().Unmap(start);
      channel.Send(ToJson(profile));
    }
  } catch (const InputError& error) {
    Refuse(error);
  }
  return 0;
}

}  // namespace aicsim::sim
