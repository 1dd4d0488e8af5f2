#include "kube/reflector.h"

#include <boost/json/monotonic_resource.hpp>
#include <boost/json/parse.hpp>
#include <charconv>

#include "base/format.h"
#include "base/random.h"
#include "codec/decode/values.h"

namespace stowage::kube {
namespace {

constexpr int kPageSize = 500;
// A connection can die without a sign, and this bounds how long that goes unnoticed.
constexpr std::chrono::seconds kWatchLife{180};
constexpr Duration kFirstWatchBackoff = 250ms;
constexpr Duration kLongestWatchBackoff = 5s;
constexpr Duration kLookForResourceEvery = 10s;

struct Listing : std::enable_shared_from_this<Listing> {
  Listing(Api& its_api, const Resource& its_resource) : api(its_api), resource(its_resource) {}

  void ask(std::string_view token) {
    std::string path = fmt::format("{}?limit={}{}{}", resource.path(), kPageSize, query.empty() ? "" : "&", query);
    if (!token.empty()) path += "&continue=" + url_escape(token);
    api.call(Call::get(std::move(path)), [self = shared_from_this()](Reply& page) { self->take(page); });
  }

  void take(Reply& page) {
    if (!page.ok()) return done(page);
    const std::string_view token = fields::metadata_text(page.body, "continue");
    if (!token.empty()) ask(token);
    fields::each(page.body, "items", [&](json::object& item) {
      item["apiVersion"] = resource.api_version;
      item["kind"] = resource.kind;
      each(item);
    });
    if (token.empty()) done(page);
  }

  Api& api;
  Resource resource;
  std::string query;
  std::function<void(json::object&)> each;
  Api::Done done;
};

std::string object_key(const json::object& object) {
  return fmt::format("{}/{}", fields::metadata_text(object, "namespace"), fields::metadata_text(object, "name"));
}

uint64_t version_number(const json::object& object) {
  const std::string_view text = fields::metadata_text(object, "resourceVersion");
  uint64_t number = 0;
  std::from_chars(text.data(), text.data() + text.size(), number);
  return number;
}

uint64_t uid_hash_of(const json::object& object) { return stable_hash(fields::metadata_text(object, "uid")); }

}  // namespace

void list_all(Api& api, const Resource& resource, const std::string& query, std::function<void(json::object&)> each,
              Api::Done done) {
  const auto listing = std::make_shared<Listing>(api, resource);
  listing->query = query;
  listing->each = std::move(each);
  listing->done = std::move(done);
  listing->ask({});
}

Reflector::Reflector(Api& api, const Resource& resource, Listener listener, Need need, std::string query)
    : api_(api), resource_(resource), listener_(std::move(listener)), need_(need), query_(std::move(query)) {
  list();
}

void Reflector::list() {
  ++listing_;
  list_all(
      api_, resource_, query_, [this](json::object& item) { put(item, true); },
      [this](Reply& last_page) { on_listed(last_page); });
}

void Reflector::on_listed(Reply& last_page) {
  const bool is_absent = last_page.status == 404 && need_ == Need::kIfServed;
  if (!last_page.ok() && !is_absent) return fail("list", last_page.error, 0s, true);
  std::vector<std::string> gone;
  for (const auto& [key, known] : known_) {
    if (known.listing != listing_) gone.push_back(key);
  }
  std::ranges::sort(gone);
  for (const std::string& key : gone) remove(key);
  if (is_absent) {
    is_current_ = true;
    api_.loop().after(kLookForResourceEvery, [this] { list(); });
    return;
  }
  version_ = fields::metadata_text(last_page.body, "resourceVersion");
  watch();
}

void Reflector::watch() {
  unread_.clear();
  watch_began_ = api_.loop().now();
  const std::string path =
      fmt::format("{}?watch=true&allowWatchBookmarks=true&timeoutSeconds={}&resourceVersion={}{}{}", resource_.path(),
                  kWatchLife.count(), url_escape(version_), query_.empty() ? "" : "&", query_);
  watch_ = api_.stream(
      path, kWatchLife + 30s, [this](std::string_view data) { on_watch_data(data); },
      [this](Reply& reply, Duration retry_after) { on_watch_end(reply, retry_after); });
}

void Reflector::on_watch_data(std::string_view data) {
  is_current_ = true;
  unread_ += data;
  size_t start = 0;
  for (size_t end = 0; watch_ != 0 && (end = unread_.find('\n', start)) != std::string::npos; start = end + 1) {
    json::monotonic_resource arena(4 * (end - start));
    json::error_code error;
    json::value event =
        json::parse(std::string_view(unread_).substr(start, end - start), error, &arena, {.max_depth = 200});
    if (event.is_object()) {
      on_watch_event(event.get_object());
    } else if (end > start) {
      fail("watch", "an event is no JSON object", 0s, true);
    }
  }
  unread_.erase(0, start);
}

void Reflector::on_watch_event(json::object& event) {
  const std::string_view type = fields::text(event, "type");
  json::object* object = fields::object(event, "object");
  if (object == nullptr) return;
  if (type == "ERROR") return fail("watch", std::string(fields::text(*object, "message")), 0s, true);
  backoff_ = 0s;
  version_ = fields::metadata_text(*object, "resourceVersion");
  if (type == "DELETED") {
    remove(object_key(*object));
  } else if (type != "BOOKMARK") {
    put(*object, false);
  }
}

void Reflector::on_watch_end(Reply& reply, Duration retry_after) {
  watch_ = 0;
  const bool was_brief = api_.loop().now() - watch_began_ < 1s;
  if (!was_brief && reply.status == 200) backoff_ = 0s;
  if (reply.ok() && !was_brief) return watch();
  // After any other failure the server may be a new one, which does not say when it is behind the version asked for.
  fail("watch", reply.ok() ? "it ended at once" : reply.error, retry_after, reply.status != 429 && reply.status != 200);
}

void Reflector::fail(std::string_view step, const std::string& error, Duration retry_after, bool must_list) {
  api_.loop().cancel(std::exchange(watch_, 0));
  is_current_ = false;
  backoff_ = std::clamp(2 * backoff_, kFirstWatchBackoff, kLongestWatchBackoff);
  api_.log().warn(fmt::format("cannot {} {}", step, resource_.plural), {{"error", error}});
  api_.loop().after(std::max(backoff_, retry_after), [this, must_list] { must_list ? list() : watch(); });
}

void Reflector::put(json::object& object, bool is_listed) {
  const std::string key = object_key(object);
  const Known seen{uid_hash_of(object), version_number(object), listing_};
  if (const auto found = known_.find(key); found != known_.end()) {
    Known& known = found->second;
    known.listing = listing_;
    if (known.uid_hash != seen.uid_hash) {
      remove(key);
    } else if (seen.version != 0 && (is_listed ? seen.version == known.version : seen.version <= known.version)) {
      return;
    }
  }
  known_[key] = seen;
  listener_.put(object);
}

void Reflector::remove(const std::string& key) {
  if (known_.erase(key) == 0) return;
  const size_t slash = key.find('/');
  listener_.remove(std::string_view(key).substr(0, slash), std::string_view(key).substr(slash + 1));
}

void Reflector::take_update(json::object& object) {
  // One that is not known has gone meanwhile, and must not come back.
  const auto found = known_.find(object_key(object));
  if (found != known_.end() && found->second.uid_hash == uid_hash_of(object)) put(object, false);
}

std::string Reflector::version_of(std::string_view ns, std::string_view name) const {
  const auto found = known_.find(fmt::format("{}/{}", ns, name));
  return found != known_.end() ? std::to_string(found->second.version) : "";
}

}  // namespace stowage::kube
