// The comparison as JUnit XML: a case for the verdict, the startup, each regression and each
// budget.
#include "base/unicode.h"
#include "compare/wording.h"
#include "model/string_pool.h"
#include "report/page.h"

// Moves the draft, which is printable, into an attribute or an element.
static void write_escaped(vv_page *page) {
  for (vv_text rest = vv_buffer_text(&page->draft); rest.size;) {
    const char *start = rest.data;
    uint32_t code = vv_utf8_consume(&rest);
    if (code == '<' || code == '>' || code == '&' || code == '"') {
      vv_buffer_printf(&page->out, "&#%u;", code);
    } else if (code == 0xfffe || code == 0xffff) {  // XML has no way to write these
      vv_buffer_printf(&page->out, "\\u%04x", code);
    } else {
      vv_buffer_append(&page->out, vv_text_between(start, rest.data));
    }
  }
  page->draft.count = 0;
}

static void begin_case(vv_page *page, const char *group, vv_text name) {
  vv_say(&page->out, "    <testcase classname=\"vivace.{text}\" name=\"", group);
  vv_append_printable(&page->draft, name);
  write_escaped(page);
  vv_say(&page->out, "\">\n");
}

// The draft is its message. The outcome is "failure", "error", or NULL if it passed.
static void end_case(vv_page *page, const char *outcome, const vv_difference *with_path) {
  if (outcome) {
    size_t size = page->draft.count;
    vv_say(&page->out, "      <{text} message=\"", outcome);
    write_escaped(page);
    vv_say(&page->out, "\">");
    page->draft.count = size;
  } else {
    vv_say(&page->out, "      <system-out>");
  }
  if (with_path && with_path->path.count) {
    vv_say(&page->draft, "\npath: ");
    vv_say_path(&page->draft, with_path);
  }
  write_escaped(page);
  vv_say(&page->out, "</{text}>\n    </testcase>\n", outcome ? outcome : "system-out");
}

static void write_difference(vv_page *page, const vv_difference *found, const char *outcome) {
  begin_case(page, found->kind, vv_pooled_text(found->name));
  vv_say_difference(&page->draft, found);
  end_case(page, outcome, found);
}

static void write_cases(vv_page *page, const vv_comparison *comparison, bool startup_passed) {
  static const char *const OUTCOMES[] = {[VV_REGRESSION] = "failure", [VV_NO_EVIDENCE] = "error"};
  begin_case(page, "compare", vv_text_of("verdict"));
  vv_say(&page->draft, "{text}", comparison->headline);
  VV_EACH (note, &comparison->notes) vv_say(&page->draft, " {text}", *note);
  end_case(page, OUTCOMES[comparison->verdict], NULL);
  VV_EACH (found, &comparison->regressions) write_difference(page, *found, "failure");
  if (startup_passed) write_difference(page, comparison->startup, NULL);
  VV_EACH (budget, &comparison->budgets) {
    begin_case(page, "budget",
               vv_text_of(budget->budget.method ? budget->budget.method : "startup"));
    vv_say(&page->draft, "{text}", budget->text);
    end_case(page, budget->exceeded ? "failure" : budget->subject ? NULL : "error", NULL);
  }
}

static void render(vv_page *page, const void *subject) {
  const vv_comparison *comparison = subject;
  const vv_difference *startup = comparison->startup;
  bool startup_passed = startup && startup->trend != VV_SLOWER && !startup->over_budget;
  size_t tests = 1 + comparison->regressions.count + startup_passed + comparison->budgets.count;
  size_t failures = comparison->regressions.count + (comparison->verdict == VV_REGRESSION);
  size_t errors = comparison->verdict == VV_NO_EVIDENCE;
  VV_EACH (budget, &comparison->budgets) {
    failures += budget->exceeded;
    errors += !budget->subject;
  }
  vv_buffer_printf(&page->out,
                   "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n"
                   "  <testsuite name=\"vivace\" tests=\"%zu\" failures=\"%zu\" errors=\"%zu\">\n",
                   tests, failures, errors);
  write_cases(page, comparison, startup_passed);
  vv_say(&page->out, "  </testsuite>\n</testsuites>\n");
}

char *vv_comparison_junit(const vv_comparison *comparison, vv_error *error) {
  return vv_page_render(render, comparison, error);
}
