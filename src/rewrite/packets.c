#include "rewrite/packets.h"

#include "import/proto/framing.h"
#include "import/unwrap.h"

enum { PIECE_SIZE = 1 << 20 };

typedef struct {
  vv_packet_visitor *visit;
  void *context;
  vv_unwrapping files;
  bool has_gaps;
  vv_gaps gaps;
} packet_walk;

static bool visit_piece(packet_walk *self, vv_text piece, vv_error *error) {
  size_t at = 0;
  self->has_gaps |= self->gaps.count > 0;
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

static vv_file_outcome visit_file(void *context, const vv_format *format, vv_source *file,
                                  vv_error *error) {
  packet_walk *self = context;
  if (format != &VV_PROTO_FORMAT) {
    vv_fail(error, "the trace is %s, and only Perfetto protobuf can be rewritten",
            format == &VV_JSON_FORMAT ? "Chrome JSON" : "ftrace text");
    return VV_FILE_REFUSED;
  }
  if (self->files.files_read)
    return vv_file_failure(VV_FILE_REFUSED, error,
                           "the archive holds several traces; unpack it first");
  return visit_trace(self, file, error) ? VV_FILE_READ : VV_FILE_REFUSED;
}

static bool walk(void *context, vv_error *error) {
  return vv_unwrap(context, error) == VV_FILE_READ;
}

bool vv_visit_packets(vv_source *input, vv_packet_visitor *visit, void *context, bool *is_damaged,
                      vv_error *error) {
  packet_walk self = {.visit = visit,
                      .context = context,
                      .files = {.input = input, .visit = visit_file, .context = &self}};
  bool succeeded = vv_guard(walk, &self.files, error);
  vv_unwrapping_free(&self.files);
  vv_vec_free(&self.gaps);
  if (is_damaged) *is_damaged |= self.has_gaps || self.files.worst_state != VV_SOURCE_INTACT;
  return succeeded;
}
