#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <stdexcept>
#include <string>
#include <vector>

namespace stowage {

enum class Severity : uint8_t { kNote, kWarning, kError };

// A message to the user about their input. Every part but the message may be absent.
struct Diagnostic {
  std::string file;
  int line = 0;
  std::string object;  // "Deployment default/web"
  std::string field;   // "spec.template.spec.containers[0].image"
  std::string message;
  std::string fix;
  Severity severity = Severity::kError;

  // "app.yaml:12: error: Deployment default/web: spec.replicas: must not be negative", and the fix on a second line.
  std::string str() const;
};

// Bad input or usage that ends the command with exit status 2.
class InputError : public std::runtime_error {
 public:
  explicit InputError(const Diagnostic& diagnostic) : std::runtime_error(diagnostic.str()) {}
};

// Collects diagnostics, so that one run reports all of them. A repeat is kept once.
class Diagnostics {
 public:
  void error(Diagnostic diagnostic) { add(std::move(diagnostic), Severity::kError); }
  void warn(Diagnostic diagnostic) { add(std::move(diagnostic), Severity::kWarning); }
  // A note reports an assumption that was made, or something that was left out.
  void note(Diagnostic diagnostic) { add(std::move(diagnostic), Severity::kNote); }

  // Keeps the severity that it has.
  void add(Diagnostic diagnostic) {
    const Severity severity = diagnostic.severity;
    add(std::move(diagnostic), severity);
  }

  // Counts the mentions of `topic`, this one included, so that a warning need not be repeated for every object.
  int count_mention(const std::string& topic) { return ++mentions_[topic]; }

  bool has_errors() const { return error_count_ > 0; }
  // Counts repeats too, so a caller can tell whether a step failed.
  int error_count() const { return error_count_; }
  const std::vector<Diagnostic>& all() const { return all_; }

 private:
  void add(Diagnostic diagnostic, Severity severity);

  std::vector<Diagnostic> all_;
  std::set<std::string> seen_;
  std::map<std::string, int> mentions_;
  int error_count_ = 0;
};

}  // namespace stowage
