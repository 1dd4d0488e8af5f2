#include "base/symbol.h"

#include <memory_resource>
#include <vector>

#include "base/slot_index.h"

namespace stowage {
namespace {

struct SymbolTable {
  std::pmr::monotonic_buffer_resource storage;  // the texts side by side, each with a NUL after it
  std::vector<std::string_view> texts{""};
  SlotIndex ids;

  std::optional<uint32_t> find(size_t hash, std::string_view text) const {
    return ids.find(hash, [&](uint32_t id) { return texts[id] == text; });
  }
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
  const size_t hash = hash_text(text);
  if (const std::optional<uint32_t> known = table.find(hash, text)) {
    id_ = *known;
    return;
  }
  auto* copy = static_cast<char*>(table.storage.allocate(text.size() + 1, 1));
  copy[text.copy(copy, text.size())] = '\0';
  id_ = static_cast<uint32_t>(table.texts.size());
  table.texts.emplace_back(copy, text.size());
  table.ids.insert(hash, id_);
  texts_ = table.texts.data();
}

std::optional<Symbol> Symbol::find(std::string_view text) {
  const std::optional<uint32_t> id = text.empty() ? 0 : symbol_table().find(hash_text(text), text);
  if (!id) return std::nullopt;
  Symbol symbol;
  symbol.id_ = *id;
  return symbol;
}

}  // namespace stowage
