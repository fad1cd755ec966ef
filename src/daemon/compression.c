#include "daemon/compression.h"

#include <isa-l/igzip_lib.h>
#include <stdlib.h>
#include <zstd.h>

#include "wire/fields/ipc.h"
#include "wire/fields/packet.h"

typedef struct {
  struct isal_zstream stream;
  uint8_t tables[ISAL_DEF_LVL2_DEFAULT];
} deflate_workspace;

vv_compressor vv_compressor_for(vv_text config) {
  vv_proto_field fields[VV_CONFIG_COMPRESSION + 1], codecs[VV_COMPRESSION_CONFIG_ZSTD + 1];
  vv_proto_field zstd[VV_ZSTD_CONFIG_LEVEL + 1];
  vv_proto_unpack(config, fields, VV_LENGTH(fields));
  vv_proto_unpack(fields[VV_CONFIG_COMPRESSION].bytes, codecs, VV_LENGTH(codecs));
  vv_proto_unpack(codecs[VV_COMPRESSION_CONFIG_ZSTD].bytes, zstd, VV_LENGTH(zstd));
  if (codecs[VV_COMPRESSION_CONFIG_ZSTD].number) {
    return (vv_compressor){.field = VV_PACKET_ZSTD_COMPRESSED_PACKETS,
                           .level = (int)zstd[VV_ZSTD_CONFIG_LEVEL].value};
  }
  bool deflates = codecs[VV_COMPRESSION_CONFIG_DEFLATE].number ||
                  fields[VV_CONFIG_COMPRESSION_TYPE].value == VV_COMPRESSION_TYPE_DEFLATE;
  return (vv_compressor){.field = deflates ? VV_PACKET_COMPRESSED_PACKETS : 0};
}

void vv_compressor_free(vv_compressor *compressor) {
  if (compressor->field == VV_PACKET_ZSTD_COMPRESSED_PACKETS) {
    ZSTD_freeCCtx(compressor->workspace);
  } else {
    free(compressor->workspace);
  }
  vv_proto_free(&compressor->out);
}

// These two return the size of the result, or 0.
static size_t with_zstd(vv_compressor *compressor, vv_text input, uint8_t *out, size_t room) {
  if (!compressor->workspace && !(compressor->workspace = ZSTD_createCCtx())) return 0;
  size_t size = ZSTD_compressCCtx(compressor->workspace, out, room, input.data, input.size,
                                  compressor->level);
  return ZSTD_isError(size) ? 0 : size;
}

static size_t with_deflate(vv_compressor *compressor, vv_text input, uint8_t *out, size_t room) {
  if (!compressor->workspace) compressor->workspace = calloc(1, sizeof(deflate_workspace));
  deflate_workspace *workspace = compressor->workspace;
  if (!workspace) return 0;
  struct isal_zstream *stream = &workspace->stream;
  isal_deflate_stateless_init(stream);
  stream->level = 2;
  stream->level_buf = workspace->tables;
  stream->level_buf_size = sizeof workspace->tables;
  stream->gzip_flag = IGZIP_ZLIB;
  stream->end_of_stream = 1;
  stream->next_in = (uint8_t *)input.data;
  stream->avail_in = (uint32_t)input.size;
  stream->next_out = out;
  stream->avail_out = (uint32_t)room;
  return isal_deflate_stateless(stream) == COMP_OK ? stream->total_out : 0;
}

bool vv_compress(vv_compressor *compressor, vv_text *packets, vv_error *error) {
  if (!compressor->field) return true;
  vv_proto_writer *out = &compressor->out;
  out->size = 0;
  size_t packet = vv_put_begin(out, VV_TRACE_PACKET), field = vv_put_begin(out, compressor->field);
  size_t room = ZSTD_compressBound(packets->size) + 1024;  // enough for either
  uint8_t *start = vv_proto_reserve(out, room);
  bool deflates = compressor->field == VV_PACKET_COMPRESSED_PACKETS;
  size_t size =
      start ? (deflates ? with_deflate : with_zstd)(compressor, *packets, start, room) : 0;
  out->size += size;
  vv_put_end(out, field);
  vv_put_end(out, packet);
  if (!size || out->failed) return vv_fail(error, "out of memory");
  // What has not shrunk goes as it is, so that a limit on the file's size still holds.
  if (out->size < packets->size) *packets = vv_proto_written(out);
  return true;
}
