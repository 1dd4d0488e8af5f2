#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace stowage::csv {

// Thrown by everything that reads a curve. The line is zero when the fault is the whole file's.
struct Fault {
  int line = 0;
  std::string message;
  std::string fix;
};

struct Row {
  int line = 0;
  std::vector<std::string> cells;  // unquoted and trimmed, without the empty ones at the end

  std::string_view operator[](size_t column) const {
    return column < cells.size() ? std::string_view(cells[column]) : std::string_view();
  }
};

// The cells of one column, each with its line.
struct Cell {
  int line = 0;
  std::string text;
};
struct Column {
  std::string name;  // empty without a header
  std::vector<Cell> cells;

  // The words of its name, in lower case: "CPU (millicores)" has "cpu" and "millicores".
  std::vector<std::string> words() const;
};

// RFC 4180 with any separator and line ending. Empty rows are left out.
std::vector<Row> split_rows(std::string_view text, char separator);

}  // namespace stowage::csv
