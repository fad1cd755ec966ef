// Plain text in paragraphs and aligned tables. Patterns are those of vv_say.
#pragma once

#include "analysis/wording.h"

enum { VV_PAGE_WIDTH = 100, VV_MOST_COLUMNS = 8 };

// All zeros is an empty page.
typedef struct {
  vv_buffer out;
  vv_buffer draft;  // a paragraph, or a table with tabs between its cells
} vv_page;

// Fills lines with the draft. The first begins with `lead`, and the others with as many spaces.
void vv_page_paragraph(vv_page *page, const char *lead);

// Lays out the draft as a table. `alignments` has an 'l' or an 'r' for each column. The first row
// is the heading; a column with nothing but "-" below it is left out.
void vv_page_table(vv_page *page, const char *alignments);

// Renders a page under a guard, and returns its text for the caller to free; or NULL.
char *vv_page_render(void (*render)(vv_page *page, const void *subject), const void *subject,
                     vv_error *error);
