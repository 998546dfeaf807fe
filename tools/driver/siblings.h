// Where an operator's files lie in its repository, and how its kernel finds those of other operators.
#pragma once

#include <filesystem>
#include <vector>

#include "tools/driver/cache.h"

namespace aicsim::driver {

// In name order; none if the folder is missing.
std::vector<std::filesystem::path> Children(const std::filesystem::path& folder);

// The nearest folder above `file` that has an op_kernel folder and is not one of tests; empty if there is none.
std::filesystem::path OperatorFolder(const std::filesystem::path& file);

// The nearest folder from the operator's up that has a common/inc folder; empty if there is none.
std::filesystem::path RepositoryOf(const std::filesystem::path& operator_folder);

// The folders beside the operator's, and those in the other groups of its repository.
std::vector<std::filesystem::path> Siblings(const std::filesystem::path& operator_folder);

// Among the links of SiblingFolders, it stands for the operator's own folder.
inline constexpr const char* kOwnFolder = ".own";

// The vendor's build puts each operator's op_kernel folder beside the others' and beside common/inc/op_kernel, named
// inc. Kernels include from there as "../NAME/...", so this lays the same out in links and gives the folders to search.
Words SiblingFolders(const std::filesystem::path& operator_folder, Cache& cache);

}  // namespace aicsim::driver
