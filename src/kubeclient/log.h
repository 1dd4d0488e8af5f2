#pragma once

#include <boost/json/object.hpp>

#include <chrono>
#include <ostream>
#include <string_view>
#include <unordered_set>

#include "base/time.h"

namespace stowage::kubeclient {

inline Instant wall_clock() { return std::chrono::time_point_cast<Duration>(std::chrono::system_clock::now()); }

// Writes one JSON object a line: time, level, msg, and the fields given.
class Log {
 public:
  explicit Log(std::ostream& out) : out_(out) {}

  void info(std::string_view message, const boost::json::object& fields = {}) { write("info", message, fields); }
  void warn(std::string_view message, const boost::json::object& fields = {}) { write("warning", message, fields); }
  void error(std::string_view message, const boost::json::object& fields = {}) { write("error", message, fields); }
  // Writes a repeated message only about once in ten minutes.
  void rate_limited(std::string_view level, std::string_view message, const boost::json::object& fields = {});

 private:
  void write(std::string_view level, std::string_view message, const boost::json::object& fields);

  std::ostream& out_;
  std::unordered_set<uint64_t> said_;
  std::chrono::steady_clock::time_point forget_at_;
};

}  // namespace stowage::kubeclient
