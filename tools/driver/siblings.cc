#include "tools/driver/siblings.h"

#include <algorithm>

namespace aicsim::driver {

namespace fs = std::filesystem;

std::vector<fs::path> Children(const fs::path& folder) {
  std::error_code absent;
  std::vector<fs::path> children(fs::directory_iterator(folder, absent), {});
  std::ranges::sort(children);
  return children;
}

fs::path OperatorFolder(const fs::path& file) {
  std::error_code absent;
  for (fs::path above = fs::canonical(file, absent).parent_path(); above.has_relative_path();
       above = above.parent_path()) {
    if (above.filename() != "ut" && fs::is_directory(above / "op_kernel", absent)) return above;
  }
  return {};
}

fs::path RepositoryOf(const fs::path& operator_folder) {
  std::error_code absent;
  fs::path root = operator_folder;
  while (root.has_relative_path() && !fs::exists(root / "common/inc", absent)) root = root.parent_path();
  return root.has_relative_path() ? root : fs::path();
}

std::vector<fs::path> Siblings(const fs::path& operator_folder) {
  std::vector<fs::path> siblings = Children(operator_folder.parent_path());
  for (const fs::path& group : Children(RepositoryOf(operator_folder))) {
    if (group != operator_folder.parent_path()) std::ranges::copy(Children(group), std::back_inserter(siblings));
  }
  return siblings;
}

Words SiblingFolders(const fs::path& operator_folder, Cache& cache) {
  Words links;
  if (const fs::path root = RepositoryOf(operator_folder); !root.empty())
    links = {"inc", root / "common/inc/op_kernel"};
  for (const fs::path& sibling : Siblings(operator_folder)) {
    if (std::error_code hidden; !fs::exists(sibling / "op_kernel", hidden)) continue;
    links.insert(links.end(), {sibling.filename(), sibling / "op_kernel"});
  }
  const fs::path layout = cache.Folder(Digest(links));
  fs::create_directories(layout / kOwnFolder / "arch");
  for (size_t i = 0; i < links.size(); i += 2) {
    std::error_code taken;
    fs::create_directory_symlink(links[i + 1], layout / links[i], taken);
  }
  return {operator_folder / "op_kernel", layout / kOwnFolder, layout / kOwnFolder / "arch"};
}

}  // namespace aicsim::driver
