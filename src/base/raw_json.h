#pragma once

#include <memory>
#include <string>
#include <string_view>

namespace stowage {

// Compact JSON text that the engine carries without reading, so that unknown fields survive. Copies share it.
class RawJson {
 public:
  RawJson() = default;
  explicit RawJson(std::string text) : text_(std::make_shared<const std::string>(std::move(text))) {}

  bool empty() const { return view().empty(); }
  std::string_view view() const { return text_ ? std::string_view(*text_) : std::string_view(); }
  friend bool operator==(const RawJson& a, const RawJson& b) { return a.text_ == b.text_ || a.view() == b.view(); }

 private:
  std::shared_ptr<const std::string> text_;
};

}  // namespace stowage
