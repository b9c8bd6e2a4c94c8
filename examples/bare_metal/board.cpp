// Start-up and I/O for QEMU's mps2-an385. The input is a host file, named on the semihosting command line.
#include "board.hpp"

#include <cstdint>
#include <cstring>

// From board.ld.
extern "C" std::uint32_t data_image[], data_start[], data_end[], zero_start[], zero_end[], stack_limit[], stack_top[];

namespace {

enum operation : std::uintptr_t { sys_open = 1, sys_write0 = 4, sys_read = 6, sys_get_cmdline = 0x15, sys_exit = 0x18 };

constexpr std::uint32_t paint = 0xC0DEC0DE;
std::uintptr_t input = 0;

std::uintptr_t call_host(operation what, std::uintptr_t argument) {
  std::uintptr_t answer = 0;
  asm volatile("mov r0, %1\n mov r1, %2\n bkpt 0xAB\n mov %0, r0"
               : "=r"(answer)
               : "r"(what), "r"(argument)
               : "r0", "r1", "memory");
  return answer;
}

std::uintptr_t address(const void* pointer) { return reinterpret_cast<std::uintptr_t>(pointer); }

[[noreturn]] void stop(bool succeeded) {
  for (;;) call_host(sys_exit, succeeded ? 0x20026 : 0x20023);
}

void open_input() {
  static char path[512];
  std::uintptr_t line[] = {address(path), sizeof path};
  call_host(sys_get_cmdline, address(line));
  const std::uintptr_t request[] = {address(path), 1, line[1]};
  input = call_host(sys_open, address(request));
}

[[noreturn]] void on_reset() {
  std::memcpy(data_start, data_image, address(data_end) - address(data_start));
  std::memset(zero_start, 0, address(zero_end) - address(zero_start));
  // The top 64 bytes are in use already.
  for (volatile std::uint32_t* word = stack_limit; address(const_cast<std::uint32_t*>(word)) + 64 < address(stack_top);
       ++word)
    *word = paint;
  open_input();
  stop(run());
}

[[noreturn]] void on_fault() { stop(false); }

struct vector_table {
  const void* stack;
  void (*handlers[3])();
};

[[gnu::section(".vectors"), gnu::used]] const vector_table vectors = {stack_top, {on_reset, on_fault, on_fault}};

}  // namespace

std::size_t board::read(char* block, std::size_t size) {
  const std::uintptr_t request[] = {input, address(block), size};
  const std::uintptr_t unread = call_host(sys_read, address(request));
  return unread < size ? size - unread : 0;
}

void board::print(const char* text) { call_host(sys_write0, address(text)); }

std::size_t board::stack_used() {
  const std::uint32_t* word = stack_limit;
  while (*word == paint) ++word;
  return address(stack_top) - address(word);
}
