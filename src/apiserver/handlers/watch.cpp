#include <boost/json/serialize.hpp>

#include "apiserver/handlers/handlers.h"
#include "apiserver/limits.h"
#include "apiserver/response_writer.h"

namespace stowage::apiserver {
namespace {

// A watch holds only its place in the cache's history. One that falls behind all that is kept gets 410 Gone, and ends.
class WatchStream final : public http::BodyStream {
 public:
  WatchStream(const RequestInfo& info, SelectionPredicate selection)
      : cache_(info.backend.store.cache(info.kind())),
        selection_(std::move(selection)),
        response_writer_(info),
        seen_(version_asked_for(info)),
        owes_bookmark_(info.url.is_on("sendInitialEvents")) {
    const bool starts_afresh = seen_ == 0 || owes_bookmark_;
    if (!starts_afresh) return;
    seen_ = info.backend.store.version();
    if (owes_bookmark_ || info.url.option("sendInitialEvents").empty()) initial_ = selected_objects(info, selection_);
    std::reverse(initial_.begin(), initial_.end());
  }

  State next(std::string& out) override {
    for (; !initial_.empty(); initial_.pop_back()) {
      if (out.size() >= http::kPieceBytes) return State::kOpen;
      write_event("ADDED", *initial_.back(), out);
    }
    if (std::exchange(owes_bookmark_, false)) {
      json::object mark = response_writer_.type();
      mark["metadata"] = json::object{{"resourceVersion", std::to_string(seen_)},
                                      {"annotations", json::object{{"k8s.io/initial-events-end", "true"}}}};
      write_notice("BOOKMARK", std::move(mark), out);
    }
    if (seen_ < cache_.forgotten) {
      write_notice("ERROR", failure_status(expired(seen_, cache_)), out);
      return State::kEnded;
    }
    if (seen_ >= cache_.changed) return State::kOpen;
    for (auto change = cache_.first_after(seen_); change != cache_.history.end() && out.size() < http::kPieceBytes;
         ++change) {
      write_change(*change, out);
      seen_ = change->version;
    }
    return State::kOpen;
  }

 private:
  static void write_notice(std::string_view type, json::object object, std::string& out) {
    json::object event{{"type", type}};
    event["object"] = std::move(object);
    out.append(json::serialize(event)).append("\n");
  }

  void write_event(std::string_view type, const StoredObject& stored, std::string& out) {
    out.append(R"({"type":")").append(type).append(R"(","object":)");
    response_writer_.write_one(stored, out);
    out += "}\n";
  }

  void write_change(const WatchEvent& change, std::string& out) {
    const bool was_in = change.before && selection_.matches(*change.before);
    if (change.after && selection_.matches(*change.after)) {
      write_event(was_in ? "MODIFIED" : "ADDED", *change.after, out);
    } else if (was_in) {
      write_event("DELETED", change.before->at_version(change.version), out);
    }
  }

  const WatchCache& cache_;
  SelectionPredicate selection_;
  ResponseWriter response_writer_;
  uint64_t seen_;
  bool owes_bookmark_;
  std::vector<StoredObjectPtr> initial_;  // last first
};

}  // namespace

http::Response watch_objects(const RequestInfo& info) {
  SelectionPredicate selection = selection_of(info);
  if (!info.name.empty()) selection.require_name(info.name);
  const int64_t seconds = info.url.number("timeoutSeconds").value_or(0);
  return {.rest = std::make_unique<WatchStream>(info, std::move(selection)),
          .lifetime = seconds > 0 ? std::min(std::chrono::seconds(seconds), limits::kMaxWatch) : limits::kMaxWatch};
}

}  // namespace stowage::apiserver
