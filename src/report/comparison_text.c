// The comparison for a terminal: the verdict, then what is to blame, then the rest.
#include "compare/wording.h"
#include "report/page.h"

static void write_heading(vv_page *page, const vv_comparison *comparison, const char *title,
                          size_t count) {
  size_t shown = vv_shown(comparison, count);
  vv_say(&page->out, shown < count ? "\n{text} ({count} of {count})\n" : "\n{text}\n", title,
         (int64_t)shown, (int64_t)count);
}

static void write_regression(vv_page *page, const vv_comparison *comparison, size_t rank) {
  const vv_difference *found = comparison->regressions.items[rank];
  vv_buffer_printf(&page->out, "%3zu. ", rank + 1);
  vv_say(&page->out, "{name}", found->name);
  if (found->process && found->process != comparison->process) {
    vv_say(&page->out, " in {name}", found->process);
  }
  vv_say(&page->out, "\n");
  vv_say_difference(&page->draft, found);
  vv_page_paragraph(page, "     ");
  if (!found->path.count) return;
  vv_say_path(&page->draft, found);
  vv_page_paragraph(page, "     path: ");
}

static void write_table(vv_page *page, const vv_comparison *comparison, const char *title,
                        const vv_difference_list *list) {
  if (!list->count) return;
  vv_buffer *draft = &page->draft;
  write_heading(page, comparison, title, list->count);
  vv_say(draft, "Base\tTest\tChange\t\t95% interval\tMethod\n");
  for (size_t i = 0; i < vv_shown(comparison, list->count); i++) {
    const vv_difference *found = list->items[i];
    const vv_change *change = vv_deciding_change(found);
    vv_say(draft, "{time}\t{time}\t", found->is_new ? VV_NOT_KNOWN : change->base,
           found->is_vanished ? VV_NOT_KNOWN : change->test);
    vv_say_signed_time(draft, change->delta);
    vv_say(draft, "\t");
    if (!found->is_new && !found->is_vanished) vv_say_growth(draft, change);
    vv_say(draft, "\t");
    vv_say_interval(draft, change);
    vv_say(draft, found->trend == VV_MOVED ? "\t{name} (moved time)" : "\t{name}", found->name);
    vv_say(draft, found->measure == VV_MEASURE_SELF_CPU ? " (CPU time)\n" : "\n");
  }
  vv_page_table(page, "rrrrrl");
}

static void write_whole(vv_page *page, const char *lead, const vv_difference *whole) {
  if (!whole) return;
  vv_say_difference(&page->draft, whole);
  vv_say(&page->draft, whole->trend == VV_UNCHANGED ? "; no change of its own." : ".");
  vv_page_paragraph(page, lead);
}

static void render(vv_page *page, const void *subject) {
  const vv_comparison *comparison = subject;
  vv_say(&page->draft, "{text}", comparison->headline);
  vv_page_paragraph(page, "");
  if (comparison->used[VV_BASE]) {
    vv_say_scope(&page->draft, comparison);
    vv_page_paragraph(page, "");
  }
  if (comparison->startup || comparison->shift) vv_say(&page->out, "\n");
  write_whole(page, "Startup: ", comparison->startup);
  write_whole(page, "Whole run: ", comparison->shift);
  size_t count = comparison->regressions.count;
  if (count) write_heading(page, comparison, "Regressions", count);
  for (size_t i = 0; i < vv_shown(comparison, count); i++) write_regression(page, comparison, i);
  if (comparison->budgets.count) vv_say(&page->out, "\nBudgets\n");
  VV_EACH (budget, &comparison->budgets) {
    vv_say(&page->draft, "{text}", budget->text);
    vv_page_paragraph(page, budget->exceeded  ? "  OVER  "
                            : budget->subject ? "  ok    "
                                              : "  ?     ");
  }
  write_table(page, comparison, "Perhaps slower; more runs would tell", &comparison->suspects);
  write_table(page, comparison, "Improvements, in self time", &comparison->improvements);
  write_table(page, comparison, "New methods", &comparison->new_methods);
  write_table(page, comparison, "Vanished methods", &comparison->vanished_methods);
  if (comparison->notes.count) vv_say(&page->out, "\nNotes\n");
  VV_EACH (note, &comparison->notes) {
    vv_say(&page->draft, "{text}", *note);
    vv_page_paragraph(page, "  - ");
  }
}

char *vv_comparison_text(const vv_comparison *comparison, vv_error *error) {
  return vv_page_render(render, comparison, error);
}
