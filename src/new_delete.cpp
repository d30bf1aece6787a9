// The program's operator new and delete, which tell each job's account what they allocate and free. The library leaves
// them to its host. C++'s other forms, for arrays and without exceptions, call these.
#include <malloc.h>

#include <cstdlib>
#include <new>

#include "common/memory/account.h"

// NOLINTBEGIN(cppcoreguidelines-no-malloc, cppcoreguidelines-owning-memory)
void* operator new(std::size_t size) {
  // Its pages are not resident yet, so the charge may come second.
  void* block = std::malloc(size);
  if (block != nullptr && dipper::memory::try_charge_new(malloc_usable_size(block))) return block;
  std::free(block);
  throw std::bad_alloc();
}

void operator delete(void* block) noexcept {
  dipper::memory::refund(malloc_usable_size(block));
  std::free(block);
}

void operator delete(void* block, std::size_t /*size*/) noexcept { operator delete(block); }
// NOLINTEND(cppcoreguidelines-no-malloc, cppcoreguidelines-owning-memory)
