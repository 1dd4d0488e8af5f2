#pragma once

#include <cstdint>
#include <initializer_list>
#include <string>
#include <utility>
#include <vector>

#include "base/quantity.h"
#include "base/symbol.h"

namespace stowage {

// Resources as a manifest states them, in the order of their names. Absent and zero are different.
class ResourceList {
 public:
  struct Entry {
    Symbol name;
    Quantity amount;
    friend bool operator==(const Entry&, const Entry&) = default;
  };

  const Quantity* find(Symbol name) const;
  // Zero when absent.
  Quantity get(Symbol name) const;
  void set(Symbol name, Quantity amount) { slot(name) = amount; }
  void erase(Symbol name);
  void add(const ResourceList& other);
  // Raises each resource to at least the other's.
  void raise_to(const ResourceList& other);
  // Takes the other's entries for the names that are absent here.
  void fill_from(const ResourceList& other);

  bool empty() const { return entries_.empty(); }
  auto begin() const { return entries_.begin(); }
  auto end() const { return entries_.end(); }
  friend bool operator==(const ResourceList&, const ResourceList&) = default;

 private:
  Quantity& slot(Symbol name);

  std::vector<Entry> entries_;
};

// Resources as the scheduler counts them: CPU in thousandths, the rest in whole units.
struct Resources {
  struct Scalar {
    Symbol name;
    int64_t amount = 0;
    friend bool operator==(const Scalar&, const Scalar&) = default;
  };

  // Amounts are capped here (4 Pi), so that the sum over a node's pods stays far inside int64.
  static constexpr int64_t kMax = int64_t{1} << 52;

  int64_t milli_cpu = 0;
  int64_t memory = 0;
  int64_t ephemeral_storage = 0;
  std::vector<Scalar> scalars;  // extended resources and huge pages

  // Leaves out `pods`.
  static Resources from(const ResourceList& list);

  int64_t get(Symbol name) const;
  // `sign` is how many times: negative to take it away.
  void add(const Resources& other, int sign = 1) {
    milli_cpu += sign * other.milli_cpu;
    memory += sign * other.memory;
    ephemeral_storage += sign * other.ephemeral_storage;
    if (!other.scalars.empty()) add_scalars(other, sign);
  }
  void add_scalars(const Resources& other, int sign);
  bool is_zero() const { return milli_cpu == 0 && memory == 0 && ephemeral_storage == 0 && scalars.empty(); }
  // "500m cpu, 1Gi memory"; empty when there are none.
  std::string str() const;

  friend bool operator==(const Resources&, const Resources&) = default;
};

// "nvidia.com/gpu", but not "hugepages-2Mi" or a name under kubernetes.io.
bool is_extended_resource(Symbol name);
// An amount in the scheduler's units, as a manifest would state it: "250m", "512Mi".
Quantity quantity_of(Symbol resource, int64_t amount);

}  // namespace stowage
