// CMake needs a source for each library, also for one that is never built.
