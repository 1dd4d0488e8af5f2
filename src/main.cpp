#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstdlib>
#include <iostream>

#include "base/heap.h"
#include "cli/cli.h"

namespace {

std::string_view environment(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

bool wants_color(int descriptor) {
  return isatty(descriptor) != 0 && environment("NO_COLOR").empty() && environment("TERM") != "dumb";
}

stowage::Screen screen_of_stdout() {
  stowage::Screen screen{.color = wants_color(STDOUT_FILENO)};
  winsize size{};
  if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0) screen.width = std::max<int>(size.ws_col, 40);
  return screen;
}

}  // namespace

int main(int argc, char** argv) {
  // `run` waits on the network and lives long, so it is better off with a heap that gives memory back.
  if (argc < 2 || std::string_view(argv[1]) != "run") stowage::prefer_huge_pages();
  std::ios::sync_with_stdio(false);
  // A closed pipe then fails the write, and the exit status still tells how the run went.
  std::signal(SIGPIPE, SIG_IGN);
  // std::exit leaves the stack as it is, which spares freeing a large cluster piece by piece.
  return stowage::run_cli({argv + 1, argv + argc}, {.out = std::cout,
                                                    .err = std::cerr,
                                                    .screen = screen_of_stdout(),
                                                    .color_on_err = wants_color(STDERR_FILENO),
                                                    .err_is_terminal = isatty(STDERR_FILENO) != 0,
                                                    .on_done = [](int status) { std::exit(status); }});
}
