#include "report/html.h"

#include "analysis/analyzer.h"
#include "analysis/wording.h"
#include "base/embedded.h"
#include "base/json_writer.h"
#include "base/unicode.h"

enum {
  MOST_TREE_BYTES = 3000000,
  WIDEST_CALL_NAME = 300,
  LONGEST_STRING = 2048,
};

// Assembled by cmake/WebPage.cmake.
extern const vv_embedded_file vv_report_page[];
static const char DATA_MARK[] = "{\"data\": null}";

// Removes one character, or one escape, from inside a JSON string.
static vv_text take_character(vv_text *json) {
  const char *start = json->data;
  if (*start == '\\') {
    *json = vv_text_skip(*json, start[1] == 'u' ? 6 : 2);
  } else {
    vv_utf8_consume(json);
  }
  return vv_text_between(start, json->data);
}

// Only '<' can end a script element, or change how it is read.
static void embed_string(vv_buffer *out, vv_text *json) {
  size_t limit = out->count + LONGEST_STRING;
  bool is_cut = false;
  while (*json->data != '"') {
    vv_text character = take_character(json);
    is_cut = out->count >= limit;
    if (is_cut) continue;
    vv_buffer_append(out, *character.data == '<' ? vv_text_of("\\u003c") : character);
  }
  *json = vv_text_skip(*json, 1);
  vv_buffer_append(out, vv_text_of(is_cut ? "...\"" : "\""));
}

// Copies our own JSON without its spaces, and with no string that is long or could end the element.
static void embed_json(vv_buffer *out, vv_text json) {
  while (json.size) {
    char next = *json.data;
    json = vv_text_skip(json, 1);
    if (!vv_is_space(next)) vv_vec_push(out, next);
    if (next == '"') embed_string(out, &json);
  }
}

typedef struct {
  vv_buffer *out;
  const vv_html_content *content;
  vv_call_tree tree;  // what is shown of the content's
  vv_buffer draft, name;
} writer;

#define COLUMN(key, value)                                            \
  do {                                                                \
    vv_json_begin_array(json, key);                                   \
    VV_EACH (node, &self->tree.nodes) vv_json_int(json, NULL, value); \
    vv_json_end_array(json);                                          \
  } while (0)

static void write_names(writer *self, vv_json *json) {
  vv_json_begin_array(json, "names");
  vv_json_string(json, NULL, "");
  for (vv_string name = 1; name < self->tree.names.count; name++) {
    self->name.count = 0;
    vv_append_shortened(&self->name, vv_strings_text(&self->tree.names, name), WIDEST_CALL_NAME);
    vv_json_text(json, NULL, vv_buffer_text(&self->name));
  }
  vv_json_end_array(json);
}

static void write_tree(writer *self) {
  const vv_call_tree *tree = &self->tree;
  vv_json *json = &(vv_json){.out = &self->draft};
  const char *cpu_source = tree->has_thread_clock ? "thread_clock" : NULL;
  vv_json_begin_object(json, NULL);
  vv_json_int(json, "pruned_paths", tree->pruned_paths);
  vv_json_string(json, "cpu_source", tree->has_scheduling ? "scheduling" : cpu_source);
  write_names(self, json);
  COLUMN("parent", node->parent == VV_NONE ? -1 : (int64_t)node->parent);
  COLUMN("name", node->name);
  COLUMN("kind", node->kind);
  COLUMN("is_main", node->is_main);
  vv_json_begin_array(json, "sides");
  for (unsigned side = 0; side < VV_TREE_SIDES && tree->runs[side]; side++) {
    vv_json_begin_object(json, NULL);
    COLUMN("wall_ns", node->sides[side].wall_ns);
    COLUMN("cpu_ns", node->sides[side].cpu_ns);
    COLUMN("unseen_ns", node->sides[side].unseen_ns);
    COLUMN("calls", node->sides[side].calls);
    vv_json_end_object(json);
  }
  vv_json_end_array(json);
  vv_json_end_object(json);
}

static void embed_tree(writer *self) {
  size_t start = self->out->count;
  vv_call_tree_copy_heaviest(&self->tree, self->content->tree, VV_MOST_DRAWN_PATHS);
  for (size_t paths = VV_MOST_DRAWN_PATHS;; vv_call_tree_prune(&self->tree, paths)) {
    self->out->count = start;
    self->draft.count = 0;
    write_tree(self);
    embed_json(self->out, vv_buffer_text(&self->draft));
    size_t size = self->out->count - start;
    if (size <= MOST_TREE_BYTES) return;
    paths = VV_MIN(paths, self->tree.nodes.count) * (MOST_TREE_BYTES / 10 * 9) / size;
  }
}

static void write_page(void *scratch) {
  writer *self = scratch;
  const vv_html_content *content = self->content;
  vv_text page = vv_report_page[0].text;
  const char *mark = vv_text_find(page, DATA_MARK);
  vv_buffer_append(self->out, vv_text_between(page.data, mark));

  vv_json *json = &(vv_json){.out = &self->draft};
  vv_json_begin_object(json, NULL);
  vv_json_string(json, "kind", content->kind);
  vv_json_string(json, "title", content->title);
  vv_json_string(json, "version", VIVACE_VERSION);
  vv_json_int(json, "startups_left_out", (int64_t)content->startups_left_out);
  if (content->causes) vv_json_raw(json, "causes", vv_text_of(content->causes));
  embed_json(self->out, vv_buffer_text(&self->draft));
  vv_say(self->out, ",\"report\":");
  embed_json(self->out, vv_text_of(content->report));
  vv_say(self->out, ",\"tree\":");
  embed_tree(self);
  vv_vec_push(self->out, '}');

  vv_buffer_append(self->out, vv_text_between(mark + strlen(DATA_MARK), vv_text_end(page)));
}

static void release(void *scratch) {
  writer *self = scratch;
  vv_call_tree_free(&self->tree);
  vv_vec_free(&self->draft);
  vv_vec_free(&self->name);
}

void vv_write_html(vv_buffer *out, const vv_html_content *content) {
  vv_with_scratch(&(writer){.out = out, .content = content}, write_page, release);
}
