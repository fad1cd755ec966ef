// Built several times, with another NAME for its private function.
#include "marks.h"

#ifndef NAME
#define NAME hidden
#endif

APART static void NAME(void) { sink++; }

void entry(void) { NAME(); }
