#include "report/csv.h"

#include "base/unicode.h"

// A spreadsheet would run a cell that begins like a formula, and reads "1/2" or "007" as a value.
void vv_csv_text(vv_page *page, vv_text text) {
  if (text.data) {
    vv_append_printable(&page->draft, text);
    text = vv_text_trim(vv_buffer_text(&page->draft));
    vv_say(&page->out, text.size && strchr("=+-@'0123456789", *text.data) ? "\"'" : "\"");
    VV_EACH (byte, &page->draft) {
      if (*byte == '"') vv_vec_push(&page->out, '"');
      vv_vec_push(&page->out, *byte);
    }
    vv_vec_push(&page->out, '"');
    page->draft.count = 0;
  }
  vv_vec_push(&page->out, ',');
}
