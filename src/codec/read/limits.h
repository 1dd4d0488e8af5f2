#pragma once

#include <cstddef>
#include <cstdint>

// What one input may hold. Each is far above what a real cluster stores, and is stated in docs/input.md.
namespace stowage::input_limits {

inline constexpr int kNesting = 200;
// What the aliases of one object may expand to.
inline constexpr size_t kAliasBytesPerObject = size_t{16} << 20;
// What the aliases of a whole file may expand to beyond that, for each byte of the file.
inline constexpr size_t kAliasBytesPerInputByte = 200;
inline constexpr int64_t kPodsPerWorkload = 5'000'000;
// What a pool may start with or be held at.
inline constexpr int64_t kNodesPerPool = 200'000;

}  // namespace stowage::input_limits
