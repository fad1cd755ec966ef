// The comparison as a comment on a pull request: the verdict and the culprits, with the rest
// folded.
#include "compare/wording.h"
#include "report/page.h"

// GitHub refuses a comment of more than 65,536 characters.
enum { MOST_ROWS = 15, MOST_PATHS = 5, MOST_BUDGETS = 30 };

// Moves the draft into a code span, where nothing is markup, a link or a mention.
static void write_code(vv_page *page, bool in_table) {
  size_t longest = 0, run = 0;
  VV_EACH (byte, &page->draft) {
    run = *byte == '`' ? run + 1 : 0;
    longest = VV_MAX(longest, run);
  }
  for (size_t i = 0; i <= longest; i++) vv_vec_push(&page->out, '`');
  if (longest) vv_vec_push(&page->out, ' ');
  VV_EACH (byte, &page->draft) {
    // Renderers differ on whether a backslash before an escaped bar cancels it.
    if (in_table && *byte == '|' && *vv_vec_last(&page->out) == '\\') vv_vec_push(&page->out, ' ');
    if (in_table && *byte == '|') vv_vec_push(&page->out, '\\');
    vv_vec_push(&page->out, *byte);
  }
  if (longest) vv_vec_push(&page->out, ' ');
  for (size_t i = 0; i <= longest; i++) vv_vec_push(&page->out, '`');
  page->draft.count = 0;
}

// Moves the draft, which may hold names, into plain text. Links, mentions and references are found
// after escapes are read, so an empty comment has to break them up.
static void write_prose(vv_page *page) {
  vv_buffer_string(&page->draft);
  VV_EACH (byte, &page->draft) {
    if (*byte && strchr("\\`*_[]<>|~&!$#", *byte)) vv_vec_push(&page->out, '\\');
    vv_vec_push(&page->out, *byte);
    bool ends_www = byte - page->draft.items >= 2 && !strncasecmp(byte - 2, "www.", 4);
    if (*byte == '@' || *byte == '#' || (*byte == ':' && byte[1] != ' ') || ends_www) {
      vv_say(&page->out, "<!---->");
    }
  }
  page->draft.count = 0;
}

static size_t rows_shown(const vv_comparison *comparison, size_t count) {
  return VV_MIN(vv_shown(comparison, count), MOST_ROWS);
}

static void write_row(vv_page *page, const vv_difference *found) {
  vv_buffer *out = &page->out;
  const vv_change *change = vv_deciding_change(found);
  vv_say(out, "| ");
  vv_say(&page->draft, "{name}", found->name);
  write_code(page, true);
  vv_say(out, " | {time} | {time} | **", change->base, change->test);
  vv_say_signed_time(out, change->delta);
  vv_say(out, "** (");
  vv_say_growth(out, change);
  vv_say(out, ") | ");
  vv_say_interval(out, change);
  vv_say(out, " | {text}", vv_measure_words(found->measure));
  if (found->text) vv_say(out, "; {text}", found->text);
  vv_say(out, found->over_budget ? "; **over budget** |\n" : " |\n");
}

static void write_table(vv_page *page, const vv_comparison *comparison,
                        const vv_difference_list *list) {
  size_t shown = rows_shown(comparison, list->count);
  vv_say(&page->out,
         "\n| Method | Base | Test | Change | 95% interval | What changed |\n"
         "|---|--:|--:|--:|--:|---|\n");
  for (size_t i = 0; i < shown; i++) write_row(page, list->items[i]);
  if (shown < list->count)
    vv_say(&page->out, "\nAnd {count} more.\n", (int64_t)(list->count - shown));
}

static void write_folded(vv_page *page, const vv_comparison *comparison, const char *title,
                         const vv_difference_list *list) {
  if (!list->count) return;
  vv_say(&page->out, "\n<details><summary>{text} ({count})</summary>\n", title,
         (int64_t)list->count);
  write_table(page, comparison, list);
  vv_say(&page->out, "\n</details>\n");
}

static void write_paths(vv_page *page, const vv_comparison *comparison) {
  size_t shown = VV_MIN(rows_shown(comparison, comparison->regressions.count), MOST_PATHS);
  const char *lead = "\nCall paths:\n\n";
  for (size_t i = 0; i < shown; i++) {
    if (!comparison->regressions.items[i]->path.count) continue;
    vv_say(&page->out, "{text}- ", lead);
    vv_say_path(&page->draft, comparison->regressions.items[i]);
    write_code(page, false);
    vv_say(&page->out, "\n");
    lead = "";
  }
}

static void write_whole(vv_page *page, const char *title, const vv_difference *whole) {
  if (!whole) return;
  vv_say(&page->out, "\n**{text}:** ", title);
  vv_say_difference(&page->out, whole);
  vv_say(&page->out, whole->trend == VV_UNCHANGED ? "; no change of its own.\n" : ".\n");
}

static void write_item(vv_page *page, const char *lead, const char *text) {
  vv_say(&page->out, "- {text}", lead);
  vv_say(&page->draft, "{text}", text);
  write_prose(page);
  vv_say(&page->out, "\n");
}

static void write_budgets(vv_page *page, const vv_comparison *comparison) {
  if (comparison->budgets.count) vv_say(&page->out, "\nBudgets:\n\n");
  size_t written = 0;
  VV_EACH (budget, &comparison->budgets) {
    if (budget->subject && !budget->exceeded) continue;
    if (written++ < MOST_BUDGETS) {
      write_item(page, budget->exceeded ? "**Over:** " : "**Not checked:** ", budget->text);
    }
  }
  if (written < comparison->budgets.count) {
    vv_say(&page->out, "- {count} of {count} kept.\n",
           (int64_t)(comparison->budgets.count - written), (int64_t)comparison->budgets.count);
  }
}

static void render(vv_page *page, const void *subject) {
  const vv_comparison *comparison = subject;
  vv_say(&page->out, "### ");
  vv_say(&page->draft, "{text}", comparison->headline);
  write_prose(page);
  vv_say(&page->out, "\n");
  write_whole(page, "Startup", comparison->startup);
  write_whole(page, "Whole run", comparison->shift);
  if (comparison->regressions.count) write_table(page, comparison, &comparison->regressions);
  write_paths(page, comparison);
  write_budgets(page, comparison);
  write_folded(page, comparison, "Perhaps slower; more runs would tell", &comparison->suspects);
  write_folded(page, comparison, "Improvements", &comparison->improvements);
  write_folded(page, comparison, "New methods", &comparison->new_methods);
  write_folded(page, comparison, "Vanished methods", &comparison->vanished_methods);
  vv_say(&page->out, "\nEvidence:\n\n");
  if (comparison->used[VV_BASE]) {
    vv_say(&page->out, "- ");
    vv_say_scope(&page->draft, comparison);
    write_prose(page);
    vv_say(&page->out, "\n");
  }
  VV_EACH (note, &comparison->notes) write_item(page, "", *note);
  if (!comparison->used[VV_BASE]) vv_say(&page->out, "- No runs were compared.\n");
}

char *vv_comparison_markdown(const vv_comparison *comparison, vv_error *error) {
  return vv_page_render(render, comparison, error);
}
