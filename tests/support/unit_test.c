// With no argument, lists the cases. With one, runs that case.
#include "support/unit_test.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_CASES = 1024 };

static struct CMUnitTest cases[MAX_CASES];
static size_t case_count;

void unit_test_register(const char *name, CMUnitTestFunction function) {
  if (case_count == MAX_CASES) abort();
  cases[case_count++] = (struct CMUnitTest){.name = name, .test_func = function};
}

int main(int argc, char **argv) {
  for (size_t i = 0; i < case_count; i++) {
    if (argc == 1) {
      puts(cases[i].name);
    } else if (!strcmp(argv[1], cases[i].name)) {
      const struct CMUnitTest chosen[] = {cases[i]};
      return cmocka_run_group_tests(chosen, NULL, NULL);
    }
  }
  return argc != 1;
}
