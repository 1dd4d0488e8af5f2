#pragma once

#include <bit>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

namespace stowage {

// A set of small numbers, such as node slots, with a bit for each. It grows as members come, and sets of different
// lengths combine.
class BitSet {
 public:
  static constexpr size_t kWordBits = 64;

  BitSet() = default;
  explicit BitSet(std::vector<uint64_t> words) : words_(std::move(words)) {}

  static uint64_t bit_of(size_t member) { return uint64_t{1} << (member % kWordBits); }
  // The bits of a word that lie from `from` on and before `to`. Some of them do.
  static uint64_t bits_within(size_t word_index, size_t from, size_t to);

  // Every member is below this.
  size_t limit() const { return words_.size() * kWordBits; }
  uint64_t word(size_t index) const { return index < words_.size() ? words_[index] : 0; }
  bool contains(size_t member) const { return (word(member / kWordBits) & bit_of(member)) != 0; }
  int64_t count() const { return count(0, limit()); }
  // Counts the members from `from` up to, but without, `to`.
  int64_t count(size_t from, size_t to) const;
  // The member that has `smaller` members below it. There must be one.
  size_t nth(int64_t smaller) const;

  // Visits the members from `from` up to, but without, `to` in order, and returns whether one made `stops` true.
  template <class Stops>
  bool any_of(size_t from, size_t to, Stops&& stops) const {
    for (size_t index = from / kWordBits; from < to && index * kWordBits < to && index < words_.size(); ++index) {
      for (uint64_t left = words_[index] & bits_within(index, from, to); left != 0; left &= left - 1) {
        if (stops(static_cast<uint32_t>(index * kWordBits) + static_cast<uint32_t>(std::countr_zero(left))))
          return true;
      }
    }
    return false;
  }
  template <class Stops>
  bool any_of(Stops&& stops) const {
    return any_of(0, limit(), stops);
  }
  template <class Visit>
  void for_each(Visit&& visit) const {
    any_of([&](uint32_t member) {
      visit(member);
      return false;
    });
  }

  void insert(size_t member) {
    if (member >= limit()) words_.resize(member / kWordBits + 1);
    words_[member / kWordBits] |= bit_of(member);
  }
  void erase(size_t member) {
    if (member < limit()) words_[member / kWordBits] &= ~bit_of(member);
  }
  void clear() { words_.clear(); }
  // Becomes the places of the values that are below `bound`.
  void assign_below(std::span<const int64_t> values, int64_t bound);

  BitSet& operator|=(const BitSet& other);
  BitSet& operator&=(const BitSet& other);
  BitSet& operator-=(const BitSet& other);

 private:
  std::vector<uint64_t> words_;
};

inline uint64_t BitSet::bits_within(size_t word_index, size_t from, size_t to) {
  const size_t first = word_index * kWordBits;
  const uint64_t all = ~uint64_t{0};
  return (from > first ? all << (from - first) : all) & (to < first + kWordBits ? ~(all << (to - first)) : all);
}

}  // namespace stowage
