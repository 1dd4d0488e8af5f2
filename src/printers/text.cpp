#include "printers/text.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <utility>

namespace stowage::printers {
namespace {

bool continues_character(char byte) { return (static_cast<unsigned char>(byte) & 0xc0) == 0x80; }

// Returns the offset of the character with this number.
size_t offset_of_character(std::string_view text, int number) {
  size_t offset = 0;
  for (; offset < text.size(); ++offset) {
    if (!continues_character(text[offset]) && number-- == 0) break;
  }
  return offset;
}

}  // namespace

std::string paint(const Screen& screen, Color color, std::string_view text) {
  if (!screen.color || color == Color::kPlain || text.empty()) return std::string(text);
  constexpr std::array<std::string_view, 7> kCodes{"0", "1", "2", "32", "33", "31", "36"};
  return fmt::format("\x1b[{}m{}\x1b[0m", kCodes[static_cast<size_t>(color)], text);
}

std::string printable(std::string_view text) {
  std::string safe(text);
  std::replace_if(
      safe.begin(), safe.end(), [](unsigned char c) { return (c < ' ' && c != '\n') || c == 0x7f; }, '?');
  return safe;
}

int width_of(std::string_view text) {
  int width = 0;
  bool in_code = false;
  for (const char byte : text) {
    if (byte == '\x1b' || in_code) {
      in_code = byte != 'm';
    } else if (!continues_character(byte)) {
      ++width;
    }
  }
  return width;
}

std::string repeated(std::string_view piece, int times) {
  std::string text;
  for (int i = 0; i < times; ++i) text += piece;
  return text;
}

std::string padded(std::string_view text, int width) {
  return std::string(text).append(std::max(0, width - width_of(text)), ' ');
}

std::string shortened(std::string_view text, int width) {
  const int length = width_of(text);
  if (length <= width) return std::string(text);
  const int tail = std::max(0, width - 1) / 2;
  const int head = std::max(0, width - 1 - tail);
  return fmt::format("{}…{}", text.substr(0, offset_of_character(text, head)),
                     text.substr(offset_of_character(text, length - tail)));
}

std::string paragraph(const Screen& screen, std::string_view lead, std::string_view text) {
  const int indent = width_of(lead);
  std::string out(lead);
  int column = indent;
  bool line_is_empty = true;
  while (!text.empty()) {
    const std::string_view word = text.substr(0, text.find_first_of(" \n"));
    const bool ends_line = word.size() < text.size() && text[word.size()] == '\n';
    text.remove_prefix(std::min(text.size(), word.size() + 1));
    if (!line_is_empty) {
      const bool fits = column + 1 + width_of(word) <= screen.width;
      out += fits ? " " : "\n" + std::string(indent, ' ');
      column = fits ? column + 1 : indent;
    }
    out += word;
    column += width_of(word);
    line_is_empty = ends_line;
    if (ends_line && !text.empty()) out += "\n" + std::string(column = indent, ' ');
  }
  return out + "\n";
}

void TextTable::add_header(const Screen& screen, const Row& titles) {
  Row& row = rows_.emplace_back();
  for (const std::string& title : titles) row.push_back(paint(screen, Color::kFaint, title));
}

std::string TextTable::str(int indent, int gap) const {
  std::vector<int> widths;
  for (const Row& row : rows_) {
    widths.resize(std::max(widths.size(), row.size()));
    for (size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], width_of(row[i]));
  }
  std::string out;
  for (const Row& row : rows_) {
    int spaces = indent;  // owed before the next cell that is not empty
    for (size_t i = 0; i < row.size(); ++i) {
      const int padding = widths[i] - width_of(row[i]);
      const bool right = i < alignment_.size() && alignment_[i] == 'r';
      if (right) spaces += padding;
      if (!row[i].empty()) out.append(std::exchange(spaces, 0), ' ').append(row[i]);
      spaces += (right ? 0 : padding) + (widths[i] > 0 ? gap : 0);
    }
    out += '\n';
  }
  return out;
}

}  // namespace stowage::printers
