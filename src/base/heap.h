#pragma once

namespace stowage {

// Lets the heap grow in huge pages where the system allows. A large cluster is read all over, and with small pages a
// quarter of its run goes to page faults and address translation. Call it once, as the program starts.
void prefer_huge_pages();

}  // namespace stowage
