#include "csv/prices/price_words.h"

#include <absl/algorithm/container.h>
#include <absl/strings/ascii.h>
#include <absl/strings/str_replace.h>
#include <fmt/core.h>

#include <array>
#include <vector>

#include "base/strings.h"
#include "csv/csv.h"

namespace stowage::csv {
namespace {

constexpr std::array<Period, 7> kPeriods{{{"second", 1.0 / 3600},
                                          {"minute", 1.0 / 60},
                                          {"hour", 1},
                                          {"day", 24},
                                          {"week", 168},
                                          {"month", 730},
                                          {"year", 8760}}};

std::optional<Period> period_named(std::string_view word) {
  static const std::array<std::vector<std::string_view>, kPeriods.size()> names{{
      {"second", "sec"},
      {"minute"},
      {"hour", "hourly", "h", "hr", "hrs", "stunde", "heure", "hora"},
      {"day", "daily", "tag", "jour"},
      {"week", "weekly", "wk", "woche"},
      {"month", "monthly", "mo", "mon", "mth", "monat", "monatlich", "mois", "mensuel", "mes", "mensual"},
      {"year", "yearly", "yr", "annual", "annually", "annum", "jahr"},
  }};
  // As in "pricepermonth".
  if (const size_t per = word.find("per"); per != std::string_view::npos) word.remove_prefix(per + 3);
  for (size_t i = 0; i < names.size(); ++i) {
    if (absl::c_linear_search(names[i], word)) return kPeriods[i];
  }
  return std::nullopt;
}

// With "/" as the word "per", and without currency signs.
std::vector<std::string> price_words_of(std::string_view text) {
  return words_of(absl::StrReplaceAll(
      std::string(text), {{"/", " per "}, {"€", " "}, {"£", " "}, {"¥", " "}, {"円", " "}, {"₹", " "}, {"₩", " "}}));
}

bool is_per(std::string_view word) { return has_word(word, {"per", "pro", "par", "por", "a", "an"}); }

bool is_small_currency(std::string_view word) {
  return has_word(word, {"jpy", "yen", "inr", "krw", "cny", "rmb", "brl", "mxn", "sek", "nok", "dkk", "czk", "huf",
                         "idr", "zar", "hkd", "twd"});
}

bool is_currency(std::string_view word) {
  return is_small_currency(word) ||
         has_word(word, {"usd", "us", "dollars", "eur", "euro", "euros", "gbp", "chf", "cad", "aud"});
}

// The period that the word at `at` names, given the word before it.
std::optional<Period> period_at(const std::vector<std::string>& words, size_t at) {
  const std::string_view before = at > 0 ? std::string_view(words[at - 1]) : "";
  if (has_word(before, {"1", "3", "one", "three", "updated", "billed", "paid"})) return std::nullopt;
  if (before != "per") return period_named(words[at]);
  return period_named(words[at] == "min" ? "minute"
                      : words[at] == "s" ? "second"
                      : words[at] == "d" ? "day"
                                         : words[at]);
}

}  // namespace

std::span<const Period> periods() { return kPeriods; }

std::optional<Period> period_in(std::string_view text) {
  const std::vector<std::string> words = price_words_of(text);
  for (size_t i = 0; i < words.size(); ++i) {
    if (const std::optional<Period> period = period_at(words, i)) return period;
  }
  return std::nullopt;
}

std::optional<Period> period_in_title(std::string_view title) {
  const std::vector<std::string> words = price_words_of(title);
  for (size_t i = 0; i < words.size(); ++i) {
    const bool is_plain = words[i].ends_with("ly") || words[i] == "annual" || (i > 0 && is_per(words[i - 1]));
    if (const std::optional<Period> period = period_at(words, i); period && is_plain) return period;
  }
  return std::nullopt;
}

std::string small_currency_in(std::string_view text) {
  for (const std::string_view sign : {"¥", "円", "₹", "₩"}) {
    if (strings::contains(text, sign)) return std::string(sign);
  }
  const std::vector<std::string> words = price_words_of(text);
  const auto found = absl::c_find_if(words, is_small_currency);
  return found != words.end() ? absl::AsciiStrToUpper(*found) : "";
}

bool is_price_unit(std::string_view text) {
  const std::vector<std::string> words = price_words_of(text);
  for (size_t i = 0; i < words.size(); ++i) {
    if (!is_currency(words[i]) && !is_per(words[i]) && words[i] != "in" && !period_at(words, i)) return false;
  }
  return !strings::contains(text, '%');
}

bool names_price(std::string_view name) {
  return has_word(name, {"price", "prices", "cost", "costs", "demand", "ondemand", "usd", "hour", "hourly", "month",
                         "monthly", "priceperhour", "pricepermonth", "preis", "kosten", "prix", "precio"});
}

bool names_spot(std::string_view name) { return has_word(name, {"spot", "spotprice", "spotpreis", "preemptible"}); }

bool names_machine_type(std::string_view name) {
  return has_word(name, {"type", "typ", "machine", "machinetype", "instance", "instancetype", "name", "sku"});
}

bool names_other_number(std::string_view name) {
  const bool is_share = strings::contains(name, '%') || has_word(name, {"discount", "saving", "savings", "percent"});
  return (is_share && !has_word(name, {"price", "cost"})) ||
         has_word(name, {"cpu", "cpus", "vcpu", "vcpus", "core", "cores", "memory", "mem", "ram", "gib", "gpus", "pods",
                         "count", "nodes", "quantity", "qty", "interruption", "interruptions"});
}

Amount amount_in(std::string_view cell) {
  const size_t last = cell.find_last_of("0123456789");
  if (last == std::string_view::npos) return {is_price_unit(cell) ? "" : std::string(cell)};
  const size_t first = cell.find_first_of("0123456789.,-");
  std::string unit = fmt::format("{} {}", cell.substr(0, first), cell.substr(last + 1));
  if (!is_price_unit(unit)) return {std::string(cell)};
  return {absl::StrReplaceAll(std::string(cell.substr(first, last + 1 - first)), {{"$", ""}}), std::move(unit)};
}

}  // namespace stowage::csv
