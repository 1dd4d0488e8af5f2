#pragma once

#include <vector>

#include "model/node.h"

// The annotations by which Stowage knows its own cordon and taints in a cluster that it shares with others.
namespace stowage {

inline const Symbol kOwnCordonAnnotation{"stowage.dev/cordoned"};  // "true"
inline const Symbol kOwnTaintsAnnotation{"stowage.dev/taints"};    // KEY[,KEY]

// An annotation counts only while the node has the cordon or the taint that it names.
bool has_own_cordon(const Node& node);
std::vector<Symbol> own_taint_keys(const Node& node);
bool has_own_taint(const Node& node, Symbol key);

}  // namespace stowage
