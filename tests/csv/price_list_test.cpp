#include "csv/prices/price_list.h"

#include <gmock/gmock.h>

#include "sim/trial.h"

namespace stowage::test {
namespace {

TEST(PriceList, ReadsTablesAsPeopleSaveThem) {
  for (const char* text : {
           "type,price,spot\ne2-standard-4,0.125,0.04\nm5.large,0.09,\n",
           "e2-standard-4,0.125,0.04\r\nm5.large,0.09\r\n",
           "Our prices, 2026\n\nMachine;Spot (USD);On-demand (USD)\ne2-standard-4;0,04;0,125\nm5.large;n/a;0,09\n",
           "sep=;\nvCPU;Instance;Price per hour;Spot price\n4;E2-Standard-4;0,125 €;0,04 €\n2;m5.large;0,090 €;\n",
           "name\tcost\tpreemptible\ne2-standard-4\t$0.125\t$0.04\nm5.large\t9e-2\n",
           "type,price,spot\ne2-standard-4,\"0,125\",\"0,04\"\ntype,price,spot\nm5.large,\"0,09\",\n",
           "type,monthly price,monthly spot\ne2-standard-4,91.25,29.20\nm5.large,65.70\n",
           "type,price ($/mo),spot ($/day)\ne2-standard-4,91.25,0.96\nm5.large,65.70\n",
           "InstanceType,pricePerYear,SpotPricePerHour\ne2-standard-4,1095,0.04\nm5.large,788.4\n",
           "Monthly prices\ntype,price,SpotPrice\ne2-standard-4,91.25,29.20\nm5.large,65.70\n",
           "\"Prices, updated daily\"\ntype,1 year price,spot\ne2-standard-4,0.125,0.04\nm5.large,0.09\n",
           "type,price,spot\n,USD/month,USD/h\ne2-standard-4,91.25,0.04\nm5.large,65.70\n",
           "type,price,spot\ne2-standard-4,$91.25/mo,$0.04 hourly\nm5.large,0.09 USD\n",
           "type,spot,price\nGeneral purpose,E2\nfoo-1,n/a,n/a\ne2-standard-4,0.04,0.125\nm5.large,,0.09\n",
           "type,vCPUs,price,spot discount,spot\ne2-standard-4,4,0.125,0.7,0.04\nm5.large,2,0.09\n",
       }) {
    SCOPED_TRACE(text);
    Diagnostics diagnostics;
    const csv::PriceList prices = csv::read_price_list(text, "prices.csv", diagnostics);
    EXPECT_EQ(text_of(diagnostics), "");
    EXPECT_DOUBLE_EQ(prices.own_price(*find_machine_type("e2-standard-4"), false).value_or(0), 0.125);
    EXPECT_DOUBLE_EQ(prices.own_price(*find_machine_type("e2-standard-4"), true).value_or(0), 0.04);
    EXPECT_DOUBLE_EQ(prices.own_price(*find_machine_type("m5.large"), false).value_or(0), 0.09);
    EXPECT_EQ(prices.price_of(*find_machine_type("m5.large"), true), std::nullopt);
  }
}

TEST(PriceList, NamesWhatIsWrong) {
  const std::pair<const char*, const char*> cases[] = {
      {"", "prices.csv: error: no row has a machine type"},
      {"type,price\ne2-standrd-4,0.1\nm5.large,0.1\n",
       "prices.csv:2: warning: \"e2-standrd-4\" is not in the catalogue"},
      {"type,price\ne2-standrd-4,0.1\nm5.large,0.1\n", "did you mean e2-standard-4?"},
      {"type,price\nm5.large,0,09\n", "prices.csv:2: error: the row has 3 cells, and the header 2"},
      {"type,price\nm5.large,\xA5 12\n", "prices.csv:2: error: this is not UTF-8 text"},
      {"type,price\nm5.large,free\n", "prices.csv:2: error: \"free\" is not a number"},
      {"type,price\nm5.large,-1\n", "prices.csv:2: error: \"-1\" is no price of m5.large"},
      {"type,price\nm5.large,0.1\nm5.large,0.2\n", "prices.csv:3: error: m5.large has another price above"},
      {"type,list price,our price\nm5.large,0.1,0.2\n",
       "prices.csv:1: error: \"list price\" and \"our price\" could both"},
      {"type,vcpu,memory\nm5.large,2,8\n", "prices.csv:1: error: no column holds prices"},
      {"type,vCPUs\nm5.large,2\n", "prices.csv:1: error: no column holds prices"},
      {"type,price\nm5.large,70\n", "prices.csv:2: warning: 70 for one hour of m5.large is far above its list price"},
      {"type,price\nm5.large,70\n", "name the column `price per month`"},
      {"type,monthly\nm5.large,0.09\n", "name the column `price per hour`"},
      {"type,price\nm5.large,¥14\n", "¥ is not converted"},
      {"type,price\nm5.large,0.1\ntype,monthly price\nm5.xlarge,140\n", "prices.csv:3: error: this is a second header"},
      {"type;monthly\nm5.large;1.250\n", "prices.csv:2: error: \"1.250\" is ambiguous"},
  };
  for (const auto& [text, said] : cases) {
    Diagnostics diagnostics;
    csv::read_price_list(text, "prices.csv", diagnostics);
    EXPECT_THAT(text_of(diagnostics), testing::HasSubstr(said)) << text;
  }
}

TEST(PriceList, ReadsOnAfterSayingWhatIsInDoubt) {
  struct Case {
    const char* text;
    double spot;
    const char* said;
  };
  const Case cases[] = {
      {"type,monthly price,spot\nm5.large,73,36.5\n", 0.05, R"(note: "spot" is taken to be for a month)"},
      {"type,spot,price\nm5.lrge,$0.02,$0.1\nm5.large,$0.03,$0.1\n", 0.03, "did you mean m5.large?"},
      {"type,spot (JPY)\nm5.large,15000\n", 15'000, "JPY is not converted"},
  };
  for (const Case& c : cases) {
    SCOPED_TRACE(c.text);
    Diagnostics diagnostics;
    const csv::PriceList prices = csv::read_price_list(c.text, "prices.csv", diagnostics);
    EXPECT_FALSE(diagnostics.has_errors());
    EXPECT_THAT(text_of(diagnostics), testing::HasSubstr(c.said));
    EXPECT_DOUBLE_EQ(prices.own_price(*find_machine_type("m5.large"), true).value_or(0), c.spot);
  }
}

TEST(PriceList, RefusesUtf16WithoutAMark) {
  Diagnostics diagnostics;
  csv::read_price_list(std::string_view("t\0y\0", 4), "prices.csv", diagnostics);
  EXPECT_EQ(diagnostics.all().at(0).message, "this is not UTF-8 text");
}

TEST(PriceList, HasACurvesLimit) {
  Diagnostics diagnostics;
  csv::read_price_list("m5.large,0.1" + std::string(5'000'001, ','), "prices.csv", diagnostics);
  EXPECT_THAT(text_of(diagnostics), testing::HasSubstr("more than 5000000 cells or 64 MiB"));
}

}  // namespace
}  // namespace stowage::test
