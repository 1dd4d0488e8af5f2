#pragma once

#include <absl/container/flat_hash_map.h>

#include <functional>
#include <vector>

#include "cluster/cluster.h"
#include "cluster/controller.h"
#include "cluster/port.h"

namespace stowage::live {

// A port whose outcomes come from anywhere, and are told to their senders between the engine's steps.
class AnsweringPort : public Port, public Controller {
 public:
  using Done = std::function<void(Outcome)>;

  void send(Intent intent, IntentSender& sender) final;
  void forget(IntentSender& sender) final;
  Wakeup wakeup() const override { return {.work = answers_.empty() ? kNever : kLongAgo}; }
  void reconcile() override;

 protected:
  virtual void carry_out(const Intent& intent, Done done) = 0;

 private:
  struct Letter {
    Intent intent;
    IntentSender* sender;
  };

  uint64_t last_number_ = 0;
  absl::flat_hash_map<uint64_t, Letter> unanswered_;
  std::vector<std::pair<uint64_t, Outcome>> answers_;
};

}  // namespace stowage::live
