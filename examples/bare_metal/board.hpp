// What the example needs from its board.
#pragma once

#include <cstddef>

namespace board {

// The next bytes of the input; 0 at its end.
std::size_t read(char* block, std::size_t size);
void print(const char* text);
// The most that the stack has held so far.
std::size_t stack_used();

}  // namespace board

// The program, called once memory is set up. Returns whether it succeeded.
bool run();
