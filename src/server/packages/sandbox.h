// Whoever has an upload token, which is every device, chooses the bytes that a child parses. If
// they ever take it over, it must not be able to read the key.
#pragma once

#include <stdbool.h>

// From now on this process can compute, start threads, and use files in memory and the descriptors
// that it has. Any other system call fails with ENOSYS. False if the kernel has no seccomp.
bool vv_enter_sandbox(void);
