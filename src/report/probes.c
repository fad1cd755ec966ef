// Probe cost as text, and the rules that would lower it.
#include "report/probes.h"

#include "base/file.h"
#include "base/unicode.h"
#include "model/string_pool.h"

static void write_tiny_methods(vv_page *page, const vv_analysis *analysis) {
  const __auto_type methods = &analysis->tiny_methods;
  vv_say(&page->out, "Hot, tiny methods");
  if (methods->count < methods->total) {
    vv_say(&page->out, " (top {count} of {count})", (int64_t)methods->count,
           (int64_t)methods->total);
  }
  vv_say(&page->out, "; --exclusions FILE writes rules that leave them out\n");
  vv_say(&page->draft, "probes\twork\tcalls\tmethod\n");
  VV_EACH (method, methods) {
    vv_say(&page->draft, "{time}\t{time}\t{count}\t{name}\n", method->saving_ns, method->work_ns,
           method->calls, method->name);
  }
  vv_page_table(page, "rrrl");
  vv_say(&page->out, "\n");
}

void vv_write_probes(vv_page *page, const vv_analysis *analysis) {
  if (!analysis->probes.count) return;
  vv_say(&page->out, "Probe cost, which the times above include\n");
  VV_EACH (load, &analysis->probes) {
    vv_say(&page->out, "  At least {time} in {process}: {count} call{s} at {time}\n",
           load->total_ns, &load->where, load->calls, load->call_ns);
  }
  vv_say(&page->out, "\n");
  if (analysis->tiny_methods.count) write_tiny_methods(page, analysis);
}

// Whether both readers of rules would get the name back as it is. They trim a line, and turn odd
// blanks into spaces; and a line break would let a name write a rule of its own.
static bool fits_on_a_line(vv_text name) {
  if (!name.size || vv_text_trim(name).size != name.size) return false;
  while (name.size) {
    uint32_t code = vv_utf8_consume(&name);
    if (vv_is_control(code) || code == VV_REPLACEMENT_CHARACTER || code == 0xa0 || code == 0xfeff) {
      return false;
    }
  }
  return true;
}

typedef struct {
  const vv_analysis *analysis;
  const char *rules;
  vv_strings *known_lines;
} exclusions;

static void render_exclusions(vv_page *page, const void *subject) {
  const exclusions *self = subject;
  for (vv_text rest = vv_without_bom(vv_text_of(self->rules)); rest.size;) {
    vv_strings_intern(self->known_lines, vv_text_trim(vv_text_split(&rest, '\n')));
  }
  VV_EACH (method, &self->analysis->tiny_methods) {
    vv_text name = vv_pooled_text(method->name);
    page->draft.count = 0;
    vv_buffer_append(&page->draft, vv_text_of("exclude-exact "));
    vv_buffer_append(&page->draft, name);
    vv_text line = vv_buffer_text(&page->draft);
    if (!fits_on_a_line(name) || vv_strings_find(self->known_lines, line)) continue;
    if (!page->out.count) {
      if (*self->rules) vv_say(&page->out, "\n");
      vv_say(&page->out,
             "# Hot, tiny methods, found by 'vivace analyze'; the most costly first.\n");
    }
    vv_buffer_append(&page->out, line);
    vv_say(&page->out, "\n");
  }
}

char *vv_analysis_exclusions(const vv_analysis *analysis, const char *rules, vv_error *error) {
  vv_strings known_lines = {0};
  const exclusions subject = {analysis, rules ? rules : "", &known_lines};
  char *text = vv_page_render(render_exclusions, &subject, error);
  vv_strings_free(&known_lines);
  return text;
}
