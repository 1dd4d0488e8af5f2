#include "base/quantity.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <limits>

namespace stowage {
namespace {

__extension__ using Wide = __int128;

constexpr int64_t kMaxWhole = std::numeric_limits<int64_t>::max();
constexpr Wide kMaxNanos = Wide{kMaxWhole} * 1'000'000'000;
constexpr std::array<std::string_view, 7> kBinarySuffixes{"", "Ki", "Mi", "Gi", "Ti", "Pi", "Ei"};
constexpr std::array<std::string_view, 10> kDecimalSuffixes{"n", "u", "m", "", "k", "M", "G", "T", "P", "E"};

struct QuantitySuffix {
  Quantity::Notation notation;
  int powers_of_ten = 0;
  int powers_of_1024 = 0;
};

std::optional<QuantitySuffix> parse_suffix(std::string_view text) {
  for (int i = 0; i < std::ssize(kDecimalSuffixes); ++i) {
    if (text == kDecimalSuffixes[i]) return QuantitySuffix{Quantity::Notation::kDecimal, 3 * i - 9, 0};
  }
  for (int i = 1; i < std::ssize(kBinarySuffixes); ++i) {
    if (text == kBinarySuffixes[i]) return QuantitySuffix{Quantity::Notation::kBinary, 0, i};
  }
  if (text.size() < 2 || (text[0] != 'e' && text[0] != 'E')) return std::nullopt;
  text.remove_prefix(text[1] == '+' && text.size() > 2 && text[2] != '-' ? 2 : 1);
  int exponent = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), exponent);
  if (error != std::errc{} || end != text.end()) return std::nullopt;
  return QuantitySuffix{Quantity::Notation::kExponent, std::clamp(exponent, -1'000'000, 1'000'000), 0};
}

// Works on decimal digits, so that any number of them is exact.
void multiply_digits(std::string& digits, int factor) {
  int carry = 0;
  for (auto digit = digits.rbegin(); digit != digits.rend(); ++digit) {
    carry += (*digit - '0') * factor;
    *digit = static_cast<char>('0' + carry % 10);
    carry /= 10;
  }
  if (carry > 0) digits.insert(0, std::to_string(carry));
}

// digits x 10^exponent, rounded up and capped.
Wide scale_digits(std::string_view digits, int64_t exponent) {
  const auto whole_digits =
      static_cast<size_t>(std::clamp<int64_t>(std::ssize(digits) + exponent, 0, std::ssize(digits)));
  Wide value = 0;
  for (const char digit : digits.substr(0, whole_digits)) value = std::min(value * 10 + (digit - '0'), kMaxNanos);
  if (digits.find_first_not_of('0', whole_digits) != std::string_view::npos) ++value;
  for (; exponent > 0 && value != 0 && value < kMaxNanos; --exponent) value *= 10;
  return std::min(value, kMaxNanos);
}

}  // namespace

std::optional<Quantity> Quantity::parse(std::string_view text) {
  if (text.empty()) return std::nullopt;
  const bool negative = text[0] == '-';
  if (negative || text[0] == '+') text.remove_prefix(1);

  std::string digits;
  int64_t decimals = 0;
  bool after_point = false;
  for (; !text.empty(); text.remove_prefix(1)) {
    if (text[0] == '.' && !after_point) {
      after_point = true;
    } else if (text[0] >= '0' && text[0] <= '9') {
      digits += text[0];
      decimals += after_point ? 1 : 0;
    } else {
      break;
    }
  }
  const std::optional<QuantitySuffix> suffix = parse_suffix(text);
  if (!suffix || digits.empty()) return std::nullopt;

  for (int i = 0; i < suffix->powers_of_1024; ++i) multiply_digits(digits, 1024);
  const Wide nanos = scale_digits(digits, suffix->powers_of_ten + 9 - decimals);
  const bool below_one = suffix->notation == Notation::kBinary && nanos > 0 && nanos < kOne;
  return Quantity{negative ? -nanos : nanos, below_one ? Notation::kDecimal : suffix->notation};
}

int64_t Quantity::in_units_of(int64_t unit) const {
  const Wide magnitude = nanos_ < 0 ? -nanos_ : nanos_;
  const auto units = static_cast<int64_t>(std::min<Wide>((magnitude + unit - 1) / unit, kMaxWhole));
  return nanos_ < 0 ? -units : units;
}

Quantity Quantity::rounded_to_milli() const {
  const Wide rest = nanos_ % kMilli;
  if (rest == 0) return *this;
  return {nanos_ - rest + (rest > 0 ? kMilli : -kMilli), notation_};
}

Quantity& Quantity::operator+=(const Quantity& other) {
  if (nanos_ == 0) notation_ = other.notation_;
  nanos_ = std::clamp(nanos_ + other.nanos_, -kMaxNanos, kMaxNanos);
  return *this;
}

std::string Quantity::str() const {
  if (nanos_ == 0) return "0";
  if (notation_ == Notation::kBinary && is_whole() && std::abs(value()) >= 1024) {
    int64_t mantissa = value();
    size_t power = 0;
    for (; mantissa % 1024 == 0; ++power) mantissa /= 1024;
    return fmt::format("{}{}", mantissa, kBinarySuffixes[power]);
  }
  Wide mantissa = nanos_;
  int thousands = 0;
  for (; mantissa % 1000 == 0; ++thousands) mantissa /= 1000;
  if (notation_ == Notation::kExponent && thousands != 3) return fmt::format("{}e{}", mantissa, 3 * thousands - 9);
  return fmt::format("{}{}", mantissa, kDecimalSuffixes[thousands]);
}

}  // namespace stowage
