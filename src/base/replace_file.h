#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <system_error>

namespace stowage {

enum class Readers : uint8_t {
  kOwner,    // mode 0600
  kAsUsual,  // the mode that the file has, else what the umask allows
};

// Replaces the file in one step, through a link and not in its place. After an error it is as it was.
// A device or a pipe is simply written to.
std::error_code replace_file(const std::string& path, std::string_view text, Readers readers);

// The error that replace_file would give now. Nothing is changed.
std::error_code check_replaceable(const std::string& path);

}  // namespace stowage
