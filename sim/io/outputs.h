// Keeps a command's outputs off its inputs and off each other, under whatever names or links they are given.
//
// Files belong to the process, and so does this record. Whichever of the two calls comes second throws, so reserve an
// output, and read all input, before anything is written.
#pragma once

#include <string>

#include "isa/record/error.h"

namespace aicsim {

class OutputClash : public InputError {
 public:
  using InputError::InputError;
};

// If the environment names a file here, each input is added to it, as an absolute path and a zero byte.
inline constexpr char kInputListVariable[] = "AICSIM_INPUT_LIST";

// Until the file has been written. Does nothing for an empty path, a device or a pipe.
void ReserveOutput(const std::string& path);
// ReadFile calls it. Call it for a file that is read in any other way, as by a child process.
void NoteInput(const std::string& path);
// OutputFile calls it.
void NoteWritten(const std::string& path);

}  // namespace aicsim
