#include "rewrite/rename.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "import/proto/framing.h"
#include "model/trace.h"
#include "rewrite/java_names.h"
#include "wire/proto_writer.h"

enum { TABLE_PACKET_SIZE = 1 << 20 };

// What is known of a string of the trace.
enum { NAMES_METHOD = 1, IN_SLICE_TABLE = 2, IN_TRACK_TABLE = 4 };

// The two kinds of translation table, which are laid out alike.
typedef struct {
  uint32_t field;
  uint8_t done;    // marks a string that has been looked at for it
  vv_map earlier;  // from the input's own tables, in `earlier_strings`
} table_kind;

typedef struct {
  const vv_rename_options *options;
  vv_rename_counts *counts;
  vv_mapping mapping;
  vv_java_renamer renamer;
  int fd;
  off_t start;      // negative if the input can be read only once
  vv_buffer piped;  // holds it then
  vv_source *source;
  bool write_failed;
  vv_trace *trace;
  uint8_t *uses;  // by string
  vv_strings earlier_strings;
  table_kind tables[2];
  vv_proto_writer entries, packet;
} renaming;

static void note_earlier_table(renaming *self, vv_text table, vv_map *earlier) {
  vv_proto_reader reader = vv_proto_read(table);
  for (vv_proto_field field; vv_proto_next(&reader, &field);) {
    vv_proto_field entry[VV_MAP_ENTRY_VALUE + 1];
    if (field.number != VV_NAME_TABLE_ENTRIES) continue;
    vv_proto_unpack(field.bytes, entry, VV_LENGTH(entry));
    vv_string from = vv_strings_intern(&self->earlier_strings, entry[VV_MAP_ENTRY_KEY].bytes);
    vv_string to = vv_strings_intern(&self->earlier_strings, entry[VV_MAP_ENTRY_VALUE].bytes);
    if (from && to) vv_map_put(earlier, from, to);
  }
}

static void note_earlier_tables(renaming *self, vv_text packet) {
  vv_proto_reader reader = vv_proto_read(packet);
  for (vv_proto_field field; vv_proto_next(&reader, &field);) {
    if (field.number == VV_PACKET_TRACK_EVENT) return;
    if (field.number != VV_PACKET_TRANSLATION_TABLE) continue;
    vv_proto_field in[VV_TRANSLATION_PROCESS_TRACK_NAME + 1];
    vv_proto_unpack(field.bytes, in, VV_LENGTH(in));
    for (table_kind *kind = self->tables; kind < self->tables + VV_LENGTH(self->tables); kind++) {
      note_earlier_table(self, in[kind->field].bytes, &kind->earlier);
    }
  }
}

static bool write_out(renaming *self, vv_text packets, vv_error *error) {
  self->write_failed = !self->options->write(self->options->context, packets, error);
  return !self->write_failed;
}

static bool copy_packets(void *context, vv_text packets, vv_error *error) {
  vv_proto_reader reader = vv_proto_read(packets);
  for (vv_text packet; vv_next_packet(&reader, &packet);) note_earlier_tables(context, packet);
  return write_out(context, packets, error);
}

static bool hold_piped_input(renaming *self, vv_error *error) {
  vv_source *source = self->source;
  for (vv_text block; (block = vv_source_block(source)).size; vv_source_skip(source, block.size)) {
    vv_buffer_append(&self->piped, block);
  }
  if (source->state == VV_SOURCE_FAILED) return vv_fail(error, "%s", source->failure.message);
  self->source = vv_source_of_memory(vv_buffer_text(&self->piped));
  vv_source_free(source);
  return true;
}

static bool copy_and_load(renaming *self, vv_error *error) {
  const char *path = self->options->input;
  self->fd = strcmp(path, "-") ? open(path, O_RDONLY | O_CLOEXEC) : dup(STDIN_FILENO);
  if (self->fd < 0) return vv_fail(error, "%s", strerror(errno));
  self->start = lseek(self->fd, 0, SEEK_CUR);
  self->source = vv_source_of_fd(self->fd);
  if (self->start < 0 && !hold_piped_input(self, error)) return false;
  if (!vv_visit_packets(self->source, copy_packets, self, NULL, error)) return false;
  self->trace = self->start < 0 || lseek(self->fd, self->start, SEEK_SET) < 0
                    ? vv_trace_load_borrowed(self->piped.items, self->piped.count, NULL, error)
                    : vv_trace_load(self->fd, NULL, error);
  return self->trace;
}

static void find_methods(renaming *self) {
  const vv_trace *trace = self->trace;
  vv_string methods = vv_trace_find(trace, "jvm"), resumes = vv_trace_find(trace, "jvm.resume");
  self->uses = vv_alloc(trace->strings.count + 1, 1);
  for (uint32_t slice = 0; slice < trace->slices.count; slice++) {
    vv_string category = trace->slices.category[slice];
    bool is_method = category && (category == methods || category == resumes);
    if (is_method) self->uses[trace->slices.name[slice]] = NAMES_METHOD;
  }
}

static bool flush_table(renaming *self, const table_kind *kind, vv_error *error) {
  vv_proto_writer *out = &self->packet;
  if (!self->entries.size && !self->entries.failed) return true;
  size_t packet = vv_put_begin(out, VV_TRACE_PACKET);
  size_t table = vv_put_begin(out, VV_PACKET_TRANSLATION_TABLE);
  vv_put_text(out, kind->field, vv_proto_written(&self->entries));
  vv_put_end(out, table);
  vv_put_end(out, packet);
  if (out->failed || self->entries.failed) vv_out_of_memory();
  vv_text bytes = vv_proto_written(out);
  out->size = self->entries.size = 0;
  return write_out(self, bytes, error);
}

static vv_text renamed(renaming *self, vv_string name) {
  return vv_rename_java(&self->renamer, vv_trace_text(self->trace, name),
                        self->uses[name] & NAMES_METHOD);
}

static bool add_entry(renaming *self, const table_kind *kind, vv_text from, vv_text to,
                      vv_error *error) {
  size_t entry = vv_put_begin(&self->entries, VV_NAME_TABLE_ENTRIES);
  vv_put_text(&self->entries, VV_MAP_ENTRY_KEY, from);
  vv_put_text(&self->entries, VV_MAP_ENTRY_VALUE, to);
  vv_put_end(&self->entries, entry);
  return self->entries.size < TABLE_PACKET_SIZE || flush_table(self, kind, error);
}

static void count_name(renaming *self, vv_text name, vv_text result) {
  self->counts->names++;
  self->counts->renamed += !vv_text_equal(name, result);
  self->counts->ambiguous += self->renamer.is_ambiguous;
  if (self->renamer.is_ambiguous) self->options->on_ambiguous(name, result, self->options->context);
}

static bool translate(renaming *self, const table_kind *kind, vv_string name, vv_error *error) {
  if (!name || self->uses[name] & kind->done) return true;
  self->uses[name] |= kind->done;
  vv_text text = vv_trace_text(self->trace, name), result = renamed(self, name);
  if (kind->done == IN_SLICE_TABLE) count_name(self, text, result);
  bool is_taken =
      vv_map_get(&kind->earlier, vv_strings_find(&self->earlier_strings, text)) != VV_NONE;
  return is_taken || vv_text_equal(text, result) || add_entry(self, kind, text, result, error);
}

// Readers translate a name only once, so the entries of earlier tables are given again.
static bool finish_table(renaming *self, const table_kind *kind, vv_error *error) {
  for (vv_string from = 1; from < self->earlier_strings.count; from++) {
    uint32_t to = vv_map_get(&kind->earlier, from);
    if (to == VV_NONE) continue;
    vv_text shown = vv_strings_text(&self->earlier_strings, to);
    vv_string name = vv_strings_find(&self->trace->strings, shown);
    vv_text result = name ? renamed(self, name) : shown;
    if (!vv_text_equal(shown, result) &&
        !add_entry(self, kind, vv_strings_text(&self->earlier_strings, from), result, error)) {
      return false;
    }
  }
  return flush_table(self, kind, error);
}

static bool write_tables(renaming *self, vv_error *error) {
  const vv_trace *trace = self->trace;
  const table_kind *of_slices = &self->tables[0], *of_tracks = &self->tables[1];
  for (uint32_t slice = 0; slice < trace->slices.count; slice++) {
    if (!translate(self, of_slices, trace->slices.name[slice], error)) return false;
  }
  if (!finish_table(self, of_slices, error)) return false;
  VV_EACH (track, &trace->tracks) {
    if (track->upid != VV_NONE && !translate(self, of_tracks, track->name, error)) return false;
  }
  return finish_table(self, of_tracks, error);
}

static bool run(void *context, vv_error *error) {
  renaming *self = context;
  const vv_rename_options *options = self->options;
  if (!vv_mapping_open(&self->mapping, options->mapping, error)) return false;
  if (!copy_and_load(self, error)) {
    return !self->write_failed && vv_fail(error, "%s: %s", options->input, error->message);
  }
  vv_error warning;
  for (size_t i = 0; vv_trace_warning(self->trace, i, &warning); i++) {
    options->on_warning(warning.message, options->context);
  }
  find_methods(self);
  if (!write_tables(self, error)) return false;
  return !self->mapping.has_failed || vv_fail(error, "%s", self->mapping.failure.message);
}

bool vv_rename(const vv_rename_options *options, vv_rename_counts *counts, vv_error *error) {
  *counts = (vv_rename_counts){0};
  renaming self = {
      .options = options,
      .counts = counts,
      .renamer.mapping = &self.mapping,
      .fd = -1,
      .tables = {{.field = VV_TRANSLATION_SLICE_NAME, .done = IN_SLICE_TABLE},
                 {.field = VV_TRANSLATION_PROCESS_TRACK_NAME, .done = IN_TRACK_TABLE}}};
  bool succeeded = vv_guard(run, &self, error);
  vv_mapping_free(&self.mapping);
  vv_java_renamer_free(&self.renamer);
  vv_source_free(self.source);
  if (self.fd >= 0) close(self.fd);
  vv_vec_free(&self.piped);
  vv_trace_close(self.trace);
  free(self.uses);
  vv_strings_free(&self.earlier_strings);
  for (size_t i = 0; i < VV_LENGTH(self.tables); i++) vv_map_free(&self.tables[i].earlier);
  vv_proto_free(&self.entries);
  vv_proto_free(&self.packet);
  return succeeded;
}
