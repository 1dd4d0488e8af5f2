#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

// Laying out text for a terminal. Widths count characters, and colour codes take none.
namespace stowage::printers {

// The terminal that text is laid out for. The defaults are for a pipe or a file.
struct Screen {
  int width = 100;
  bool color = false;
  const char* program = "stowage";  // as the user types it, for the commands that are suggested
};

enum class Color : uint8_t { kPlain, kStrong, kFaint, kGood, kWarn, kBad, kAccent };

std::string paint(const Screen& screen, Color color, std::string_view text);
// Text from the input, with the control characters that could drive a terminal replaced. Newlines stay.
std::string printable(std::string_view text);

int width_of(std::string_view text);
std::string repeated(std::string_view piece, int times);
std::string padded(std::string_view text, int width);
// Unpainted text, with its middle left out if it is too long: generated names differ at both ends.
std::string shortened(std::string_view text, int width);

// `lead`, then the text broken at spaces to fit the screen, its further lines indented as far. It ends the line.
std::string paragraph(const Screen& screen, std::string_view lead, std::string_view text);

// Rows in aligned columns.
class TextTable {
 public:
  using Row = std::vector<std::string>;

  // `alignment` has an 'r' for each column that is set right, and an 'l' or nothing for the others.
  explicit TextTable(std::string_view alignment = {}) : alignment_(alignment) {}
  void add(Row row) { rows_.push_back(std::move(row)); }
  void add_header(const Screen& screen, const Row& titles);
  // Without trailing spaces.
  std::string str(int indent = 0, int gap = 3) const;

 private:
  std::string_view alignment_;
  std::vector<Row> rows_;
};

}  // namespace stowage::printers
