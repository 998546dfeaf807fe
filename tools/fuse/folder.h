// A row kernel as an operator's folder in the vendor's layout, for inputs of any shapes of the same ranks.
#pragma once

#include <map>
#include <string>

#include "tools/fuse/row_kernel.h"

namespace aicsim::fuse {

// From paths within the folder to their text. The operator is named after `path`.
std::map<std::string, std::string> FolderFiles(const RowKernel& kernel, const std::string& path);

// Refuses a path that holds anything but an earlier folder of this kind.
void CheckFolderPath(const std::string& path);
void WriteFolder(const RowKernel& kernel, const std::string& path);

}  // namespace aicsim::fuse
