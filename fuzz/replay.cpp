// Gives each target the files of its corpus, without libFuzzer: stowage_fuzz fuzz/corpus
#include <fmt/core.h>

#include <filesystem>
#include <fstream>
#include <iterator>
#include <vector>

#include "targets.h"

int main(int argc, char** argv) {
  if (argc != 2) return 2;
  for (const stowage::fuzz::ResourceArg& target : stowage::fuzz::targets()) {
    for (const auto& entry : std::filesystem::directory_iterator(std::filesystem::path(argv[1]) / target.name)) {
      fmt::print(stderr, "{}\n", entry.path().string());
      std::ifstream file(entry.path(), std::ios::binary);
      // Not a string, whose final zero would hide a read past the end.
      const std::vector<char> bytes(std::istreambuf_iterator<char>(file), {});
      target.run({bytes.data(), bytes.size()});
    }
  }
}
