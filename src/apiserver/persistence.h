#pragma once

#include <absl/container/flat_hash_map.h>

#include <map>
#include <optional>

#include "apiserver/backend.h"
#include "apiserver/database.h"

namespace stowage::apiserver {

// Saves and restores a cluster in the folder of --data. Whatever goes wrong is an InputError.
class Persistence {
 public:
  explicit Persistence(const std::string& folder);

  bool holds_cluster() const { return !state_.empty(); }
  // Builds the input that it holds.
  void load(std::optional<sim::SimulationInput>& input, sim::SimulationInputOptions options);
  // Restores the rest of the saved state into a backend that has not run yet, and follows its changes from then on.
  void attach(Backend& backend);
  // Saves what has changed. The clock alone is worth a write only now and then.
  void save(Backend& backend);

 private:
  void read_record(std::string_view key, std::string_view body);
  json::value state(const std::string& name) const;

  Database database_;
  std::vector<StoredObjectPtr> objects_;                       // as read, until `attach`
  std::map<std::string, std::string> state_;                   // as last read or written
  absl::flat_hash_map<std::string, StoredObjectPtr> unsaved_;  // null: removed
  std::optional<uint64_t> steps_saved_;
  uint64_t pools_saved_ = 0;
  Instant clock_saved_ = kInfinitePast;
};

}  // namespace stowage::apiserver
