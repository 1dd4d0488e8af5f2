#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

// Reads periods and currencies from the words of a price list.
namespace stowage::csv {

struct Period {
  std::string_view name;
  double hours = 1;
};
// From the shortest.
std::span<const Period> periods();
// The first that a header or a cell names. The "1 year" of a commitment is none.
std::optional<Period> period_in(std::string_view text);
// A title has to be plainer: "Monthly prices", "USD per month".
std::optional<Period> period_in_title(std::string_view title);

// A currency that is worth far less than a dollar, such as "JPY" or "¥"; else empty.
std::string small_currency_in(std::string_view text);
// True if the text has only currencies and periods, as "USD/month" has, or nothing at all.
bool is_price_unit(std::string_view text);

bool names_price(std::string_view name);
bool names_spot(std::string_view name);
bool names_machine_type(std::string_view name);
// CPUs, memory, a discount and the like.
bool names_other_number(std::string_view name);

// "$36.50/mo" has the number "36.50" and the unit "$ /mo". With any other words, the whole cell is the number.
struct Amount {
  std::string number;
  std::string unit;
};
Amount amount_in(std::string_view cell);

}  // namespace stowage::csv
