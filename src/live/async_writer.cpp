#include "live/async_writer.h"

#include <utility>

namespace stowage::live {

void AsyncWriter::send(Action action, ActionCallback& sender) {
  const uint64_t number = ++last_number_;
  unanswered_.emplace(number, PendingAction{action, &sender});
  carry_out(action, [this, number](ActionResult outcome) { answers_.emplace_back(number, outcome); });
}

void AsyncWriter::forget(ActionCallback& sender) {
  absl::erase_if(unanswered_, [&](const auto& entry) { return entry.second.sender == &sender; });
}

void AsyncWriter::reconcile() {
  for (const auto& [number, outcome] : std::exchange(answers_, {})) {
    if (const auto letter = unanswered_.extract(number))
      letter.mapped().sender->on_result(letter.mapped().action, outcome);
  }
}

}  // namespace stowage::live
