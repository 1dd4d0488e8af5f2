#include <absl/algorithm/container.h>
#include <absl/strings/ascii.h>
#include <absl/strings/str_replace.h>
#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <cmath>
#include <functional>

#include "base/format.h"
#include "printers/amounts.h"
#include "printers/comparison.h"
#include "printers/text.h"

namespace stowage::printers {
namespace {

// Sets text from the input as inline code, so that it makes no link, mention, tag, table cell or line of its own.
std::string markdown_code(std::string_view text) {
  std::string line = printable(text);
  std::replace(line.begin(), line.end(), '\n', ' ');
  if (!line.empty() && line.find_first_of("`|\\<") == std::string::npos) return fmt::format("`{}`", line);
  // Renderers disagree on these between backticks in a table, and agree on character references.
  std::string code = "<code>";
  for (const char c : line) {
    const bool is_mark = std::ispunct(static_cast<unsigned char>(c)) != 0;
    code += is_mark ? fmt::format("&#{};", static_cast<int>(c)) : std::string(1, c);
  }
  return code + "</code>";
}

// The first row is the header. All columns but the first are set right.
std::string markdown_table(const std::vector<std::vector<std::string>>& rows) {
  std::string table;
  for (const std::vector<std::string>& row : rows) {
    table += fmt::format("| {} |\n", fmt::join(row, " | "));
    if (&row == &rows.front()) table += "| --- |" + repeated(" ---: |", static_cast<int>(row.size()) - 1) + "\n";
  }
  return table;
}

// A terminal and a pull request get the same parts in the same words, and differ in these.
struct ComparisonStyle {
  std::function<std::string(std::string_view)> quote;  // text from the input
  std::function<std::string(Color, std::string_view)> stress;
  std::function<std::string(std::vector<TextTable::Row>)> table;
  std::function<std::string(const std::string&)> item;
  std::function<std::string(const std::string&)> paragraph;
  bool lists_diagnostics = false;  // a terminal has them on the standard error
};

std::string figure_amount(const Figure& figure, std::optional<double> value) {
  if (!value) return "unknown";
  if (figure.unit == Figure::Unit::kDollars) return dollars(*value);
  if (figure.unit == Figure::Unit::kSeconds) return format_duration(Duration(std::llround(*value * 1000)));
  return grouped(std::llround(*value));
}

// " (-33%)", for a cost that has changed.
std::string relative_change(const Figure& figure) {
  if (figure.unit != Figure::Unit::kDollars || *figure.values[0] <= 0) return {};
  const double share = 100 * *figure.change / *figure.values[0];
  return fmt::format(" ({:+.{}f}%)", share, std::abs(share) < 1 ? 1 : 0);
}

std::string change_cell(const Figure& figure, const ComparisonStyle& style) {
  constexpr double kLeastShown = 0.0005;
  if (std::abs(figure.change.value_or(0)) < kLeastShown) return {};
  const bool grew = *figure.change > 0;
  const Color color = !figure.less_is_better ? Color::kPlain : grew ? Color::kWarn : Color::kGood;
  return style.stress(color,
                      (grew ? "+" : "-") + figure_amount(figure, std::abs(*figure.change)) + relative_change(figure));
}

// "$12.30 less (-8%)"
std::string more_or_less(const Figure& cost, std::string_view period) {
  return fmt::format("{}{} {}{}", dollars(std::abs(*cost.change)), period, *cost.change > 0 ? "more" : "less",
                     relative_change(cost));
}

std::string run_cost_clause(const Comparison& comparison) {
  const Figure& cost = comparison.total.run_cost;
  if (!cost.values[0] || !cost.values[1]) return "The cost is unknown";
  if (!cost.change) return "The change in cost is unknown (some nodes have no price)";
  return fmt::format("{} over {}", *cost.change == 0 ? "The same cost" : more_or_less(cost, ""),
                     format_duration(comparison.span));
}

std::string totals_headline(const Comparison& comparison) {
  const std::vector<Figure> figures = comparison.figures();
  if (std::ranges::all_of(figures, [](const Figure& figure) { return figure.values[0] == figure.values[1]; })) {
    const int64_t changes = std::ssize(comparison.input_changes);
    if (changes == 0 && comparison.may_hide_changes)
      return "The totals are the same, but a snapshot cannot show a change to env values, commands or probes";
    return changes == 0 ? "No change in the totals"
                        : fmt::format("The inputs differ in {}, and the totals are the same", many(changes, "object"));
  }
  std::vector<std::string> parts{run_cost_clause(comparison)};
  if (const Figure& cost = comparison.total.monthly_cost; cost.change.value_or(0) != 0) {
    parts.push_back(more_or_less(cost, " a month") + " at the final size");
  }
  const int64_t nodes = std::llround(*comparison.total.nodes.change);
  parts.push_back(nodes == 0 ? many(std::llround(*comparison.total.nodes.values[1]), "node") + " as before"
                             : many(std::abs(nodes), "node") + (nodes > 0 ? " more" : " fewer"));
  // A saving means little if the work does not run.
  if (!comparison.sides[1].pending.empty()) parts.emplace_back("pods left Pending");
  if (const size_t failed = comparison.sides[1].failed_expectations.size()) {
    parts.push_back(many(static_cast<int64_t>(failed), "failed expectation"));
  }
  return fmt::format("{}", fmt::join(parts, ", "));
}

std::string comparison_headline(const Comparison& comparison) {
  const int64_t unknown = absl::c_count_if(comparison.input_changes,
                                           [](const InputChange& change) { return !change.not_modelled.empty(); });
  const std::string totals = totals_headline(comparison);
  return unknown == 0 ? totals : fmt::format("{}; the effect of {} is not modelled", totals, many(unknown, "change"));
}

std::string compared_inputs(const Comparison& comparison, const ComparisonStyle& style) {
  const auto line = [&](std::string_view title, std::vector<std::string> files) {
    for (std::string& file : files) file = style.quote(file);
    return files.empty() ? std::string() : style.item(fmt::format("{}: {}", title, some_of(files, 4)));
  };
  return line("Before", comparison.sides[0].files) + line("After", comparison.sides[1].files) +
         line("Both", comparison.shared_files) +
         style.item(fmt::format("Each ran for {}, with seed {}", format_duration(comparison.span), comparison.seed));
}

std::vector<TextTable::Row> figure_rows(const Comparison& comparison, const ComparisonStyle& style) {
  std::vector<TextTable::Row> rows{{"", "Before", "After", "Change"}};
  for (const Figure& figure : comparison.figures()) {
    rows.push_back({std::string(figure.title), figure_amount(figure, figure.values[0]),
                    figure_amount(figure, figure.values[1]), change_cell(figure, style)});
  }
  return rows;
}

std::vector<TextTable::Row> compared_pool_rows(const Comparison& comparison, const ComparisonStyle& style) {
  const auto both = [](const Figure& figure) {
    const std::string after = figure_amount(figure, figure.values[1]);
    return figure.values[0] == figure.values[1] ? after : figure_amount(figure, figure.values[0]) + " → " + after;
  };
  std::vector<TextTable::Row> rows{{"Pool", "Nodes", "Peak", "A month", "Change"}};
  for (const auto& [name, figures] : comparison.pools) {
    rows.push_back({name.empty() ? "no pool" : style.quote(name), both(figures.nodes), both(figures.peak),
                    both(figures.monthly_cost), change_cell(figures.monthly_cost, style)});
  }
  return rows;
}

std::string trouble_list(const std::string& title, const std::vector<std::string>& lines, const ComparisonStyle& style,
                         size_t max_lines = 5) {
  std::string text = style.paragraph(style.stress(Color::kStrong, title));
  for (size_t i = 0; i < std::min(lines.size(), max_lines); ++i) text += style.item(style.quote(lines[i]));
  if (lines.size() > max_lines) text += style.item(fmt::format("and {} more", lines.size() - max_lines));
  return text;
}

constexpr size_t kMaxListedLines = 20;

void add_input_changes(const Comparison& comparison, const ComparisonStyle& style, std::vector<std::string>& parts) {
  std::vector<std::string> not_modelled;
  std::vector<std::string> modelled;
  for (const InputChange& change : comparison.input_changes) {
    const std::string line = fmt::format("{} {}{}", change.object, change.type_name(),
                                         change.fields.empty() ? "" : " (" + some_of(change.fields, 4) + ")");
    if (change.not_modelled.empty()) {
      modelled.push_back(line);
    } else {
      not_modelled.push_back(line + ": " + change.not_modelled);
    }
  }
  if (!not_modelled.empty()) {
    parts.push_back(trouble_list("Differences whose effect is not modelled", not_modelled, style, kMaxListedLines));
  }
  if (!modelled.empty()) parts.push_back(trouble_list("Differences", modelled, style, kMaxListedLines));
}

// A line that both sides have is listed once.
void add_diagnostic_lists(std::string_view title, const std::array<std::vector<std::string>, 2>& sides,
                          const ComparisonStyle& style, std::vector<std::string>& parts) {
  std::array<std::vector<std::string>, 3> lists;  // before, after, both
  for (const std::string& line : sides[0]) lists[absl::c_linear_search(sides[1], line) ? 2 : 0].push_back(line);
  for (const std::string& line : sides[1]) {
    if (!absl::c_linear_search(sides[0], line)) lists[1].push_back(line);
  }
  for (size_t i = 0; i < lists.size(); ++i) {
    if (lists[i].empty()) continue;
    const std::string_view side = i < kSideNames.size() ? kSideNames[i] : "on both sides";
    parts.push_back(trouble_list(fmt::format("{} {}", title, side), lists[i], style, kMaxListedLines));
  }
}

std::string styled_comparison(const Comparison& comparison, const ComparisonStyle& style) {
  std::vector<std::string> parts{style.paragraph(style.stress(Color::kStrong, comparison_headline(comparison))) +
                                     compared_inputs(comparison, style),
                                 style.table(figure_rows(comparison, style))};
  if (!comparison.pools.empty()) parts.push_back(style.table(compared_pool_rows(comparison, style)));
  add_input_changes(comparison, style, parts);
  std::vector<std::string> caveats;
  for (size_t i = 0; i < kSideNames.size(); ++i) {
    const Comparison::Side& side = comparison.sides[i];
    if (!side.pending.empty())
      parts.push_back(trouble_list(fmt::format("Pending {}", kSideNames[i]), side.pending, style));
    if (!side.failed_expectations.empty()) {
      parts.push_back(trouble_list(fmt::format("Failed {}", kSideNames[i]), side.failed_expectations, style));
    }
    if (side.unpriced_nodes == 0) continue;
    caveats.push_back(
        fmt::format("The cost {} leaves out {} of unknown price.", kSideNames[i], many(side.unpriced_nodes, "node")));
  }
  if (style.lists_diagnostics) {
    const auto& [before, after] = comparison.sides;
    add_diagnostic_lists("Warnings", {before.warnings, after.warnings}, style, parts);
    add_diagnostic_lists("Notes", {before.notes, after.notes}, style, parts);
  }
  if (comparison.has_list_prices) caveats.emplace_back("Costs are US list prices for the machines alone.");
  if (!caveats.empty()) {
    parts.push_back(style.paragraph(fmt::format("{} A pool's pricePerHour sets your own.", fmt::join(caveats, " "))));
  }
  return fmt::format("{}", fmt::join(parts, "\n"));
}

}  // namespace

std::string comparison_text(const Comparison& comparison, const Screen& screen) {
  const auto table = [&](std::vector<TextTable::Row> rows) {
    TextTable text("lrrrr");
    for (std::string& title : rows.front()) absl::AsciiStrToUpper(&title);
    text.add_header(screen, rows.front());
    for (size_t i = 1; i < rows.size(); ++i) text.add(std::move(rows[i]));
    return text.str(2);
  };
  return styled_comparison(comparison,
                           {.quote = printable,
                            .stress = [&](Color color, std::string_view text) { return paint(screen, color, text); },
                            .table = table,
                            .item = [&](const std::string& text) { return paragraph(screen, "  ", text); },
                            .paragraph = [&](const std::string& text) { return paragraph(screen, "", text); }});
}

std::string comparison_markdown(const Comparison& comparison) {
  // Two plain dollar signs in a line would make a formula on GitHub, and "<$0.001" begins like a tag.
  const auto plain = [](const std::string& text) {
    return absl::StrReplaceAll(text, {{"$", "\\$"}, {"<$", "&lt;\\$"}});
  };
  const auto table = [&](std::vector<TextTable::Row> rows) {
    for (TextTable::Row& row : rows) std::transform(row.begin() + 1, row.end(), row.begin() + 1, plain);
    return markdown_table(rows);
  };
  return styled_comparison(comparison,
                           {.quote = markdown_code,
                            .stress = [](Color, std::string_view text) { return fmt::format("**{}**", text); },
                            .table = table,
                            .item = [](const std::string& text) { return "- " + text + "\n"; },
                            .paragraph = [&](const std::string& text) { return plain(text) + "\n"; },
                            .lists_diagnostics = true});
}

}  // namespace stowage::printers
