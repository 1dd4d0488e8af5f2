#pragma once

#include <list>

#include "cloud/provider.h"
#include "live/answering_port.h"
#include "live/mirror.h"

namespace stowage::live {

// The engine's intents as patches and subresources of a real API server, and as requests to the provider.
class ApiPort final : public AnsweringPort {
 public:
  ApiPort(Cluster& cluster, kube::Api& api, Mirror& mirror, Provider& provider)
      : cluster_(cluster), api_(api), mirror_(mirror), provider_(provider) {}

  Wakeup wakeup() const override;
  void reconcile() override;
  // Sends a call about an object, after those before it about the same one. An answer that is the object shows in the
  // cluster before `done` is called.
  void write(const kube::Resource& resource, Symbol ns, std::string_view name, kube::Call call, Done done);

 private:
  struct HeldBinding {
    intent::Bind bind;
    Done done;
    Instant deadline;
  };

  using DoneWithError = std::function<void(Outcome, const std::string& error)>;

  void send_write(const kube::Resource& resource, Symbol ns, std::string_view name, kube::Call call,
                  DoneWithError done);
  void carry_out(const Intent& intent, Done done) override;
  void take(const intent::Bind& bind, Done done);
  void take(const intent::BindClaim& bind, Done done);
  void take(const intent::MarkUnschedulable& mark, Done done);
  void take(const intent::Preempt& preempt, Done done);
  void take(const intent::Evict& evict, Done done);
  void take(const intent::SetDeletionCost& change, Done done);
  void take(const intent::ChangeNode& change, Done done, int tries_left = 3);
  void take(const intent::Resize& resize, Done done) { provider_.resize(resize, std::move(done)); }
  void take(const intent::DeleteNode& deletion, Done done) { provider_.delete_node(deletion.node, std::move(done)); }
  void take(const intent::ProvisionPool& provision, const Done& done) { done(provider_.provision(*provision.pool)); }
  void take(const intent::RemovePool& removal, const Done& done) { done(provider_.remove_empty(removal.pool)); }
  // False while the pod's claims are still being bound.
  bool try_binding(HeldBinding& held);
  void report_scheduler_error(PodId id, const std::string& message);
  void write(const Pod& pod, kube::Call call, Done done) {
    write(kube::kPods, pod.ns(), pod.name, std::move(call), std::move(done));
  }

  Cluster& cluster_;
  kube::Api& api_;
  Mirror& mirror_;
  Provider& provider_;
  // For each pod whose mark is under way, the newest since. Every new node changes the message of every waiting pod.
  absl::flat_hash_map<PodId, std::optional<std::pair<intent::MarkUnschedulable, Done>>> next_marks_;
  std::list<HeldBinding> held_;
  Instant next_look_at_held_ = kNever;
};

}  // namespace stowage::live
