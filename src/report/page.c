#include "report/page.h"

#include "base/unicode.h"

// Names are cut to fit, in all but the last column.
enum { WIDEST_COLUMN = 36 };

static void pad(vv_buffer *out, size_t count) {
  while (count--) vv_vec_push(out, ' ');
}

void vv_page_paragraph(vv_page *page, const char *lead) {
  size_t indent = strlen(lead), column = indent;
  vv_buffer_append(&page->out, vv_text_of(lead));
  for (vv_text rest = vv_buffer_text(&page->draft); rest.size;) {
    const char *start = rest.data;
    vv_text word = vv_text_split(&rest, ' ');
    // A number stays with its unit.
    if (word.size && vv_is_digit(vv_text_end(word)[-1]) && rest.size) {
      word = vv_text_between(start, vv_text_end(vv_text_split(&rest, ' ')));
    }
    size_t width = vv_display_width(word);
    if (column > indent && column + 1 + width > VV_PAGE_WIDTH) {
      vv_vec_push(&page->out, '\n');
      pad(&page->out, column = indent);
    } else if (column > indent) {
      pad(&page->out, 1);
      column++;
    }
    vv_buffer_append(&page->out, word);
    column += width;
  }
  vv_vec_push(&page->out, '\n');
  page->draft.count = 0;
}

// A column that is left out keeps a width of zero.
static void measure(vv_text rows, size_t column_count, size_t *widths) {
  bool used[VV_MOST_COLUMNS] = {0};
  for (bool is_heading = true; rows.size; is_heading = false) {
    vv_text row = vv_text_split(&rows, '\n');
    for (size_t column = 0; column < column_count; column++) {
      vv_text cell = vv_text_split(&row, '\t');
      size_t width = vv_display_width(cell);
      widths[column] = VV_MAX(widths[column], width);
      used[column] |= !is_heading && cell.size && !vv_text_is(cell, "-");
    }
  }
  for (size_t column = 0; column < column_count; column++) {
    if (!used[column]) widths[column] = 0;
    if (column + 1 < column_count) widths[column] = VV_MIN(widths[column], WIDEST_COLUMN);
  }
}

static void write_cell(vv_buffer *out, vv_text cell, size_t width, char alignment) {
  size_t full_width = vv_display_width(cell);
  pad(out, 2 + (alignment == 'r' && full_width < width ? width - full_width : 0));
  size_t start = out->count;
  vv_append_shortened(out, cell, width);
  size_t written = vv_display_width((vv_text){out->items + start, out->count - start});
  if (alignment == 'l' && written < width) pad(out, width - written);
}

void vv_page_table(vv_page *page, const char *alignments) {
  size_t widths[VV_MOST_COLUMNS] = {0}, column_count = strlen(alignments);
  vv_buffer *out = &page->out;
  measure(vv_buffer_text(&page->draft), column_count, widths);
  for (vv_text rows = vv_buffer_text(&page->draft); rows.size;) {
    vv_text row = vv_text_split(&rows, '\n');
    for (size_t column = 0; column < column_count; column++) {
      vv_text cell = vv_text_split(&row, '\t');
      if (widths[column]) write_cell(out, cell, widths[column], alignments[column]);
    }
    while (out->count && *vv_vec_last(out) == ' ') out->count--;
    vv_vec_push(out, '\n');
  }
  page->draft.count = 0;
}

typedef struct {
  vv_page page;
  void (*render)(vv_page *page, const void *subject);
  const void *subject;
} job;

static bool run(void *context, __attribute__((unused)) vv_error *error) {
  job *self = context;
  self->render(&self->page, self->subject);
  vv_buffer_string(&self->page.out);
  return true;
}

char *vv_page_render(void (*render)(vv_page *page, const void *subject), const void *subject,
                     vv_error *error) {
  job self = {.render = render, .subject = subject};
  if (!vv_guard(run, &self, error)) vv_vec_free(&self.page.out);
  vv_vec_free(&self.page.draft);
  return self.page.out.items;
}
