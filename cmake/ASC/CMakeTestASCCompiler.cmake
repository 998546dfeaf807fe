# CMake needs this file for each language. The compiler came with the package, so there is nothing to test.
