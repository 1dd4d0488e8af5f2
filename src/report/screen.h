#pragma once

namespace stowage {

// Where text for people goes. The defaults are for a pipe or a file.
struct Screen {
  int width = 100;
  bool color = false;
};

}  // namespace stowage
