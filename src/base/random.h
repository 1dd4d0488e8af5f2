#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "base/check.h"

namespace stowage {

// The same on every machine and in every run, unlike std::hash and absl::Hash.
constexpr uint64_t stable_mix(uint64_t value) {
  value = (value ^ (value >> 30)) * 0xbf58476d1ce4e5b9;
  value = (value ^ (value >> 27)) * 0x94d049bb133111eb;
  return value ^ (value >> 31);
}

constexpr uint64_t stable_hash(std::string_view text, uint64_t seed = 0) {
  uint64_t hash = 0xcbf29ce484222325 ^ stable_mix(seed);
  for (const char c : text) hash = (hash ^ static_cast<unsigned char>(c)) * 0x100000001b3;
  return stable_mix(hash);
}

// SplitMix64. The standard distributions differ between libraries, and a seed must give the same bytes everywhere.
class Random {
 public:
  // Each user names its own stream, so that one more draw in one place changes no other.
  Random(uint64_t seed, std::string_view stream) : state_(stable_hash(stream, seed)) {}

  uint64_t next() { return stable_mix(state_ += 0x9e3779b97f4a7c15); }
  // In [0, bound).
  uint64_t below(uint64_t bound) {
    STOWAGE_CHECK(bound > 0);
    return next() % bound;
  }
  // In [low, high].
  int between(int low, int high) { return low + static_cast<int>(below(static_cast<uint64_t>(high - low) + 1)); }
  // In [0, 1).
  double fraction() { return static_cast<double>(next() >> 11) * 0x1p-53; }
  bool chance(double probability) { return fraction() < probability; }

  template <class Range>
  const auto& pick(const Range& range) {
    return *(std::begin(range) + below(std::size(range)));
  }

 private:
  uint64_t state_;
};

// Appends up to 13 of the vowel-free characters that Kubernetes puts in generated names.
inline void append_name_suffix(std::string& name, uint64_t bits, int length) {
  constexpr std::string_view kAlphabet = "bcdfghjklmnpqrstvwxz2456789";
  for (int i = 0; i < length; ++i, bits /= kAlphabet.size()) name += kAlphabet[bits % kAlphabet.size()];
}

}  // namespace stowage
