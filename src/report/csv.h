#pragma once

#include "report/page.h"

// Appends a cell that a spreadsheet takes as text, and a comma. An absent text leaves it empty.
// The text may lie in the page, past its end.
void vv_csv_text(vv_page *page, vv_text text);
