#pragma once

#include <boost/json/array.hpp>
#include <boost/json/object.hpp>

#include <functional>
#include <string>
#include <vector>

#include "apimachinery/resources.h"
#include "apimachinery/table/columns.h"
#include "base/time.h"

namespace stowage::apimachinery {

// Makes the Table that `kubectl get` shows for a kind. Objects are given at their kind's preferred version, and Events
// at v1.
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

}  // namespace stowage::apimachinery
