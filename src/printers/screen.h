#pragma once

namespace stowage::printers {

// Where text for people goes. The defaults are for a pipe or a file.
struct Screen {
  int width = 100;
  bool color = false;
  const char* program = "stowage";  // as the user types it, for the commands that are suggested
};

}  // namespace stowage::printers
