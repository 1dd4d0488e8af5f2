#pragma once

#include <string>

#include "codec/output.h"
#include "report/comparison.h"
#include "report/screen.h"

namespace stowage {

std::string comparison_text(const Comparison& comparison, const Screen& screen);
// For a pull request. Whatever comes from the input is set as code.
std::string comparison_markdown(const Comparison& comparison);
// For programs. A field, once here, keeps its name and meaning.
std::string comparison_data(const Comparison& comparison, ListFormat format);

}  // namespace stowage
