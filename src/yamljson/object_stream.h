#pragma once

#include <boost/json/value.hpp>

#include <string>
#include <utility>
#include <vector>

#include "yamljson/document.h"
#include "yamljson/similar_pods.h"

namespace stowage::yamljson {

// "spec.containers[0].env" is "spec", "containers", "0", "env".
std::vector<std::string_view> split_field(std::string_view field);

// Memory for one document, freed at once when its last value goes.
json::storage_ptr document_storage(size_t expected_bytes);

std::string too_large_message();
inline constexpr std::string_view kTooLargeFix =
    "no cluster stores such an object: look for a quote or bracket that is never closed, and give each List as a file "
    "or document of its own";

// What a list says of the items that do not name their own type: a PodList holds Pods.
struct ItemType {
  std::string api_version;
  std::string kind;

  static ItemType of_list(const json::object& list);
};

// Turns the values that a parser finds into documents: it opens lists, and skips empty values.
class ObjectStream {
 public:
  // Ends the reading of a file, once the reason has been reported.
  struct Stop {};
  // The text of an item of a list, and on request the parts of it that are its keys and leaves.
  struct ItemText {
    std::string_view text;
    std::function<std::vector<std::string_view>()> scalars;
  };

  ObjectStream(std::string file, Diagnostics& diagnostics, const DocumentSink& sink, SimilarPodSink siblings = {})
      : file_(std::move(file)), diagnostics_(diagnostics), sink_(sink), siblings_(std::move(siblings)) {}

  // Whether this item of a list needs the list's own type.
  static bool lacks_type(const json::value& item);
  void add(json::value& value, const std::shared_ptr<const SourceMap>& lines, const ItemType& type = {});

  // Says what the next value to be added was parsed from, so that its siblings can be recognised.
  void describe_next(ItemText text) { next_text_ = std::move(text); }
  // The size of the sibling of the last item that `text` starts with, or zero.
  size_t find_sibling(std::string_view text);
  // Offers the one that was found to the sink. If this is false, it has to be parsed.
  bool add_sibling();

  // A second parser may take over a value that the first gave up on. It must not deliver the same items again.
  void start_value() { added_ = 0; }
  void restart_value() {
    to_skip_ += std::exchange(added_, 0);
    next_text_.reset();
  }
  void end_value() { to_skip_ = 0; }

  // Throws Stop after too many errors or objects.
  void check_limits();

  void error(int line, std::string message, std::string fix);
  void warn(int line, std::string message, std::string fix);
  void note(int line, std::string message);

 private:
  void cut_stencil(const json::value& item, const ItemText& text, const ItemType& type);
  void unwrap(json::value& value, const std::shared_ptr<const SourceMap>& lines, const ItemType& type);
  void unwrap_items(json::array& items, std::string_view field, const std::shared_ptr<const SourceMap>& lines,
                    const ItemType& type);

  std::string file_;
  Diagnostics& diagnostics_;
  const DocumentSink& sink_;
  SimilarPodSink siblings_;
  std::optional<ItemText> next_text_;
  std::string last_family_;  // the last pod's name, without its suffix
  std::optional<TextTemplate> text_template_;
  std::vector<TextTemplate::Filling> fillings_;
  size_t objects_ = 0;
  size_t added_ = 0;
  size_t to_skip_ = 0;
};

}  // namespace stowage::yamljson
