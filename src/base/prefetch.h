#pragma once

#include <algorithm>
#include <cstddef>
#include <span>

namespace stowage {

inline constexpr size_t kCacheLine = 64;

// Starts to load an object into the processor's cache, so that the waits for several overlap. Null is harmless.
template <class Object>
[[gnu::always_inline]] inline void prefetch(const Object* object) {
  constexpr size_t kSize = sizeof(Object);  // NOLINT(bugprone-sizeof-expression): the object may be a pointer
  if (object == nullptr) return;
  const auto* bytes = reinterpret_cast<const char*>(object);
#pragma GCC unroll 16
  for (size_t offset = 0; offset < kSize; offset += kCacheLine) __builtin_prefetch(bytes + offset);
  __builtin_prefetch(bytes + kSize - 1);
  // GCC drops the calls of a function that does nothing but prefetch.
  asm volatile("");
}

// The same for an array. The processor finds the rest of a long one by itself.
template <class Item>
[[gnu::always_inline]] inline void prefetch_start_of(std::span<Item> items) {
  constexpr size_t kMostBytes = 1024;
  const std::span<const std::byte> bytes = std::as_bytes(items);
  for (size_t offset = 0; offset < std::min(bytes.size(), kMostBytes); offset += kCacheLine) prefetch(&bytes[offset]);
}

}  // namespace stowage
