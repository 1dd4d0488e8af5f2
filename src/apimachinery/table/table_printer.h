#pragma once

#include <boost/json/array.hpp>
#include <boost/json/object.hpp>

#include <functional>
#include <string>
#include <vector>

#include "apimachinery/resources.h"
#include "base/time.h"

namespace stowage::apimachinery {

struct TableColumnDefinition {
  std::string name;  // "Nominated Node"
  std::string type = "string";
  std::string format;
  int priority = 0;  // 1 is shown only by -o wide
};

// What `kubectl get` shows of a kind. Objects are given at their kind's preferred version, and Events at v1.
class TablePrinter {
 public:
  // Of a built-in kind.
  explicit TablePrinter(std::string_view kind);
  explicit TablePrinter(const ApiResource& resource);

  const std::vector<TableColumnDefinition>& columns() const { return columns_; }
  // A Table's `columnDefinitions`.
  boost::json::array column_definitions() const;
  // A row's `cells`, one for each column.
  boost::json::array cells(const boost::json::object& object, Instant now) const { return cells_(object, now); }

 private:
  std::vector<TableColumnDefinition> columns_;
  std::function<boost::json::array(const boost::json::object&, Instant)> cells_;
};

// "45s", "3m20s", "5h12m", "40d"
std::string kubectl_age(Duration age);

}  // namespace stowage::apimachinery
