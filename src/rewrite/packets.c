#include "rewrite/packets.h"

#include "import/detect.h"
#include "import/proto/framing.h"

enum { MAX_WRAPPINGS = 16, PIECE_SIZE = 1 << 20 };

typedef struct {
  vv_packet_visitor *visit;
  void *context;
  vv_source *sources[MAX_WRAPPINGS];  // the first is the caller's
  size_t source_count;
  bool has_trace, is_damaged;
  vv_gaps gaps;
} packet_walk;

static bool visit_piece(packet_walk *self, vv_text piece, vv_error *error) {
  size_t at = 0;
  self->is_damaged |= self->gaps.count > 0;
  vv_vec_push(&self->gaps, (vv_gap){piece.size, piece.size, false});
  VV_EACH (gap, &self->gaps) {
    if (!self->visit(self->context, (vv_text){piece.data + at, gap->start - at}, error))
      return false;
    at = gap->end;
  }
  return true;
}

static bool visit_trace(packet_walk *self, vv_source *source, vv_error *error) {
  for (size_t wanted = PIECE_SIZE;;) {
    vv_text bytes = vv_source_peek(source, wanted);
    if (!bytes.size) return true;
    bool no_more = bytes.size < wanted || bytes.size >= VV_MAX_PIECE;
    size_t size = vv_cut_packets(bytes, no_more, &self->gaps);
    wanted = size ? PIECE_SIZE : 2 * bytes.size;
    if (size && !visit_piece(self, (vv_text){bytes.data, size}, error)) return false;
    vv_source_skip(source, size);
  }
}

static bool visit_file(packet_walk *self, const vv_format *format, vv_source *source,
                       vv_error *error) {
  if (format != &VV_PROTO_FORMAT) {
    return vv_fail(error, "the trace is %s, and only Perfetto protobuf can be rewritten",
                   format == &VV_JSON_FORMAT ? "Chrome JSON" : "ftrace text");
  }
  if (self->has_trace) return vv_fail(error, "the archive holds several traces; unpack it first");
  self->has_trace = true;
  return visit_trace(self, source, error);
}

// Members of an archive that hold no trace are passed over, as the reader does.
static bool visit_stream(packet_walk *self, bool is_member, vv_error *error) {
  vv_source *source = self->sources[self->source_count - 1];
  vv_contents contents;
  if (!vv_detect(vv_source_peek(source, VV_DETECT_SIZE), &contents, error)) return is_member;
  vv_source_skip(source, contents.skip);
  if (contents.format) return visit_file(self, contents.format, source, error);
  if (self->source_count + 2 > MAX_WRAPPINGS)
    return vv_fail(error, "too many layers of compression");

  size_t outer_count = self->source_count;
  if (contents.has_terminal_crs) {
    source = vv_source_without_cr(source);
    self->sources[self->source_count++] = source;
  }
  source = contents.unwrap(source);
  self->sources[self->source_count++] = source;
  bool succeeded = contents.is_archive || visit_stream(self, is_member, error);
  while (succeeded && contents.is_archive && vv_archive_next(source)) {
    succeeded = visit_stream(self, true, error);
  }
  self->is_damaged |= source->state != VV_SOURCE_INTACT;
  if (source->state == VV_SOURCE_FAILED) succeeded = vv_fail(error, "%s", source->failure.message);
  while (self->source_count > outer_count) vv_source_free(self->sources[--self->source_count]);
  return succeeded;
}

static bool walk(void *context, vv_error *error) {
  packet_walk *self = context;
  bool succeeded = visit_stream(self, false, error);
  const vv_source *input = self->sources[0];
  if (input->state == VV_SOURCE_FAILED) return vv_fail(error, "%s", input->failure.message);
  return succeeded && (self->has_trace || vv_fail(error, "the archive holds no trace"));
}

bool vv_visit_packets(vv_source *input, vv_packet_visitor *visit, void *context, bool *is_damaged,
                      vv_error *error) {
  packet_walk self = {.visit = visit, .context = context, .sources = {input}, .source_count = 1};
  bool succeeded = vv_guard(walk, &self, error);
  while (self.source_count > 1) vv_source_free(self.sources[--self.source_count]);
  vv_vec_free(&self.gaps);
  if (is_damaged && self.is_damaged) *is_damaged = true;
  return succeeded;
}
