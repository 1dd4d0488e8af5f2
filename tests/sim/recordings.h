#pragma once

#include <gtest/gtest.h>

#include <boost/json/parse.hpp>
#include <filesystem>
#include <fstream>
#include <set>

#include "yamljson/document.h"

namespace stowage::test {

// Calls `check(json::object)` for each case in a folder of tests/data.
template <class Check>
void for_each_recording(const std::string& folder, Check&& check) {
  std::set<std::filesystem::path> paths;
  for (const auto& entry : std::filesystem::directory_iterator(STOWAGE_SOURCE_DIR "/tests/data/" + folder)) {
    if (entry.path().extension() == ".json") paths.insert(entry.path());
  }
  ASSERT_FALSE(paths.empty());
  for (const std::filesystem::path& path : paths) {
    SCOPED_TRACE(path.stem().string());
    std::ifstream file(path);
    check(json::parse(std::string(std::istreambuf_iterator<char>(file), {})).as_object());
  }
}

}  // namespace stowage::test
