#pragma once

#include <string>
#include <string_view>

#include "model/meta.h"

namespace stowage {

// The uid of an object that came without one. The same object gets the same in every run.
std::string derived_uid(std::string_view kind, Symbol ns, std::string_view name, Instant created);
std::string uid_of(std::string_view kind, const ObjectMeta& meta);

}  // namespace stowage
