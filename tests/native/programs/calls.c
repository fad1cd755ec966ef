// Ordinary calls, whose frames take every shape. An argument makes it leave by exit().
#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "marks.h"

APART static void leaf(void) { sink++; }
INLINED void inlined(void) { leaf(); }

APART void many_arguments(int a, int b, int c, int d, int e, int f, int g, int h, int i) {
  sink += a + b + c + d + e + f + g + h + i;
  leaf();
}

APART void large(void) {
  USE_STACK(100000);
  leaf();
}

APART void varying(int size) {
  USE_STACK(size);
  inlined();
}

static void recurse(int depth) {
  if (depth) recurse(depth - 1);
}

static int compare(const void *a, const void *b) { return *(const int *)a - *(const int *)b; }

APART void slow(void) { usleep(200000); }

APART void waits(void) {
  leaf();
  slow();
}

APART void quits(void) { exit(0); }

int main(int argc, char **argv) {
  int numbers[] = {2, 1};
  errno = EDOM;
  many_arguments(sink, 2, 3, 4, 5, 6, 7, 8, 9);
  if (errno != EDOM) return 1;
  inlined();
  large();
  varying(5000 + argc);
  recurse(argc + 1);
  qsort(numbers, 2, sizeof *numbers, compare);
  if (getenv("WAIT")) waits();
  if (argv[1]) quits();
  return 0;
}
