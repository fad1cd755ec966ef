// What the manual's fragments of C leave to the reader.
#include <stdio.h>
#include <vivace.h>
#include <vivace/field.h>

#include "phases.h"

extern const char *text;
extern int64_t session_id, stream, frame, size;

void draw_frame(void);
