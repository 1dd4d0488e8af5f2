#pragma once

#include <string>
#include <string_view>

// What ends up in a manifest by mistake.
namespace stowage::yamljson {

// The size of the warnings of kubectl and Helm at the top of a text, which `2>&1` saves with their output.
size_t tool_warnings_size(std::string_view text);

// For a line that was not understood: the fix if it shows where it came from, else nothing.
std::string fix_for_stray_text(std::string_view line);

}  // namespace stowage::yamljson
