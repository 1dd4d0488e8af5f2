#pragma once

#include <string>

#include "cli/command_line.h"

// The files that come with the program. It finds them from its own place, so an installed tree can be moved.
namespace stowage::cli {

// The end of the program's help, which says where they are. Empty for a program that was copied without them.
std::string where_files_are();

// Lets `-f examples/shop`, as the manual writes it, work in any folder that has no examples of its own.
void find_installed_examples(CommandLine& command_line, Diagnostics& diagnostics);

}  // namespace stowage::cli
