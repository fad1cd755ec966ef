#include "rewrite/original.h"

#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "import/detect.h"
#include "import/proto/scan.h"

static vv_proto_field compressed_field(vv_text packet) {
  vv_proto_reader reader = vv_proto_read(packet);
  for (vv_proto_field field; vv_proto_next(&reader, &field);) {
    if (field.number == VV_PACKET_COMPRESSED_PACKETS ||
        field.number == VV_PACKET_ZSTD_COMPRESSED_PACKETS)
      return field;
  }
  return (vv_proto_field){0};
}

static bool add_packets(vv_original *original, vv_text packets, bool were_compressed,
                        vv_error *error) {
  vv_proto_reader reader = vv_proto_read(packets);
  const char *plain = packets.data, *start = plain;
  for (vv_text packet; vv_next_packet(&reader, &packet); start = vv_text_end(packet)) {
    vv_proto_field field = compressed_field(packet);
    if (VV_LIKELY(!field.number)) continue;
    vv_buffer_append(&original->copy, vv_text_between(plain, start));
    plain = vv_text_end(packet);
    vv_buffer *unpacked = &original->unpacked;
    if (were_compressed) {
      original->is_damaged = true;
      continue;
    }
    bool is_intact = vv_unpack_packets(original->unpacking, &field, unpacked);
    original->is_damaged |= !is_intact;
    original->unpacked_size += unpacked->count;
    if (!vv_source_may_expand_to(original->input, original->unpacked_size, error)) return false;
    if (is_intact) add_packets(original, vv_buffer_text(unpacked), true, error);
  }
  vv_buffer_append(&original->copy, vv_text_between(plain, start));
  original->is_damaged |= reader.at != reader.end;
  return true;
}

static bool take_packets(void *context, vv_text packets, vv_error *error) {
  return add_packets(context, packets, false, error);
}

// Most files are whole, plain packets, which need no copy.
static bool load_in_place(vv_original *original, int fd) {
  struct stat status;
  if (fstat(fd, &status) || lseek(fd, 0, SEEK_CUR)) return false;
  void *bytes = mmap(NULL, (size_t)status.st_size, PROT_READ, MAP_PRIVATE, fd, 0);
  if (bytes == MAP_FAILED) return false;
  original->packets = original->mapping = (vv_text){bytes, (size_t)status.st_size};
  if (!vv_begins_with_packets((vv_text){bytes, VV_MIN(original->mapping.size, VV_DETECT_SIZE)}))
    return false;
  original->trace =
      vv_trace_open_with_origins(original->packets, &original->origins, &(vv_error){{0}});
  const int64_t *totals = original->trace ? original->trace->stats.totals : NULL;
  if (totals && !totals[VV_STAT_packets_malformed] && !totals[VV_STAT_trace_truncated] &&
      !totals[VV_STAT_trace_damaged_bytes])
    return true;
  vv_trace_close(original->trace);
  vv_origins_free(&original->origins);
  original->trace = NULL;
  original->origins = (vv_origins){0};
  return false;
}

static bool load_copy(vv_original *original, int fd, vv_error *error) {
  original->input = vv_source_of_fd(fd);
  if (!vv_visit_packets(original->input, take_packets, original, &original->is_damaged, error))
    return false;
  original->packets = vv_buffer_text(&original->copy);
  if (!original->packets.size)
    return vv_fail(error, "the file is truncated or damaged before its first packet ends");
  return (original->trace =
              vv_trace_open_with_origins(original->packets, &original->origins, error));
}

static void pass_on_warnings(const vv_original *original, const vv_rewrite_io *io) {
  if (original->is_damaged)
    io->on_warning("the trace is truncated or damaged; only its intact part was used", io->context);
  vv_error warning;
  for (size_t i = 0; vv_trace_warning(original->trace, i, &warning); i++)
    io->on_warning(warning.message, io->context);
}

bool vv_original_load(vv_original *original, const vv_rewrite_io *io, vv_error *error) {
  if (!load_in_place(original, io->fd) && !load_copy(original, io->fd, error)) return false;
  if (io->on_warning) pass_on_warnings(original, io);
  original->is_damaged |= vv_trace_warning(original->trace, 0, &(vv_error){{0}});
  return true;
}

void vv_original_free(vv_original *original) {
  vv_vec_free(&original->copy);
  if (original->mapping.data) munmap((void *)original->mapping.data, original->mapping.size);
  vv_trace_close(original->trace);
  vv_origins_free(&original->origins);
  vv_source_free(original->input);
  vv_stop_unpacking(original->unpacking);
  vv_vec_free(&original->unpacked);
}

vv_marks vv_marks_new(const vv_original *original) {
  return vv_alloc(original->packets.size / 64 + 1, sizeof(uint64_t));
}

bool vv_has_marks(const vv_original *original, const uint64_t *marks, vv_text stretch) {
  size_t first = (size_t)(stretch.data - original->packets.data), last = first + stretch.size - 1;
  for (size_t word = first / 64; word <= last / 64; word++) {
    uint64_t bits = marks[word];
    if (word == first / 64) bits &= UINT64_MAX << first % 64;
    if (word == last / 64) bits &= UINT64_MAX >> (63 - last % 64);
    if (bits) return true;
  }
  return false;
}

void vv_find_binder_peers(const vv_trace *trace, bool (*is_kept)(void *context, uint32_t slice),
                          void (*keep)(void *context, uint32_t slice), void *context) {
  vv_string binder = vv_trace_find(trace, "binder");
  VV_EACH (flow, &trace->flows) {
    if (!binder || trace->slices.category[flow->slice_out] != binder) continue;
    if (is_kept(context, flow->slice_out)) keep(context, flow->slice_in);
    if (is_kept(context, flow->slice_in)) keep(context, flow->slice_out);
  }
}
