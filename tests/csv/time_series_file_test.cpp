#include "csv/timeseries/time_series_file.h"

#include <fmt/core.h>
#include <gmock/gmock.h>

namespace stowage {
namespace {

// "0s=1500 5m=2000 every 1d", with the memory's points after a bar; or the error.
std::string curves_of(std::string_view text, const csv::TimeSeriesOptions& options = {}) {
  Diagnostics diagnostics;
  const std::optional<UsageProfile> load = csv::read_curves(text, "t.csv", options, diagnostics);
  if (!load) return diagnostics.all().at(0).str();
  std::string shown;
  const auto show = [&](const TimeSeries& curve) {
    for (const TimeSeries::Point& point : curve.points)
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
  csv::TimeSeriesOptions options;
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
      {"named zones, into summer time", "2026-03-29 01:00 CET,1.5\n2026-03-29 03:30 CEST,2\n"},
      {"a browser's dates",
       "TimeSeries ID,a\nproject_id,x\nTue Jan 13 2026 00:00:00 GMT+0100 (Central European Standard Time),1.5\n"
       "Tue Jan 13 2026 01:30:00 GMT+0100 (Central European Standard Time),2\n"},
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
      {"a row index", ",start_time,cpu\n0,2026-01-13 00:00,1.5\n1,2026-01-13 01:30,2\n"},
      {"a row index, and no telling name", ",ds,y\n7,2026-01-13 00:00,1.5\n9,2026-01-13 01:30,2\n"},
      {"a row index and Unix time", ",start_time,cpu\n0,1767225600,1.5\n1,1767231000,2\n"},
      {"dates last", "host,cpu,when\nweb,1.5,2026-01-13 00:00\nweb,2,2026-01-13 01:30\n"},
      {"a date that stays", "start,hour,cpu\n2026-01-13,0,1.5\n2026-01-13,1.5,2\n"},
      {"a time beside its parts", "hour,at,cpu\n0,2026-01-13 00:00,1.5\n1,2026-01-13 01:30,2\n"},
      {"Unix time beside its date", "timestamp,date,cpu\n1767308400,2026-01-01,1.5\n1767313800,2026-01-02,2\n"},
      {"a duration beside the time", "time,cpu,took\n0,1.5,0:07\n5400,2,0:09\n"},
      {"a response time", ",cpu,response_time\n0,1.5,7\n5400,2,9\n"},
      {"a row of units", "time,cpu\n[min],[cores]\n0,1.5\n90,2\n"},
      {"units without brackets", "time,cpu\nhours,millicores\n0,1500\n1.5,2000\n"},
      {"a unit for the values alone", "time,cpu\n,millicores\n00:00,1500\n01:30,2000\n"},
      {"units below unknown names", "Dauer;Last\n[h];[m]\n0;1500\n1,5;2000\n"},
      {"hours in German", "Stunde;CPU\n0;1,5\n1,5;2\n"},
      {"compact seconds", "time,cpu\n20260113230000,1.5\n20260114003000,2\n"},
      {"compact minutes", "202601130000,1.5\n202601130130,2\n"},
      {"compact RFC 3339", "20260113T000000Z,1.5\n20260113T013000Z,2\n"},
      {"a compact date and a time", "date,time,cpu\n20260113,23:00,1.5\n20260114,00:30,2\n"},
      {"Unix time that looks compact", "unix time,cpu\n2026011300,1.5\n2026016700,2\n"},
      {"hours without minutes", "time,cpu\n12 AM,1.5\n1:30 a.m.,2\n"},
      {"and after a date", "time,cpu\n2026-01-13 11pm,1.5\n2026-01-14 00:30,2\n"},
      {"a series called m", "time,m-service\n0,1.5\n5400,2\n"},
      {"labels that look like units", "time,\"cpu{pod=~\"\"mem-k-.*\"\"}[5m]\"\n0,1.5\n5400,2\n"},
      {"camel case", "time,cpuMillicores\n0,1500\n5400,2000\n"},
      {"a letter for a unit", "time,cpu_m\n0,1500\n5400,2000\n"},
      {"the finer of two units", "time,cpu cores (m)\n0,1500\n5400,2000\n"},
      {"nanocores", "time,usageNanoCores\n0,1500000000\n5400,2000000000\n"},
      {"utilization in cores", "time,CPU utilization (cores)\n0,1.5\n5400,2\n"},
      {"the mark as told", "0;1.500\n5400;2\n", "", {.decimal_mark = '.'}},
  };
  for (const CurveCase& c : cases) EXPECT_EQ(curves_of(c.text, c.options), "0s=1500 1h30m=2000") << c.name;
}

TEST(CurveFile, FindsMemoryAndThePeriod) {
  const csv::TimeSeriesOptions repeat{.repeat = true};
  const CurveCase cases[] = {
      {"both", "time,cpu,memory\n0,1,1Ki\n60,2,1.5 KiB\n", "0s=1000 1m=2000 | 0s=1024 1m=1536"},
      {"a unit in the header", "time,Memory (MiB)\n0,2\n", "| 0s=2097152"},
      {"camel case", "Time,MemoryBytes\n0,2097152\n", "| 0s=2097152"},
      {"a unit in camel case", "Time,memoryMiB\n0,2\n", "| 0s=2097152"},
      {"a row of units", "time,cpu,memory\nmin,m,MiB\n1,5,2\n", "1m=5 | 1m=2097152"},
      {"a date and an hour", "date,hour,cpu\n2026-01-05,22,1\n2026-01-05,23,2\n2026-01-06,0,3\n",
       "0s=1000 1h=2000 2h=3000"},
      {"compact days", "date,cpu\n20260131,1\n20260201,2\n", "0s=1000 1d=2000"},
      {"compact hours", "time,cpu\n2026011300,1\n2026011308,2\n", "0s=1000 8h=2000"},
      {"seconds, as told", "seconds,cpu\n0,1\n1,2\n", "0s=1000 1s=2000"},
      {"times of day repeat daily", "09:00,1\n10:00,2\n", "0s=1000 1h=2000 every 1d", repeat},
      {"so does most of a day", "0h,1\n18h,2\n", "0s=1000 18h=2000 every 1d", repeat},
      {"and all of one", "0h,1\n24h,2\n", "0s=1000 1d=2000 every 1d", repeat},
      {"a short curve ends with its last step", "0m,1\n10m,2\n", "0s=1000 10m=2000 every 20m", repeat},
  };
  for (const CurveCase& c : cases) EXPECT_EQ(curves_of(c.text, c.options), c.want) << c.name;
}

TEST(CurveFile, NamesTheLineAndTheCause) {
  const CurveCase cases[] = {
      {"weekdays", "time,cpu\nMon 08:00,1\n", "the last begins with \"Mon 08:00\""},
      {"the header twice", "90m,x\n90m,x\n", "every row repeats the header"},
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
      {"a Windows code page", "time,cpu\r\n0,1\xA0\r\n",
       "t.csv:2: error: this is not UTF-8 text\n  fix: save the file as UTF-8"},
      {"an open quote", "0,1\n60,\"2\n", "t.csv:2: error: a quote is never closed"},
      {"several columns", "time,a,b\n0,1,2\n", R"(several columns hold numbers: "a", "b")"},
      {"no such column", "time,a\n0,1\n", "there is no column \"b\"", {.cpu_column = "b"}},
      {"two times", "start,end,cpu\n08:00,09:00,1\n09:00,10:00,2\n", R"(t.csv:1: error: "start" and "end" could both)"},
      {"days and hours", "day,hour,cpu\n1,8,1\n2,3,2\n", R"("day" and "hour" could both be the time)"},
      {"no colon", "time,cpu\n0000,1\n0800,2\n1900,3\n", "t.csv:3: error: \"0800\" is ambiguous: it may be a time of"},
      {"a point for a colon", "Stunde;CPU\n08.30;1\n19.00;2\n", "\"08.30\" is ambiguous"},
      {"hours or seconds", "time,cpu\n0,1\n8,2\n19,3\n", "t.csv:3: error: \"8\" is ambiguous: it may be seconds"},
      {"parts of a day", "time,cpu\n0,1\n0.333333,2\n", "\"0.333333\" is ambiguous"},
      {"a short year first", "26-01-13,1\n26-01-14,2\n", "it may be a date with the year first or last"},
      {"a short year", "2601130800,1\n", "it may be an unlikely Unix time"},
      {"a mistyped compact date", "20260131,1\n20260132,2\n", "t.csv:2: error: \"20260132\" is not a time"},
      {"a first row with an unknown unit", "time,cpu\n3 parsecs,1\n", "\"3 parsecs\" is not a time\n"},
      {"percent", "time,CPU percent\n0,18\n", "holds percentages"},
      {"CloudWatch's percent", "time,CPUUtilization\n0,18\n", "holds percentages"},
      {"percent in a row of units", "time,cpu\n,%\n0,18\n", "holds percentages"},
      {"bytes", "time,rss_bytes\n0,18\n", "holds bytes, not cpu"},
      {"too long to repeat", "0h,1\n2h,2\n", "cannot repeat every 1h", {.repeat = true, .period = 1h}},
  };
  for (const CurveCase& c : cases) EXPECT_THAT(curves_of(c.text, c.options), testing::HasSubstr(c.want)) << c.name;
}

TEST(CurveFile, WarnsOfWhatIsUnlikely) {
  const CurveCase cases[] = {
      {"a row without a time", "time,cpu\nmidnight,9\n08:00,1\n", "t.csv:2: warning: this row has no time"},
      {"nanocores", "time,cpu\n0,1500000000\n", "the cpu reaches 1500000000 cores"},
      {"mebibytes", "time,memory\n0,512\n", "the memory never passes 512 bytes"},
  };
  for (const CurveCase& c : cases) {
    Diagnostics diagnostics;
    EXPECT_TRUE(csv::read_curves(c.text, "t.csv", {}, diagnostics)) << c.name;
    ASSERT_EQ(diagnostics.all().size(), 1U) << c.name;
    EXPECT_THAT(diagnostics.all()[0].str(), testing::HasSubstr(c.want));
  }
}

TEST(CurveFile, SaysWhatItUnderstood) {
  const std::pair<const char*, const char*> cases[] = {
      {"00:00,1.8\n08:00,12\n19:00,6\n", "3 rows over 19h, cpu 1.8 to 12"},
      {"time,cpu,memory\n1h,2,512Mi\n3h,2,1.5Gi\n", "2 rows over 2h from 1h, cpu 2, memory 512Mi to 1.5Gi"},
  };
  for (const auto& [text, summary] : cases) {
    Diagnostics diagnostics;
    EXPECT_EQ(csv::summary_of(csv::read_curves(text, "t.csv", {}, diagnostics).value_or(UsageProfile{})), summary);
  }
}

}  // namespace
}  // namespace stowage
