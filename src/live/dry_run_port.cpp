#include "live/dry_run_port.h"

#include "base/overloaded.h"

namespace stowage::live {

void DryRunPort::reconcile() {
  for (const auto& [pod, change] : std::exchange(pretences_, {})) {
    if (cluster_.get(pod) != nullptr) cluster_.update(pod, change);
  }
  AnsweringPort::reconcile();
}

// Bindings, taints and resizes get no answer, so the engine takes them to be under way and does not repeat them.
void DryRunPort::carry_out(const Intent& intent, Done done) {
  using Fields = boost::json::object;
  const auto say = [&](std::string_view what, const Fields& fields) { log_.seldom("info", what, fields); };
  const auto name_of_node = [&](NodeId node) { return cluster_[node].meta.name.view(); };
  const auto pretend = [&](PodId pod, std::function<void(Pod&)> change) {
    pretences_.emplace_back(pod, std::move(change));
    done(Outcome::kDone);
  };
  std::visit(
      Overloaded{
          [&](const intent::Bind& bind) {
            say("would bind", {{"pod", cluster_[bind.pod].key()}, {"node", name_of_node(bind.node)}});
          },
          [&](const intent::BindClaim& bind) {
            say("would reserve a volume",
                {{"claim", cluster_[bind.claim].meta.key()}, {"node", name_of_node(bind.node)}});
            done(Outcome::kRefused);
          },
          [&](const intent::MarkUnschedulable& mark) {
            say("would mark as unschedulable",
                {{"pod", cluster_[mark.pod].key()}, {"message", mark.note ? mark.note->message : ""}});
            pretend(mark.pod, [note = mark.note](Pod& pod) { pod.note = note; });
          },
          [&](const intent::Preempt& preempt) {
            say("would preempt", {{"pod", cluster_[preempt.victim].key()}});
            done(Outcome::kRefused);
          },
          [&](const intent::Evict& evict) {
            say("would evict", {{"pod", cluster_[evict.pod].key()}});
            done(Outcome::kRefused);
          },
          [&](const intent::SetDeletionCost& change) {
            say("would set a deletion cost", {{"pod", cluster_[change.pod].key()}, {"cost", change.cost}});
            pretend(change.pod, [cost = change.cost](Pod& pod) { pod.deletion_cost = cost; });
          },
          [&](const intent::ChangeNode& change) {
            for (const Taint& taint : change.add) {
              say("would taint", {{"node", name_of_node(change.node)}, {"taint", taint.key.view()}});
            }
            for (const Symbol key : change.remove) {
              say("would remove a taint", {{"node", name_of_node(change.node)}, {"taint", key.view()}});
            }
          },
          [&](const intent::Resize& resize) {
            say("would resize",
                {{"pool", cluster_[resize.pool].meta.name.view()}, {"zone", resize.zone.view()}, {"by", resize.delta}});
          },
          [&](const intent::DeleteNode& deletion) {
            say("would delete", {{"node", name_of_node(deletion.node)}});
            done(Outcome::kRefused);
          },
          [&](const intent::ProvisionPool& provision) {
            say("would make a pool", {{"pool", provision.pool->meta.name.view()}});
          },
          [&](const intent::RemovePool& removal) {
            say("would remove a pool", {{"pool", cluster_[removal.pool].meta.name.view()}});
          }},
      intent);
}

}  // namespace stowage::live
