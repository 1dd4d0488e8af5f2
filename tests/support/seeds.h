#pragma once

#include <cstdint>
#include <cstdlib>

namespace stowage::test {

// How many seeds a property test tries. STOWAGE_TEST_SEEDS asks for a longer search.
inline uint64_t seeds_to_try(uint64_t usual) {
  const char* wanted = std::getenv("STOWAGE_TEST_SEEDS");
  return wanted != nullptr ? std::strtoull(wanted, nullptr, 10) : usual;
}

}  // namespace stowage::test
