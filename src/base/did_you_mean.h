#pragma once

#include <optional>
#include <span>
#include <string_view>

namespace stowage {

// The known word that `typed` most likely misspells, if one is close enough. Case is ignored.
std::optional<std::string_view> did_you_mean(std::string_view typed, std::span<const std::string_view> known);

}  // namespace stowage
