#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace stowage {

// A Kubernetes quantity, exact to a billionth. It remembers its notation so that it prints as Kubernetes prints it.
class Quantity {
 public:
  enum class Notation : uint8_t { kDecimal, kBinary, kExponent };

  Quantity() = default;
  static std::optional<Quantity> parse(std::string_view text);
  static Quantity from_milli(int64_t thousandths) { return {Nanos{thousandths} * kMilli, Notation::kDecimal}; }
  static Quantity from_count(int64_t count) { return {Nanos{count} * kOne, Notation::kDecimal}; }
  static Quantity from_bytes(int64_t bytes) { return {Nanos{bytes} * kOne, Notation::kBinary}; }

  // Both round away from zero and stop at the limits of int64.
  int64_t value() const { return in_units_of(kOne); }
  int64_t milli() const { return in_units_of(kMilli); }
  // Rounds up to a thousandth, as SetDefaults_ResourceList does.
  Quantity rounded_to_milli() const;

  bool is_zero() const { return nanos_ == 0; }
  bool is_negative() const { return nanos_ < 0; }
  bool is_whole() const { return nanos_ % kOne == 0; }
  // The canonical form: "0.5" is "500m" and "1.5Gi" is "1536Mi".
  std::string str() const;

  Quantity& operator+=(const Quantity& other);
  Quantity& operator-=(const Quantity& other) { return *this += Quantity{-other.nanos_, other.notation_}; }
  friend bool operator==(const Quantity& a, const Quantity& b) { return a.nanos_ == b.nanos_; }
  friend bool operator<(const Quantity& a, const Quantity& b) { return a.nanos_ < b.nanos_; }
  friend bool operator>(const Quantity& a, const Quantity& b) { return b < a; }

 private:
  __extension__ using Nanos = __int128;
  static constexpr int64_t kMilli = 1'000'000;
  static constexpr int64_t kOne = 1'000'000'000;

  Quantity(Nanos nanos, Notation notation) : nanos_(nanos), notation_(notation) {}
  int64_t in_units_of(int64_t unit) const;

  Nanos nanos_ = 0;
  Notation notation_ = Notation::kDecimal;
};

}  // namespace stowage
