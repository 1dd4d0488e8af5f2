#include <boost/json/serialize.hpp>

#include "apiserver/handlers/handlers.h"
#include "apiserver/limits.h"
#include "apiserver/response_writer.h"

namespace stowage::apiserver {
namespace {

// It holds only its place in the shelf's history. One that falls behind all that is kept is told so, and ends.
class WatchStream final : public http::BodyStream {
 public:
  WatchStream(const RequestInfo& call, SelectionPredicate selection)
      : cache_(call.backend.store.cache(call.kind())),
        selection_(std::move(selection)),
        response_writer_(call),
        seen_(version_asked_for(call)),
        owes_bookmark_(call.url.is_on("sendInitialEvents")) {
    const bool starts_afresh = seen_ == 0 || owes_bookmark_;
    if (!starts_afresh) return;
    seen_ = call.backend.store.version();
    if (owes_bookmark_ || call.url.option("sendInitialEvents").empty()) initial_ = selected_entries(call, selection_);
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
    for (auto revision = cache_.first_after(seen_); revision != cache_.history.end() && out.size() < http::kPieceBytes;
         ++revision) {
      write_change(*revision, out);
      seen_ = revision->version;
    }
    return State::kOpen;
  }

 private:
  static void write_notice(std::string_view type, json::object object, std::string& out) {
    json::object event{{"type", type}};
    event["object"] = std::move(object);
    out.append(json::serialize(event)).append("\n");
  }

  void write_event(std::string_view type, const StoredObject& entry, std::string& out) {
    out.append(R"({"type":")").append(type).append(R"(","object":)");
    response_writer_.write_one(entry, out);
    out += "}\n";
  }

  void write_change(const WatchEvent& revision, std::string& out) {
    const bool was_in = revision.before && selection_.matches(*revision.before);
    if (revision.after && selection_.matches(*revision.after)) {
      write_event(was_in ? "MODIFIED" : "ADDED", *revision.after, out);
    } else if (was_in) {
      write_event("DELETED", revision.before->at_version(revision.version), out);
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

http::Response watch_objects(const RequestInfo& call) {
  SelectionPredicate selection = selection_of(call);
  if (!call.name.empty()) selection.require_name(call.name);
  const int64_t seconds = call.url.number("timeoutSeconds").value_or(0);
  return {.rest = std::make_unique<WatchStream>(call, std::move(selection)),
          .lifetime = seconds > 0 ? std::min(std::chrono::seconds(seconds), limits::kMaxWatch) : limits::kMaxWatch};
}

}  // namespace stowage::apiserver
