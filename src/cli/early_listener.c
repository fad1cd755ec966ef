// vivace-tp is vivace, but listens first. Perfetto's Python client tries its port a fifth of a
// millisecond after starting the server, and sleeps for a second if it is not open.
//
// The dynamic loader takes longer than that, and so does the start of a static libc. So with
// VV_LISTENS_BEFORE_LIBC the program has an entry point of its own, and until main nothing may use
// libc, thread-local data or a pointer in static data.
#include <endian.h>
#include <netinet/in.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "cli/cli.h"
#include "rpc/loopback.h"

#ifdef VV_LISTENS_BEFORE_LIBC
// The kernel leaves argc and then argv on the stack.
__asm__(
    ".pushsection .text\n"
    ".globl listen_and_start\n"
    "listen_and_start:\n"
    "  mov (%rsp), %edi\n"
    "  lea 8(%rsp), %rsi\n"
    "  call listen_for_client\n"
    "  xor %edx, %edx\n"  // no dynamic loader has anything to run at exit
    "  jmp _start\n"
    ".popsection");

static long system_call(long number, long a, long b, long c, long d, long e) {
  register long fourth __asm__("r10") = d, fifth __asm__("r8") = e;
  __asm__ volatile("syscall"
                   : "+a"(number)
                   : "D"(a), "S"(b), "d"(c), "r"(fourth), "r"(fifth)
                   : "rcx", "r11", "memory");
  return number;
}
#else
#define system_call syscall
#endif

static int listener = -1;

static bool is_equal(const char *a, const char *b) {
  while (*a && *a == *b) a++, b++;
  return *a == *b;
}

// The client always begins with these. 0 for anything else.
static uint16_t port_of_client(int argc, char **argv) {
  if (argc < 4 || !is_equal(argv[1], "-D") || !is_equal(argv[2], "--http-port")) return 0;
  unsigned port = 0;
  for (const char *digit = argv[3]; *digit; digit++) {
    port = port * 10 + (unsigned)(*digit - '0');
    if (*digit < '0' || *digit > '9' || port > UINT16_MAX) return 0;
  }
  return (uint16_t)port;
}

// A failure, such as a port in use, is left to vivace to meet and report.
__attribute__((used)) static void listen_for_client(int argc, char **argv) {
  struct sockaddr_in address = {.sin_family = AF_INET,
                                .sin_port = htobe16(port_of_client(argc, argv)),
                                .sin_addr = {htobe32(INADDR_LOOPBACK)}};
  if (!address.sin_port) return;
  long fd = system_call(SYS_socket, AF_INET, SOCK_STREAM | SOCK_NONBLOCK, 0, 0, 0);
  int yes = 1;
  if (!system_call(SYS_setsockopt, fd, SOL_SOCKET, SO_REUSEADDR, (long)&yes, sizeof yes) &&
      !system_call(SYS_bind, fd, (long)&address, sizeof address, 0, 0) &&
      !system_call(SYS_listen, fd, SOMAXCONN, 0, 0, 0)) {
    listener = (int)fd;
  } else {
    system_call(SYS_close, fd, 0, 0, 0, 0);
  }
}

int main(__attribute__((unused)) int argc, char **argv) {
#ifndef VV_LISTENS_BEFORE_LIBC
  listen_for_client(argc, argv);
#endif
  if (listener >= 0) {
    char number[16];
    snprintf(number, sizeof number, "%d", listener);
    setenv(VV_LISTENER_VARIABLE, number, 1);
  }
  return vv_cli_run_sibling("vivace", argv);
}
