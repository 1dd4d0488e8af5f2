#include "base/bit_set.h"

#include <algorithm>
#include <array>
#include <functional>

#include "base/check.h"
#include "base/vector_code.h"

namespace stowage {
namespace {

STOWAGE_VECTOR_CODE int64_t count_bits(const uint64_t* words, size_t from, size_t to) {
  const size_t first = from / BitSet::kWordBits;
  const size_t last = (to - 1) / BitSet::kWordBits;
  int64_t bits = std::popcount(words[first] & BitSet::bits_within(first, from, to));
  for (size_t index = first + 1; index < last; ++index) bits += std::popcount(words[index]);
  return last > first ? bits + std::popcount(words[last] & BitSet::bits_within(last, from, to)) : bits;
}

// A table of them makes half the vector instructions that a shift does.
constexpr std::array<uint64_t, BitSet::kWordBits> kSingleBits = [] {
  std::array<uint64_t, BitSet::kWordBits> bits{};
  for (size_t i = 0; i < bits.size(); ++i) bits[i] = uint64_t{1} << i;
  return bits;
}();

[[gnu::always_inline]] inline uint64_t bits_below(const int64_t* values, uint64_t count, int64_t bound) {
  uint64_t word = 0;
  for (uint64_t i = 0; i < count; ++i) word |= kSingleBits[i] & (values[i] < bound ? ~uint64_t{0} : 0);
  return word;
}

STOWAGE_VECTOR_CODE void find_below(const int64_t* values, size_t count, int64_t bound, uint64_t* __restrict words) {
  for (; count >= BitSet::kWordBits; count -= BitSet::kWordBits, values += BitSet::kWordBits)
    *words++ = bits_below(values, BitSet::kWordBits, bound);
  if (count > 0) *words = bits_below(values, count, bound);
}

}  // namespace

int64_t BitSet::count(size_t from, size_t to) const {
  to = std::min(to, limit());
  return from < to ? count_bits(words_.data(), from, to) : 0;
}

size_t BitSet::nth(int64_t smaller) const {
  STOWAGE_CHECK(smaller < count());
  size_t index = 0;
  for (; std::popcount(words_[index]) <= smaller; ++index) smaller -= std::popcount(words_[index]);
  uint64_t left = words_[index];
  for (; smaller > 0; --smaller) left &= left - 1;
  return index * kWordBits + static_cast<size_t>(std::countr_zero(left));
}

void BitSet::assign_below(std::span<const int64_t> values, int64_t bound) {
  words_.resize((values.size() + kWordBits - 1) / kWordBits);
  find_below(values.data(), values.size(), bound, words_.data());
}

BitSet& BitSet::operator|=(const BitSet& other) {
  words_.resize(std::max(words_.size(), other.words_.size()));
  std::transform(other.words_.begin(), other.words_.end(), words_.begin(), words_.begin(), std::bit_or{});
  return *this;
}

BitSet& BitSet::operator&=(const BitSet& other) {
  words_.resize(std::min(words_.size(), other.words_.size()));
  std::transform(words_.begin(), words_.end(), other.words_.begin(), words_.begin(), std::bit_and{});
  return *this;
}

BitSet& BitSet::operator-=(const BitSet& other) {
  const size_t shared = std::min(words_.size(), other.words_.size());
  for (size_t index = 0; index < shared; ++index) words_[index] &= ~other.words_[index];
  return *this;
}

}  // namespace stowage
