#include <poll.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <csignal>
#include <cstdlib>
#include <iostream>

#include "cli/cli.h"

#ifdef STOWAGE_TCMALLOC
#include <gperftools/malloc_extension.h>
#include <sys/mman.h>
#endif

namespace {

#ifdef STOWAGE_TCMALLOC
// Grows tcmalloc's heap with few page faults. It maps small steps in one call, and takes huge pages only for a vast
// heap: a virtual machine hands its free ones back to its host, and is slow to get them again.
class HeapGrower final : public SysAllocator {
 public:
  void* Alloc(size_t size, size_t* actual_size, size_t alignment) override {
    constexpr size_t kHugePage = size_t{2} << 20;
    constexpr size_t kInSmallPages = size_t{384} << 20;
    constexpr size_t kStep = size_t{32} << 20;
    asked_ += size;
    if (asked_ <= kInSmallPages || actual_size == nullptr) {
      void* block = system_->Alloc(size, actual_size, alignment);
      // A larger block is an array's, whose end may never be used.
      if (block != nullptr && size <= kHugePage) madvise(block, size, MADV_POPULATE_WRITE);
      return block;
    }
    void* block = system_->Alloc(std::max(size, kStep), actual_size, std::max(alignment, kHugePage));
    if (block != nullptr) madvise(block, *actual_size, MADV_HUGEPAGE);
    return block;
  }

 private:
  SysAllocator* system_ = MallocExtension::instance()->GetSystemAllocator();
  size_t asked_ = 0;
};
#endif

void tune_heap_for_speed() {
#ifdef STOWAGE_TCMALLOC
  MallocExtension::instance()->SetSystemAllocator(new HeapGrower);
  MallocExtension::instance()->SetMemoryReleaseRate(0);
#endif
}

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

stowage::Duration steady_time() {
  return std::chrono::floor<stowage::Duration>(std::chrono::steady_clock::now().time_since_epoch());
}

constexpr int64_t kNotInterrupted = -1;
std::atomic<int64_t> interrupted_at = kNotInterrupted;

// A shell stops a script or a loop only for a program that the signal itself has ended.
void end_by_interrupt() {
  std::signal(SIGINT, SIG_DFL);
  std::raise(SIGINT);
}

void on_interrupt(int /*signal*/) {
  // `timeout` and other wrappers send one Ctrl-C twice: to the program, and to its group.
  constexpr int64_t kEchoMilliseconds = 100;
  const int64_t now = steady_time().count();
  if (interrupted_at == kNotInterrupted) interrupted_at = now;
  if (now - interrupted_at > kEchoMilliseconds) end_by_interrupt();
}

bool is_interrupted() { return interrupted_at != kNotInterrupted; }

void catch_interrupt(bool is_caught) {
  struct sigaction action {};
  sigaction(SIGINT, nullptr, &action);
  // A script's background job ignores Ctrl-C.
  if (action.sa_handler == SIG_IGN || is_interrupted()) return;
  action.sa_handler = is_caught ? on_interrupt : SIG_DFL;
  action.sa_flags = SA_RESTART;
  sigaction(SIGINT, &action, nullptr);
}

// It leaves the stack as it is, which spares freeing a large cluster piece by piece.
void end_program(int status) {
  if (status == stowage::cli::kExitInterrupted) end_by_interrupt();
  std::exit(status);
}

}  // namespace

int main(int argc, char** argv) {
  // `run` waits on the network and lives long, so it is better off with a heap that gives memory back.
  if (argc < 2 || std::string_view(argv[1]) != "run") tune_heap_for_speed();
  std::ios::sync_with_stdio(false);
  // A closed pipe then fails the write, and the exit status still tells how the run went.
  std::signal(SIGPIPE, SIG_IGN);
  const std::string_view called_as = argv[0];
  std::vector<std::string> args(argv + 1, argv + argc);
  if (called_as.ends_with("kubectl_complete-stowage")) args.insert(args.begin(), "__complete");
  return stowage::cli::run_cli(args, {.out = std::cout,
                                      .err = std::cerr,
                                      .screen = screen_of_stdout(called_as),
                                      .color_on_err = wants_color(STDERR_FILENO),
                                      .progress_clock = isatty(STDERR_FILENO) != 0 ? steady_time : nullptr,
                                      .catch_interrupt = catch_interrupt,
                                      .is_interrupted = is_interrupted,
                                      .reader_has_left = reader_has_left,
                                      .may_read_current_cluster = true,
                                      .on_done = end_program});
}
