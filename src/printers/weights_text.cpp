#include "printers/weights_text.h"

#include <cmath>

#include "base/format.h"
#include "printers/amounts.h"
#include "printers/text.h"

namespace stowage::printers {

std::string weights_text(const explain::WeightsAnswer& answer, const Screen& screen) {
  const bool is_ratio = answer.mode == WeightMode::kRatio;
  TextTable table("lrrrrr");
  table.add_header(screen, is_ratio ? TextTable::Row{"TERM", "WEIGHT", "SHARE", "WANTED", "PODS", "WAITING"}
                                    : TextTable::Row{"TERM", "WEIGHT", "PODS", "WAITING"});
  std::string obstacles;
  for (const explain::WeightsAnswer::Term& term : answer.terms) {
    TextTable::Row row{printable(term.name), term.weight > 0 ? std::to_string(term.weight) : "-"};
    if (term.share) {
      row.push_back(fmt::format("{:.3g}%", *term.share * 100));
      row.push_back(fmt::format("{:g}", std::round(*term.share * answer.pods * 10) / 10));
    }
    row.insert(row.end(), {paint(screen, Color::kStrong, grouped(term.pods)), grouped(term.waiting)});
    table.add(std::move(row));
    if (term.obstacle.empty()) continue;
    obstacles += paragraph(screen, "  " + paint(screen, Color::kWarn, "!") + " ",
                           printable(fmt::format("{} cannot grow ({})", term.name, term.obstacle)));
  }
  std::string text = table.str(2, 2) + obstacles;
  for (const std::string& action : answer.actions) text += paragraph(screen, "  → ", printable(action));
  if (!answer.actions.empty() || answer.pods == 0) return text;
  return text + paragraph(screen, "  " + paint(screen, Color::kGood, "✓") + " ",
                          fmt::format("the {} holds, and nothing needs to move", name_of(answer.mode)));
}

}  // namespace stowage::printers
