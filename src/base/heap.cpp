#include "base/heap.h"

#include <cstdint>
#include <cstdlib>
#include <limits>

#if defined(__GLIBC__) && defined(__linux__)
#include <malloc.h>
#include <sys/mman.h>
#endif

namespace stowage {

void prefer_huge_pages() {
#if defined(__GLIBC__) && defined(__linux__)
  constexpr size_t kHugePage = size_t{2} << 20;
  constexpr size_t kInSmallPages = size_t{8} << 20;  // so that a small run stays small
  constexpr size_t kAdvised = size_t{1} << 30;       // address space only, until it is used

  // These keep every block in the one heap, and keep the advised range there once it is freed.
  if (mallopt(M_MMAP_MAX, 0) != 1 || mallopt(M_TRIM_THRESHOLD, std::numeric_limits<int>::max()) != 1) return;
  auto* block = static_cast<char*>(std::malloc(kInSmallPages + kAdvised));
  if (block == nullptr) return;
  madvise(block + kInSmallPages - reinterpret_cast<uintptr_t>(block) % kHugePage, kAdvised, MADV_HUGEPAGE);
  std::free(block);
#endif
}

}  // namespace stowage
