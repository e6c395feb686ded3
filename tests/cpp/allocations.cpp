#include "allocations.h"

#include <cstdlib>
#include <new>

namespace {
thread_local std::size_t bytes_so_far = 0;
}  // namespace

std::size_t check::allocated_bytes() { return bytes_so_far; }

void* operator new(std::size_t size, const std::nothrow_t& /*tag*/) noexcept {
  bytes_so_far += size;
  return std::malloc(size);
}

void* operator new(std::size_t size) {
  if (void* memory = operator new(size, std::nothrow)) return memory;
  throw std::bad_alloc();
}

void operator delete(void* memory) noexcept { std::free(memory); }
void operator delete(void* memory, std::size_t /*size*/) noexcept { std::free(memory); }
