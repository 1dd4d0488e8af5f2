#pragma once

#include <cstdio>
#include <cstdlib>

namespace stowage {

#ifdef STOWAGE_CHECKS
inline constexpr bool kChecksAreOn = true;
#else
inline constexpr bool kChecksAreOn = false;
#endif

[[noreturn]] inline void fail_check(const char* condition, const char* file, int line) {
  std::fprintf(stderr, "%s:%d: broken invariant: %s\n", file, line, condition);
  std::abort();
}

}  // namespace stowage

// STOWAGE_CHECK states what a caller must ensure, or what a class keeps true. It is for faults of the program: bad
// input gets a Diagnostic. Every build compiles the condition, and those with STOWAGE_CHECKS also evaluate it.
#define STOWAGE_CHECK(...)                                          \
  (!::stowage::kChecksAreOn || (__VA_ARGS__) ? static_cast<void>(0) \
                                             : ::stowage::fail_check(#__VA_ARGS__, __FILE__, __LINE__))
