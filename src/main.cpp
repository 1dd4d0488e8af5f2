#include <poll.h>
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

// By the time that a failed write is noticed, errno may tell of something else.
bool reader_has_left() {
  pollfd out{.fd = STDOUT_FILENO};
  return poll(&out, 1, 0) == 1 && (out.revents & (POLLERR | POLLHUP)) != 0;
}

stowage::printers::Screen screen_of_stdout(std::string_view called_as) {
  stowage::printers::Screen screen{.color = wants_color(STDOUT_FILENO)};
  if (called_as.ends_with("kubectl-stowage")) screen.program = stowage::cli::kPluginProgram;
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
  const std::string_view called_as = argv[0];
  std::vector<std::string> args(argv + 1, argv + argc);
  if (called_as.ends_with("kubectl_complete-stowage")) args.insert(args.begin(), "__complete");
  // std::exit leaves the stack as it is, which spares freeing a large cluster piece by piece.
  return stowage::cli::run_cli(args, {.out = std::cout,
                                      .err = std::cerr,
                                      .screen = screen_of_stdout(called_as),
                                      .color_on_err = wants_color(STDERR_FILENO),
                                      .err_is_terminal = isatty(STDERR_FILENO) != 0,
                                      .reader_has_left = reader_has_left,
                                      .on_done = [](int status) { std::exit(status); }});
}
