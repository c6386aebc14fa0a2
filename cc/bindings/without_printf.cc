// Embind prints a type's id for the error messages of Emscripten's JavaScript, which is not
// shipped. The link sends that call here, which keeps 3 KB of printf out of the download.

// NOLINTNEXTLINE(bugprone-reserved-identifier, readability-identifier-naming): the linker's name.
extern "C" int __wrap_siprintf(char* /*text*/, const char* /*format*/, ...) { __builtin_trap(); }
