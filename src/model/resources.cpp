#include "model/resources.h"

#include <algorithm>

#include "base/format.h"
#include "model/well_known.h"

namespace stowage {

const Quantity* ResourceList::find(Symbol name) const {
  for (const Entry& entry : entries_) {
    if (entry.name == name) return &entry.amount;
  }
  return nullptr;
}

Quantity ResourceList::get(Symbol name) const {
  const Quantity* amount = find(name);
  return amount != nullptr ? *amount : Quantity{};
}

Quantity& ResourceList::slot(Symbol name) {
  for (Entry& entry : entries_) {
    if (entry.name == name) return entry.amount;
  }
  if (entries_.empty()) entries_.reserve(2);  // nearly every list is CPU and memory
  const auto place = std::find_if(entries_.begin(), entries_.end(), [&](const Entry& e) { return name < e.name; });
  return entries_.insert(place, {name, {}})->amount;
}

void ResourceList::erase(Symbol name) {
  std::erase_if(entries_, [&](const Entry& entry) { return entry.name == name; });
}

void ResourceList::add(const ResourceList& other) {
  for (const Entry& entry : other) slot(entry.name) += entry.amount;
}

void ResourceList::raise_to(const ResourceList& other) {
  for (const Entry& entry : other) {
    Quantity& own = slot(entry.name);
    if (own < entry.amount) own = entry.amount;
  }
}

void ResourceList::fill_from(const ResourceList& other) {
  for (const Entry& entry : other) {
    if (find(entry.name) == nullptr) set(entry.name, entry.amount);
  }
}

Resources Resources::from(const ResourceList& list) {
  Resources resources;
  for (const auto& [name, quantity] : list) {
    const int64_t amount = std::min(name == known::kCpu ? quantity.milli() : quantity.value(), kMax);
    if (name == known::kCpu) {
      resources.milli_cpu = amount;
    } else if (name == known::kMemory) {
      resources.memory = amount;
    } else if (name == known::kEphemeralStorage) {
      resources.ephemeral_storage = amount;
    } else if (name != known::kPods) {
      resources.scalars.push_back({name, amount});
    }
  }
  return resources;
}

int64_t Resources::get(Symbol name) const {
  if (name == known::kCpu) return milli_cpu;
  if (name == known::kMemory) return memory;
  if (name == known::kEphemeralStorage) return ephemeral_storage;
  for (const Scalar& scalar : scalars) {
    if (scalar.name == name) return scalar.amount;
  }
  return 0;
}

void Resources::add_scalars(const Resources& other, int sign) {
  for (const Scalar& scalar : other.scalars) {
    auto own = std::find_if(scalars.begin(), scalars.end(), [&](const Scalar& s) { return !(s.name < scalar.name); });
    if (own == scalars.end() || own->name != scalar.name) own = scalars.insert(own, {scalar.name, 0});
    own->amount += sign * scalar.amount;
    if (own->amount == 0) scalars.erase(own);
  }
}

std::string Resources::str() const {
  std::vector<std::string> parts;
  const auto add = [&](Symbol name, int64_t amount) {
    constexpr int64_t kMiB = int64_t{1} << 20;
    // A VPA asks for odd numbers of bytes.
    const bool is_odd = name == known::kMemory && amount > kMiB && amount % 1000 != 0 && amount % 1024 != 0;
    if (is_odd) return parts.push_back(fmt::format("about {}Mi {}", (amount + kMiB / 2) / kMiB, name));
    if (amount > 0) parts.push_back(fmt::format("{} {}", quantity_of(name, amount).str(), name));
  };
  for (const Symbol name : {known::kCpu, known::kMemory, known::kEphemeralStorage}) add(name, get(name));
  for (const Resources::Scalar& scalar : scalars) add(scalar.name, scalar.amount);
  return fmt::format("{}", fmt::join(parts, ", "));
}

bool is_extended_resource(Symbol name) {
  const std::string_view text = name.view();
  return text.find('/') != std::string_view::npos && text.find("kubernetes.io/") == std::string_view::npos &&
         !text.starts_with("requests.");
}

Quantity quantity_of(Symbol resource, int64_t amount) {
  if (resource == known::kCpu) return Quantity::from_milli(amount);
  const bool bytes =
      resource == known::kMemory || resource == known::kEphemeralStorage || resource.view().starts_with("hugepages-");
  return bytes ? Quantity::from_bytes(amount) : Quantity::from_count(amount);
}

}  // namespace stowage
