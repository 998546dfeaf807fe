#include "tools/driver/cache.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>

#include <algorithm>
#include <cerrno>
#include <utility>

#include "isa/record/error.h"
#include "sim/io/file.h"
#include "sim/io/outputs.h"
#include "sim/io/spelling.h"

namespace aicsim::driver {
namespace {

namespace fs = std::filesystem;

constexpr const char* kFormatFolder = "format-1";
constexpr uint64_t kDefaultLimitMib = 2048;
// With less, the precompiled header may not fit, and a build does better without the cache.
constexpr uint64_t kLeastRoomBytes = uint64_t{128} << 20;
// Whatever was used this recently may be in use now, and stays.
constexpr time_t kBusySeconds = 600;

fs::path UsersFolder() {
  if (const std::string own = Variable("AICSIM_CACHE"); !own.empty()) return fs::absolute(own);
  if (const std::string shared = Variable("XDG_CACHE_HOME"); !shared.empty()) return fs::absolute(shared) / "aicsim";
  return Variable("HOME") + "/.cache/aicsim";
}

uint64_t LimitBytes() {
  const std::string text = Variable("AICSIM_CACHE_MIB");
  const std::optional<uint32_t> mib = text.empty() ? kDefaultLimitMib : ParseNumber<uint32_t>(text);
  if (!mib) throw InputError(fmt::format("AICSIM_CACHE_MIB cannot be '{}': it takes a whole number", text));
  return uint64_t{*mib} << 20;
}

// Marks a file as used.
void Touch(const std::string& path) { utimensat(AT_FDCWD, path.c_str(), nullptr, 0); }

std::string SizeOf(const std::string& path) {
  std::error_code missing;
  return std::to_string(fs::file_size(path, missing));
}

}  // namespace

std::string Digest(const Words& parts) {
  XXH128_hash_t digest{};
  for (const std::string& part : parts) {
    const XXH128_hash_t chain[] = {digest, XXH3_128bits(part.data(), part.size())};
    digest = XXH3_128bits(chain, sizeof chain);
  }
  return fmt::format("{:016x}{:016x}", digest.high64, digest.low64);
}

Input::Input(Kind kind, std::string path) : kind(kind), path(std::move(path)) {
  struct stat file{};
  if (stat(this->path.c_str(), &file) != 0 || !S_ISREG(file.st_mode)) {
    state = "absent";
  } else if (kind == Kind::kUser) {
    state = Digest({ReadFile(this->path)});
  } else if (kind == Kind::kSystem) {
    NoteInput(this->path);
    state = fmt::format("{} {} {}.{}", file.st_size, file.st_mtime, file.st_ctime, file.st_ctim.tv_nsec);
  }
}

Cache::Cache() : folder_(UsersFolder() / kFormatFolder), limit_bytes_(LimitBytes()) {
  std::error_code error;
  fs::create_directories(folder_, error);
  if (!error && access(folder_.c_str(), R_OK | W_OK | X_OK) != 0) error.assign(errno, std::generic_category());
  if (!error && fs::space(folder_, error).available < kLeastRoomBytes && !error) {
    error = std::make_error_code(std::errc::no_space_on_device);
  }
  if (!error) return;
  if (static bool warned = false; !std::exchange(warned, true)) {
    fmt::print(
        stderr,
        "aicsim: warning: cannot use the cache {}: {}. Builds are slow until AICSIM_CACHE names another folder.\n",
        folder_.parent_path().string(), error.message());
  }
  persists_ = false;
  folder_ = fs::path(scratch_.emplace() / "").parent_path();
}

Cache::~Cache() {
  if (grew_ && persists_) Trim();
}

std::string Cache::Scratch(const std::string& name) {
  if (!scratch_) scratch_.emplace(folder_);
  return *scratch_ / name;
}

// A record is fields that end in a zero byte: the product's name and size, then each input's kind and path, and state;
// then a digest of all that.
std::optional<Product> Cache::Find(const std::string& key) const {
  const std::string record = folder_ / (key + ".record");
  if (access(record.c_str(), R_OK) != 0) return std::nullopt;
  Words fields = Split(ReadFile(record), '\0');
  if (fields.size() < 3) return std::nullopt;
  const std::string digest = fields.back();
  fields.pop_back();
  Product product{folder_ / fields[0]};
  if (digest != Digest(fields) || SizeOf(product.path) != fields[1]) return std::nullopt;
  for (size_t i = 2; i < fields.size(); i += 2) {
    product.inputs.emplace_back(static_cast<Input::Kind>(fields[i][0]), fields[i].substr(1));
    if (product.inputs.back().state != fields[i + 1]) return std::nullopt;
  }
  Touch(record);
  Touch(product.path);
  return product;
}

std::string Cache::Add(const std::string& key, const std::string& file) {
  const std::string path = folder_ / (key + "-" + fs::path(file).filename().string());
  fs::rename(file, path);
  Record(key, {path});
  return path;
}

std::string Cache::Keep(const std::string& name, const std::string& text) {
  const std::string key = Digest({name, text});
  if (const std::optional<Product> product = Find(key)) return product->path;
  WriteFile(Scratch(name), text);
  return Add(key, Scratch(name));
}

fs::path Cache::Folder(const std::string& key) {
  fs::create_directory(folder_ / key);
  Touch(folder_ / key);
  return folder_ / key;
}

void Cache::Record(const std::string& key, const Product& product) {
  Words fields = {fs::path(product.path).filename(), SizeOf(product.path)};
  for (const Input& input : product.inputs) {
    fields.push_back(static_cast<char>(input.kind) + input.path);
    fields.push_back(input.state);
  }
  fields.push_back(Digest(fields));
  WriteFile(folder_ / (key + ".record"), Join(fields, {"\0", 1}));
  grew_ = true;
}

void Cache::Trim() const {
  struct Entry {
    time_t used;
    uint64_t bytes;
    fs::path path;
  };
  const time_t busy_since = time(nullptr) - kBusySeconds;
  const std::string stamp = folder_ / "trimmed";
  struct stat file{};
  if (stat(stamp.c_str(), &file) == 0 && file.st_mtime > busy_since) return;
  close(open(stamp.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0666));
  Touch(stamp);

  std::error_code ignored;
  std::vector<Entry> entries;
  for (fs::directory_iterator at(folder_, ignored); at != fs::directory_iterator(); at.increment(ignored)) {
    if (stat(at->path().c_str(), &file) != 0) continue;
    // No process is using a folder that has been idle for a day.
    if (S_ISDIR(file.st_mode) && file.st_mtime < busy_since - 24 * 3600) fs::remove_all(at->path(), ignored);
    if (S_ISREG(file.st_mode)) entries.push_back({file.st_mtime, static_cast<uint64_t>(file.st_size), at->path()});
  }
  std::ranges::sort(entries, std::greater(), &Entry::used);
  uint64_t bytes = 0;
  for (const Entry& entry : entries) {
    bytes += entry.bytes;
    if (bytes > limit_bytes_ && entry.used < busy_since) fs::remove(entry.path, ignored);
  }
}

Cache::Lock::Lock(const Cache& cache, const std::string& key)
    : descriptor_(open((cache.folder_ / (key + ".lock")).c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0666)) {
  flock(descriptor_, LOCK_EX);  // Without it the work is only done twice.
}

Cache::Lock::~Lock() { close(descriptor_); }

}  // namespace aicsim::driver
