#pragma once

#include <gtest/gtest.h>

#include <string>
#include <string_view>

#include "printers/text.h"

namespace stowage::test {

struct CliRun {
  int status = 0;
  std::string out;
  std::string err;
};

// Runs the program in this process, from the project's folder. `command` is split at spaces.
// `input`, if there is any, is given to it as one more file.
CliRun run_stowage(std::string_view command, const std::string& input = "",
                   const printers::Screen& screen = {.width = 400});

testing::AssertionResult mentions(const std::string& text, std::string_view part);

}  // namespace stowage::test
