#include <absl/strings/str_replace.h>
#include <fmt/core.h>

#include <charconv>

#include "apimachinery/patch/patch.h"
#include "apimachinery/status_error.h"
#include "base/input_limits.h"
#include "base/json_fields.h"
#include "yamljson/document.h"

namespace stowage::apimachinery::patch {
namespace {

constexpr size_t kMaxOperations = 10'000;
// The limit on the values that one patch adds, moves and copies. Each copy can double the object.
constexpr size_t kMaxCopiedBytes = size_t{6} << 20;

// Kubernetes says no more than this about an operation that fails.
[[noreturn]] void refuse_operation() {
  throw StatusError(422, "Invalid", "the server rejected our request due to an error in our request");
}

// Adds roughly the value's size as text to `bytes`, and returns how deeply it nests.
int measure_value(const json::value& value, size_t& bytes) {
  int depth = 0;
  bytes += 2 + fields::text(value).size();
  if (value.is_object()) {
    for (const json::key_value_pair& member : value.get_object()) {
      bytes += member.key().size();
      depth = std::max(depth, 1 + measure_value(member.value(), bytes));
    }
  } else if (value.is_array()) {
    for (const json::value& item : value.get_array()) depth = std::max(depth, 1 + measure_value(item, bytes));
  }
  return depth;
}

// The target of a JSON pointer: a member or item, which need not exist, of a container that does.
class PointerTarget {
 public:
  PointerTarget(json::value& root, std::string_view pointer) : container_(&root) {
    if (!pointer.starts_with('/')) refuse_operation();
    while (true) {
      pointer.remove_prefix(1);
      const std::string_view token = pointer.substr(0, pointer.find('/'));
      key_ = absl::StrReplaceAll(std::string(token), {{"~1", "/"}, {"~0", "~"}});
      pointer.remove_prefix(token.size());
      ++depth_;
      if (container_ == nullptr || !container_->is_structured()) refuse_operation();
      if (pointer.empty()) return;
      container_ = find();
    }
  }

  int depth() const { return depth_; }

  json::value* find() const {
    if (container_->is_object()) return container_->get_object().if_contains(key_);
    return &container_->get_array()[index(container_->get_array().size())];
  }

  json::value take() const {
    json::value* found = find();
    if (found == nullptr) refuse_operation();
    json::value taken = std::move(*found);
    if (container_->is_object()) {
      container_->get_object().erase(key_);
    } else {
      container_->get_array().erase(found);
    }
    return taken;
  }

  void insert(json::value value) const {
    if (json::array* items = container_->if_array()) {
      items->insert(key_ == "-" ? items->end() : items->begin() + index(items->size() + 1), std::move(value));
    } else {
      container_->get_object()[key_] = std::move(value);
    }
  }

 private:
  // A negative one counts from the end.
  size_t index(size_t count) const {
    int64_t at = 0;
    const auto [end, error] = std::from_chars(key_.data(), key_.data() + key_.size(), at);
    if (at < 0) at += static_cast<int64_t>(count);
    if (error != std::errc{} || end != key_.data() + key_.size() || at < 0 || at >= static_cast<int64_t>(count)) {
      refuse_operation();
    }
    return at;
  }

  json::value* container_;
  std::string key_;
  int depth_ = 0;
};

void apply_operation(json::value& root, const json::object& operation, size_t& copied_bytes) {
  const std::string_view verb = fields::text(operation, "op");
  const std::string_view path = fields::text(operation, "path");
  json::value value;
  if (verb == "move" || verb == "copy") {
    const PointerTarget from(root, fields::text(operation, "from"));
    if (from.find() == nullptr) refuse_operation();
    value = verb == "move" ? from.take() : *from.find();
  } else if (const json::value* given = fields::find(operation, "value")) {
    value = *given;
  }
  if (verb == "replace" && path.empty() && value.is_object()) {
    root = std::move(value);
    return;
  }
  const PointerTarget target(root, path);
  const int depth = target.depth() + measure_value(value, copied_bytes);
  if (depth >= input_limits::kNesting || copied_bytes > kMaxCopiedBytes) refuse_operation();
  if (verb == "test") {
    if (target.find() != nullptr ? *target.find() != value : !value.is_null()) refuse_operation();
  } else if (verb == "remove") {
    target.take();
  } else if (verb == "replace" && target.find() != nullptr) {
    *target.find() = std::move(value);
  } else if (verb == "add" || verb == "replace" || verb == "move" || verb == "copy") {
    target.insert(std::move(value));
  } else {
    refuse_operation();
  }
}

void merge_members(json::object& object, const json::object& changes) {
  for (const json::key_value_pair& change : changes) {
    if (change.value().is_null()) {
      object.erase(change.key());
    } else if (change.value().is_object()) {
      merge_members(fields::ensure(object, change.key()), change.value().get_object());
    } else {
      object[change.key()] = change.value();
    }
  }
}

}  // namespace

void apply_json_patch(json::object& object, const json::value& operations) {
  const json::array* list = operations.if_array();
  if (list == nullptr || !std::all_of(list->begin(), list->end(), std::mem_fn(&json::value::is_object))) {
    throw StatusError::bad_request(
        fmt::format("error decoding patch: json: cannot unmarshal {} into Go value of type []handlers.jsonPatchOp",
                    std::string_view(json::to_string(operations.kind()))));
  }
  if (list->size() > kMaxOperations) {
    throw StatusError(413, "RequestEntityTooLarge",
                      fmt::format("Request entity too large: The allowed maximum operations in a JSON patch is {}, "
                                  "got {}",
                                  kMaxOperations, list->size()));
  }
  json::value root = std::move(object);
  size_t copied_bytes = 0;
  for (const json::value& operation : *list) apply_operation(root, operation.get_object(), copied_bytes);
  object = std::move(root.get_object());
}

void apply_merge_patch(json::object& object, const json::value& changes) {
  if (!changes.is_object()) throw StatusError::bad_request("error decoding patch: a merge patch must be an object");
  merge_members(object, changes.get_object());
}

}  // namespace stowage::apimachinery::patch
