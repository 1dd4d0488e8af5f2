#include "codec/curve/curve_file.h"

#include <fmt/core.h>
#include <gmock/gmock.h>

namespace stowage {
namespace {

// "0s=1500 5m=2000 every 1d", with the memory's points after a bar; or the error.
std::string curves_of(std::string_view text, const CurveOptions& options = {}) {
  Diagnostics diagnostics;
  const std::optional<Load> load = read_curves(text, "t.csv", options, diagnostics);
  if (!load) return diagnostics.problems().at(0).str();
  std::string shown;
  const auto show = [&](const Curve& curve) {
    for (const Curve::Point& point : curve.points)
      shown += fmt::format(" {}={}", format_duration(point.offset), point.value);
    if (curve.period) shown += " every " + format_duration(*curve.period);
  };
  if (load->milli_cpu) show(*load->milli_cpu);
  if (load->memory) shown += " |";
  if (load->memory) show(*load->memory);
  return shown.substr(1);
}

struct CurveCase {
  const char* name;
  const char* text;
  const char* want = "";
  CurveOptions options;
};

TEST(CurveFile, ReadsOneCurveHoweverItIsWritten) {
  const CurveCase cases[] = {
      {"offsets", "0,1.5\n90m,2"},
      {"seconds", "time,cpu\n0,1.5\n5400,2\n"},
      {"hours by the header", "hour,cores\n0,1.5\n1.5,2\n"},
      {"quantities", "0s,1500m\n1h30m,2\n"},
      {"millicores by the header", "time,CPU (millicores)\n0s,1500\n1h30m,2000\n"},
      {"Unix seconds", "1767225600.25,1.5\n1767231000.25,2\n"},
      {"Unix milliseconds",
       "\"Time\",\"sum(rate(cpu{a=\"\"b\"\",c=\"\"d\"\"}[5m]))\"\n1767225600000,1.5\n1767231000000,2\n"},
      {"RFC 3339 with zones", "2026-01-01T00:00:00Z,1.5\n2026-01-01T02:30:00+01:00,2\n"},
      {"Grafana's old export",
       "sep=;\r\nSeries;Time;Value\r\nweb;2026-01-01 14:00:00;1.5\r\nweb;2026-01-01 15:30:00;2\r\n"},
      {"past midnight", "23:00,1.5\r00:30:00,2\r"},
      {"noon", "11:00 AM\t1.5\n12:30 PM\t2\n"},
      {"a German sheet", "Last, gesamt;;\n;;\nZeit;Kerne;\n01.02.2026 23:00;1,5;\n02.02.2026 00:30;2;\n;;\n"},
      {"titles", "Traffic\nExported,2026-01-01\n\ntime,cpu\n08:00,\"1,5\"\n09:30,2\n"},
      {"day first", "31/01/2026 23:00,1.5\n01/02/2026 00:30,2\n"},
      {"month first", "1/31/26 23:00,1.5\n2/1/26 0:30,2\n"},
      {"either order within a day", "01/02/2026 08:00,1.5\n01/02/2026 09:30,2\n"},
      {"the order as told", "01/02/2026 23:00,1.5\n01/03/2026 00:30,2\n", "", {.dates = csv::DateOrder::kMonthFirst}},
      {"named months", "\"Jan 31, 2026 23:00\",1.5\n1 Feb 2026 00:30,2\n"},
      {"date and time apart", "date,time,cpu\n2026-01-01,23:00,1.5\n2026-01-02,00:30,2\n"},
      {"gaps, a comment and a total", "time,cpu\n0,1.5\n60,\n# later\n120,NaN\n5400,2\nTotal,3.5\n"},
      {"newest first", "2026-01-01 01:30,2\n2026-01-01 00:00,1.5\n"},
      {"the column called cpu", "rps,time,cpu\n7,0,1.5\n8,5400,2\n"},
      {"a column by name", "time,a,b\n0,9,1.5\n5400,9,2\n", "", {.cpu_column = "B"}},
      {"a column by number", "0,9,1.5\n5400,9,2\n", "", {.cpu_column = "3"}},
      {"thousands", "0;1.500,0\n5400;2 000\n", "", {.factor = 0.001}},
      {"the mark as told", "0;1.500\n5400;2\n", "", {.decimal_mark = '.'}},
  };
  for (const CurveCase& c : cases) EXPECT_EQ(curves_of(c.text, c.options), "0s=1500 1h30m=2000") << c.name;
}

TEST(CurveFile, FindsMemoryAndThePeriod) {
  const CurveOptions repeat{.repeat = true};
  const CurveCase cases[] = {
      {"both", "time,cpu,memory\n0,1,1Ki\n60,2,1.5 KiB\n", "0s=1000 1m=2000 | 0s=1024 1m=1536"},
      {"a unit in the header", "time,Memory (MiB)\n0,2\n", "| 0s=2097152"},
      {"times of day repeat daily", "09:00,1\n10:00,2\n", "0s=1000 1h=2000 every 1d", repeat},
      {"so does most of a day", "0h,1\n18h,2\n", "0s=1000 18h=2000 every 1d", repeat},
      {"and all of one", "0h,1\n24h,2\n", "0s=1000 1d=2000 every 1d", repeat},
      {"a short curve ends with its last step", "0m,1\n10m,2\n", "0s=1000 10m=2000 every 20m", repeat},
  };
  for (const CurveCase& c : cases) EXPECT_EQ(curves_of(c.text, c.options), c.want) << c.name;
}

TEST(CurveFile, NamesTheLineAndTheCause) {
  const CurveCase cases[] = {
      {"empty", "", "no row has a time and a value"},
      {"either order", "01/02/2026,1\n02/02/2026,2\n",
       "t.csv:2: error: \"02/02/2026\" is ambiguous: the day or the month"},
      {"both orders", "13/02/2026,1\n02/14/2026,2\n",
       "t.csv:2: error: \"02/14/2026\" is not a date with the day first"},
      {"either mark", "time;cpu\n0;1,250\n", "t.csv:2: error: \"1,250\" is ambiguous"},
      {"both marks", "0;1,5\n60;2.5\n", "t.csv:2: error: \"2.5\" is not a number"},
      {"a spreadsheet's date", "46023.5,1\n", "t.csv:1: error: \"46023.5\" is ambiguous"},
      {"a mistyped first time", "08:0O,1\n09:00,2\n", "t.csv:1: error: \"08:0O\" is not a time"},
      {"two kinds of time", "08:00,1\n2026-01-01,2\n", "t.csv:2: error: \"2026-01-01\" is not a time like"},
      {"no time", "time,cpu\n0,1\n,2\n60,3\n", "t.csv:3: error: the row has no time"},
      {"a word", "0,1\n60,high\n", "t.csv:2: error: \"high\" is not a number"},
      {"negative", "0,-1\n", "t.csv:1: error: \"-1\" is not an amount of cpu"},
      {"a percentage", "0,45%\n", "t.csv:1: error: \"45%\" is not an amount of cpu"},
      {"a bare decimal comma", "time,cpu\n0,1,5\n", "t.csv:2: error: the row has 3 cells"},
      {"two series", "0,1\n0,2\n", "t.csv:2: error: the time \"0\" has another value on line 1"},
      {"series that take turns", "pod,time,cpu\na,0,1\nb,5,2\n",
       "t.csv:3: error: the column \"pod\" names several series"},
      {"an open quote", "0,1\n60,\"2\n", "t.csv:2: error: a quote is never closed"},
      {"several columns", "time,a,b\n0,1,2\n", R"(several columns hold numbers: "a", "b")"},
      {"no such column", "time,a\n0,1\n", "there is no column \"b\"", {.cpu_column = "b"}},
      {"too long to repeat", "0h,1\n2h,2\n", "cannot repeat every 1h", {.repeat = true, .period = 1h}},
  };
  for (const CurveCase& c : cases) EXPECT_THAT(curves_of(c.text, c.options), testing::HasSubstr(c.want)) << c.name;
}

}  // namespace
}  // namespace stowage
