#pragma once

#include <string>
#include <string_view>

// The files of web/, put together as one document.
namespace stowage::htmlreport {

// A page that holds `data`, which is JSON, and may load nothing.
std::string page_with(std::string_view data);
// A page that holds nothing of any cluster, and may ask only the server that it came from.
std::string live_page();

}  // namespace stowage::htmlreport
