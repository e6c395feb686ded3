#pragma once

#include <cstddef>

namespace check {

/// The bytes that this thread has asked `new` for so far.
std::size_t allocated_bytes();

}  // namespace check
