#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/symbol.h"

namespace stowage {

// An object as a user names it: "deployment/web". A zone counts as a kind here, and stands for its nodes.
struct ResourceArg {
  Symbol kind;  // "Deployment", "Node", "NodePool", "Zone", ...
  Symbol ns;    // empty for cluster-wide kinds
  std::string name;
  bool is_volcano_job = false;  // else the kind Job finds a Volcano Job only if no Job has that name

  // Reads the kind in kubectl's spellings: "Pod", "pods", "po", "deployment.apps". `ns` is dropped for a
  // cluster-wide kind, and is `default` when empty.
  static std::optional<ResourceArg> of(std::string_view kind, std::string_view name, Symbol ns = {});
  // The same, but a word that neither names nor misspells a kind stands for a custom resource that owns pods.
  static std::optional<ResourceArg> of_any_kind(std::string_view kind, std::string_view name, Symbol ns = {});
  // The kind in a spelling that `of` reads back.
  std::string_view spelled_kind() const { return is_volcano_job ? "vcjob" : kind.view(); }
  // "deployment/web"
  std::string str() const;
};

// A kind as messages spell it: "deployment", "pool".
std::string typed_kind(std::string_view kind);
// The kind that `typed` most likely misspells.
std::optional<std::string> likely_kind(std::string_view typed);

}  // namespace stowage
