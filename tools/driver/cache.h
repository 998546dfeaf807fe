// The per-user store of build products.
//
// A product is named by a digest of all that it was made from, appears by a rename and never changes, so processes
// share the store without locks. A record leads from a key to a product for as long as the files that it lists are
// unchanged. Past its size limit the store drops what has gone unused the longest.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "tools/driver/process.h"
#include "tools/driver/scratch_folder.h"

namespace aicsim::driver {

std::string Digest(const Words& parts);

// A file as a build saw it.
struct Input {
  // A user's file is known by its bytes, a system file by its size and times, and a path that a search passed over by
  // whether it exists.
  enum class Kind : char { kUser = 'u', kSystem = 's', kSearched = '?' };

  Input(Kind kind, std::string path);  // Looks at the file now.

  Kind kind;
  std::string path;
  std::string state;
};

struct Product {
  std::string path;
  std::vector<Input> inputs;
};

class Cache {
 public:
  // At $AICSIM_CACHE, else $XDG_CACHE_HOME/aicsim, else ~/.cache/aicsim. If that cannot be written or is nearly
  // full it warns, and keeps products only for its own life.
  Cache();
  ~Cache();

  bool persists() const { return persists_; }
  bool Holds(const std::string& path) const { return std::filesystem::path(path).parent_path() == folder_; }
  // A path at which to make a file.
  std::string Scratch(const std::string& name);

  std::optional<Product> Find(const std::string& key) const;
  // Moves a file from Scratch into the store, under a key that stands for its content, and gives its new path.
  std::string Add(const std::string& key, const std::string& file);
  // The lasting path of a file that holds `text`.
  std::string Keep(const std::string& name, const std::string& text);
  // A folder for whatever `key` stands for. It may already be filled, in part or whole.
  std::filesystem::path Folder(const std::string& key);
  void Record(const std::string& key, const Product& product);

  // Makes other processes that lock the same key wait, rather than repeat a long build.
  class Lock {
   public:
    Lock(const Cache& cache, const std::string& key);
    ~Lock();
    Lock(const Lock&) = delete;
    Lock& operator=(const Lock&) = delete;

   private:
    int descriptor_;
  };

 private:
  void Trim() const;

  std::filesystem::path folder_;
  bool persists_ = true;
  bool grew_ = false;
  uint64_t limit_bytes_ = 0;
  std::optional<ScratchFolder> scratch_;
};

}  // namespace aicsim::driver
