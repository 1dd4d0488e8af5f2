#pragma once

#include <boost/json/value.hpp>

#include <string>
#include <utility>
#include <vector>

#include "yamljson/document.h"
#include "yamljson/text_template.h"

namespace stowage::manifest {

// In a dump, the pods of a workload follow each other and differ in a few values, so they need not be parsed. This sink
// is offered such a pod as its differences from the last document delivered, from which the template was cut. If it
// declines, the pod is parsed and delivered like any other.
using SimilarPodSink =
    std::function<bool(const yamljson::TextTemplate&, std::span<const yamljson::TextTemplate::Filling>)>;

// The type that a list gives to the items that name none: a PodList holds Pods.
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

  ObjectStream(std::string file, Diagnostics& diagnostics, const yamljson::DocumentSink& sink,
               SimilarPodSink similar_pods = {})
      : file_(std::move(file)), diagnostics_(diagnostics), sink_(sink), similar_pods_(std::move(similar_pods)) {}

  // True if this item of a list needs the list's own type.
  static bool lacks_type(const json::value& item);
  void add(json::value& value, const std::shared_ptr<const yamljson::SourceMap>& lines, const ItemType& type = {});

  // Gives the text of the next value to be added, so that similar pods can be recognised.
  void describe_next(ItemText text) { next_text_ = std::move(text); }
  // The size of the pod that `text` starts with if it is similar to the last item, else zero.
  size_t find_similar_pod(std::string_view text);
  // Offers the one that was found to the sink. If this is false, it has to be parsed.
  bool add_similar_pod();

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
  void cut_template(const json::value& item, const ItemText& text, const ItemType& type);
  void unwrap(json::value& value, const std::shared_ptr<const yamljson::SourceMap>& lines, const ItemType& type);
  void unwrap_items(json::array& items, std::string_view field, const std::shared_ptr<const yamljson::SourceMap>& lines,
                    const ItemType& type);

  std::string file_;
  Diagnostics& diagnostics_;
  const yamljson::DocumentSink& sink_;
  SimilarPodSink similar_pods_;
  std::optional<ItemText> next_text_;
  std::string last_prefix_;  // the last pod's name, without its suffix
  std::optional<yamljson::TextTemplate> text_template_;
  std::vector<yamljson::TextTemplate::Filling> fillings_;
  size_t objects_ = 0;
  size_t added_ = 0;
  size_t to_skip_ = 0;
};

}  // namespace stowage::manifest
