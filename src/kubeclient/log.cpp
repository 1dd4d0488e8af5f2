#include "kubeclient/log.h"

#include <boost/json/serialize.hpp>

#include "base/random.h"

namespace stowage::kubeclient {

void Log::rate_limited(std::string_view level, std::string_view message, const boost::json::object& fields) {
  if (std::chrono::steady_clock::now() >= forget_at_) {
    said_.clear();
    forget_at_ = std::chrono::steady_clock::now() + 10min;
  }
  if (said_.insert(stable_hash(message, stable_hash(boost::json::serialize(fields)))).second)
    write(level, message, fields);
}

void Log::write(std::string_view level, std::string_view message, const boost::json::object& fields) {
  boost::json::object line{{"time", format_instant(wall_clock())}, {"level", level}, {"msg", message}};
  line.insert(fields.begin(), fields.end());
  out_ << boost::json::serialize(line) + "\n" << std::flush;
}

}  // namespace stowage::kubeclient
