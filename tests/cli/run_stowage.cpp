#include "cli/run_stowage.h"

#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <iterator>
#include <sstream>

#include "cli/cli.h"

namespace stowage::test {

CliRun run_stowage(std::string_view command, const std::string& input, const printers::Screen& screen) {
  std::filesystem::current_path(STOWAGE_SOURCE_DIR);
  std::istringstream words{std::string(command)};
  std::vector<std::string> args{std::istream_iterator<std::string>(words), {}};
  const std::string path = testing::TempDir() + "stowage-" + std::to_string(getpid()) + ".yaml";
  if (!input.empty()) {
    std::ofstream(path) << input;
    args.insert(args.end(), {"-f", path});
  }
  std::ostringstream out;
  std::ostringstream err;
  const int status = cli::run_cli(args, {.out = out, .err = err, .screen = screen});
  std::filesystem::remove(path);
  return {status, out.str(), err.str()};
}

testing::AssertionResult mentions(const std::string& text, std::string_view part) {
  if (text.find(part) != std::string::npos) return testing::AssertionSuccess();
  return testing::AssertionFailure() << "no \"" << part << "\" in:\n" << text;
}

}  // namespace stowage::test
