// Each reader of users' text, as a function of bytes, for libFuzzer and for the tests that replay its inputs.
//
// Any bytes must either be taken or throw InputError. What is taken goes on to the code that uses it.
#pragma once

#include <map>
#include <string>

namespace aicsim::testing {

// By the name of the folder under inputs/ that holds its seeds, and what fuzzing has found.
const std::map<std::string, void (*)(const std::string& bytes)>& Parsers();

}  // namespace aicsim::testing
