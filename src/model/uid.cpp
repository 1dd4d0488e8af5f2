#include "model/uid.h"

#include "base/format.h"
#include "base/random.h"

namespace stowage {

std::string derived_uid(std::string_view kind, Symbol ns, std::string_view name, Instant created) {
  const auto second = std::chrono::floor<std::chrono::seconds>(created);
  // An object that is deleted and made again within a second is another one.
  const auto fraction = static_cast<uint64_t>((created - second).count()) << 48;
  const uint64_t scope = stable_hash(kind, stable_hash(ns.view(), second.time_since_epoch().count() ^ fraction));
  const uint64_t high = stable_hash(name, scope);
  const uint64_t low = stable_hash(name, ~scope);
  return fmt::format("{:08x}-{:04x}-4{:03x}-{:04x}-{:012x}", high >> 32, high >> 16 & 0xffff, high & 0xfff,
                     0x8000 | low >> 50, low & 0xffffffffffff);
}

std::string uid_of(std::string_view kind, const ObjectMeta& meta) {
  return meta.uid.empty() ? derived_uid(kind, meta.ns, meta.name.view(), meta.created) : meta.uid;
}

}  // namespace stowage
