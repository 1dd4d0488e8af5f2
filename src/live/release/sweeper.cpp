#include "live/release/sweeper.h"

#include <algorithm>

#include "base/format.h"
#include "base/json_fields.h"

namespace stowage::live {
namespace {

constexpr int kSweepPageSize = 500;
constexpr int kMaxSweepPasses = 5;

}  // namespace

Sweeper::Sweeper(kubeclient::Api& api, bool dry_run, Reporter reporter, std::optional<Duration> time_limit)
    : api_(api),
      dry_run_(dry_run),
      reporter_(std::move(reporter)),
      deadline_(time_limit ? now() + *time_limit : http::EventLoop::Clock::time_point::max()) {}

bool Sweeper::sweep(const kubeclient::Resource& resource, const std::string& query, const Visit& visit) {
  const std::string first_page =
      fmt::format("{}?limit={}{}{}", resource.path(), kSweepPageSize, query.empty() ? "" : "&", query);
  std::vector<PendingChange> conflicts;
  for (int pass = 0; pass == 0 || (!conflicts.empty() && pass < kMaxSweepPasses); ++pass) {
    conflicts.clear();
    for (std::string path = first_page; !path.empty();) {
      kubeclient::Reply page = std::move(call_all({kubeclient::Call::get(path)}).front());
      // A token that has expired is answered with 410 and a new one, which goes on from the same place.
      const std::string_view token = fields::metadata_text(page.body, "continue");
      if (!page.ok() && (page.status != 410 || token.empty())) {
        leave({.message = fmt::format("cannot list the {}: {}", resource.plural, page.error)});
        return false;
      }
      path = token.empty() ? "" : first_page + "&continue=" + http::url_escape(token);
      std::vector<PendingChange> writes;
      fields::each(page.body, "items", [&](json::object& item) {
        item["apiVersion"] = resource.api_version;
        item["kind"] = resource.kind;
        const std::string_view uid = fields::metadata_text(item, "uid");
        if (settled_.contains(uid)) return;
        if (auto change = visit(item)) writes.push_back({describe_object(item), std::string(uid), std::move(*change)});
      });
      std::ranges::move(carry_out(std::move(writes)), std::back_inserter(conflicts));
    }
  }
  for (const PendingChange& write : conflicts) give_up(write, "it keeps changing");
  return true;
}

void Sweeper::sweep_one(const kubeclient::Resource& resource, std::string_view name, const Visit& visit) {
  const kubeclient::Reply reply = std::move(call_all({kubeclient::Call::get(resource.path({}, name))}).front());
  if (reply.status == 404) return;
  const std::string object = fmt::format("{} {}", resource.kind, name);
  if (!reply.ok()) return leave({.object = object, .message = "cannot read it: " + reply.error});
  if (std::optional<Change> change = visit(reply.body)) {
    const std::string uid(fields::metadata_text(reply.body, "uid"));
    for (const PendingChange& write : carry_out({{object, uid, std::move(*change)}})) give_up(write, "it has changed");
  }
}

std::vector<Sweeper::PendingChange> Sweeper::carry_out(std::vector<PendingChange> writes) {
  std::vector<PendingChange> conflicts;
  std::vector<kubeclient::Call> calls;
  for (const PendingChange& write : writes) {
    if (dry_run_) {
      settled_.insert(write.uid);
      reporter_.changed(fmt::format("{}: would {}", write.object, write.change.to_do));
    } else {
      calls.push_back(write.change.call);
    }
  }
  std::vector<kubeclient::Call> events;
  for (size_t i = 0; const kubeclient::Reply& reply : call_all(std::move(calls))) {
    PendingChange& write = writes[i++];
    if (reply.ok()) {
      reporter_.changed(fmt::format("{}: {}", write.object, write.change.done));
      if (write.change.event) events.push_back(std::move(*write.change.event));
      if (write.change.then) write.change.then();
    } else if (reply.status == 409) {
      conflicts.push_back(std::move(write));
    } else if (reply.status != 404) {
      give_up(write, reply.error);
    }
  }
  call_all(std::move(events));
  return conflicts;
}

// The replies are shared with the callbacks, which may be made after the deadline.
std::vector<kubeclient::Reply> Sweeper::call_all(std::vector<kubeclient::Call> calls) {
  const auto replies =
      std::make_shared<std::vector<kubeclient::Reply>>(calls.size(), kubeclient::Reply{.error = "time is up"});
  const auto unanswered = std::make_shared<size_t>(0);
  for (size_t i = 0; i < calls.size() && has_time_for(0s); ++i) {
    ++*unanswered;
    api_.call(std::move(calls[i]), [replies, unanswered, i](kubeclient::Reply& reply) {
      --*unanswered;
      if (i < replies->size()) (*replies)[i] = std::move(reply);
    });
  }
  while (*unanswered > 0 && has_time_for(0s)) api_.loop().poll(100ms);
  return std::exchange(*replies, {});
}

void Sweeper::give_up(const PendingChange& write, std::string_view why) {
  settled_.insert(write.uid);
  leave({.object = write.object, .message = fmt::format("cannot {}: {}", write.change.to_do, why)});
}

void Sweeper::leave(const Diagnostic& diagnostic) {
  if (left_.insert(diagnostic.str()).second) reporter_.left(diagnostic);
}

void Sweeper::pause(Duration span) {
  for (const auto end = now() + span; now() < end;) api_.loop().poll(std::chrono::ceil<Duration>(end - now()));
}

std::string describe_object(const json::object& object) {
  const std::string_view ns = fields::metadata_text(object, "namespace");
  return fmt::format("{} {}{}{}", fields::text(object, "kind"), ns, ns.empty() ? "" : "/",
                     fields::metadata_text(object, "name"));
}

kubeclient::Call patch_if_unchanged(const kubeclient::Resource& resource, const json::object& object,
                                    json::object patch) {
  fields::ensure(patch, "metadata")["resourceVersion"] = fields::metadata_text(object, "resourceVersion");
  return kubeclient::Call::merge_patch(
      resource.path(fields::metadata_text(object, "namespace"), fields::metadata_text(object, "name")), patch);
}

}  // namespace stowage::live
