#pragma once

#include <stdexcept>
#include <string>
#include <vector>

namespace stowage::apimachinery {

// An item of a Status's `details.causes`.
struct Cause {
  std::string reason;   // "FieldValueRequired"
  std::string field;    // "spec.containers[0].image"
  std::string message;  // "Required value"

  bool operator==(const Cause&) const = default;
};

// A request that an API server would refuse, with the parts of its Status.
class StatusError : public std::runtime_error {
 public:
  StatusError(int status_code, std::string status_reason, const std::string& message,
              std::vector<Cause> status_causes = {})
      : std::runtime_error(message),
        code(status_code),
        reason(std::move(status_reason)),
        causes(std::move(status_causes)) {}

  static StatusError bad_request(const std::string& message) { return {400, "BadRequest", message}; }
  // Kubernetes' answer to an error that it has not classified.
  static StatusError unclassified(const std::string& message) { return {500, "", message}; }

  int code;
  std::string reason;
  std::vector<Cause> causes;
};

}  // namespace stowage::apimachinery
