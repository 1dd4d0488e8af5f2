#pragma once

#include <string>

#include "printers/comparison.h"
#include "printers/screen.h"
#include "yamljson/list_writer.h"

namespace stowage::printers {

std::string comparison_text(const Comparison& comparison, const Screen& screen);
// For a pull request. Whatever comes from the input is set as code.
std::string comparison_markdown(const Comparison& comparison);
// For programs. A field, once here, keeps its name and meaning.
std::string comparison_data(const Comparison& comparison, yamljson::ListFormat format);

}  // namespace stowage::printers
