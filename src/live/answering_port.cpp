#include "live/answering_port.h"

#include <utility>

namespace stowage::live {

void AnsweringPort::send(Intent intent, IntentSender& sender) {
  const uint64_t number = ++last_number_;
  unanswered_.emplace(number, Letter{intent, &sender});
  carry_out(intent, [this, number](Outcome outcome) { answers_.emplace_back(number, outcome); });
}

void AnsweringPort::forget(IntentSender& sender) {
  absl::erase_if(unanswered_, [&](const auto& entry) { return entry.second.sender == &sender; });
}

void AnsweringPort::reconcile() {
  for (const auto& [number, outcome] : std::exchange(answers_, {})) {
    if (const auto letter = unanswered_.extract(number))
      letter.mapped().sender->on_outcome(letter.mapped().intent, outcome);
  }
}

}  // namespace stowage::live
