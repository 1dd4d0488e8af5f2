// The entry point for libFuzzer. The variable FUZZ_TARGET names the target.
#include <fmt/core.h>

#include <cstdint>
#include <cstdlib>

#include "targets.h"

namespace {

const stowage::fuzz::ResourceArg& chosen_target() {
  const char* name = std::getenv("FUZZ_TARGET");
  for (const stowage::fuzz::ResourceArg& target : stowage::fuzz::targets()) {
    if (name != nullptr && target.name == name) return target;
  }
  fmt::print(stderr, "set FUZZ_TARGET to the name of a folder in fuzz/corpus\n");
  std::_Exit(2);
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {  // NOLINT(readability-identifier-naming)
  static const stowage::fuzz::ResourceArg& target = chosen_target();
  target.run({reinterpret_cast<const char*>(data), size});
  return 0;
}
