#include "base/symbol.h"

#include <absl/container/flat_hash_map.h>

#include <deque>
#include <vector>

namespace stowage {
namespace {

struct SymbolTable {
  std::deque<std::string> storage;  // a deque never moves its strings
  std::vector<std::string_view> texts{""};
  absl::flat_hash_map<std::string_view, uint32_t> ids;
};

SymbolTable& symbol_table() {
  // Never destroyed: symbols stay readable in static destructors, and exit need not free them.
  static SymbolTable* const table = new SymbolTable;
  return *table;
}

}  // namespace

Symbol::Symbol(std::string_view text) {
  if (text.empty()) return;
  SymbolTable& table = symbol_table();
  id_ = table.ids
            .lazy_emplace(text,
                          [&](const auto& construct) {
                            table.texts.emplace_back(table.storage.emplace_back(text));
                            construct(table.texts.back(), static_cast<uint32_t>(table.texts.size() - 1));
                          })
            ->second;
}

std::string_view Symbol::view() const { return symbol_table().texts[id_]; }

}  // namespace stowage
