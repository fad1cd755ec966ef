#include "import/detect.h"

#include "base/file.h"
#include "import/proto/framing.h"
#include "import/text/line.h"

enum { TAR_MAGIC_OFFSET = 257, TEXT_SAMPLE = 64, ATRACE_PREAMBLE = 1024 };

static const struct {
  const char *magic, *description;
} FOREIGN[] = {
    {"\x17\x08\x44tracing", "trace-cmd's binary format; convert it with 'trace-cmd report'"},
    {"PERFILE2", "a perf.data profile, which holds samples and not a trace"},
    {"SIMPLEPERF", "a simpleperf profile, which holds samples and not a trace"},
    {"*version", "an ART method trace, which is not supported"},
    {"SLOW", "an ART method trace, which is not supported"},
    {"VVBUFFER", "the buffer of a recording; make a trace of it with 'vivace recover'"},
    {"JAVA PROFILE", "a heap dump, not a trace"},
    {"version https://git-lfs", "a Git LFS pointer; fetch the trace with 'git lfs pull'"},
    {"\xfd"
     "7zXZ",
     "compressed with xz; pipe it through 'xz -dc'"},
    {"BZh", "compressed with bzip2; pipe it through 'bzip2 -dc'"},
    {"\x7f"
     "ELF",
     "a program, not a trace"},
    {"\x89PNG", "a PNG image, not a trace"},
    {"%PDF", "a PDF document, not a trace"},
};

// `atrace -z` prints some progress, this marker, and then a zlib stream.
static bool detect_atrace_z(vv_text start, vv_contents *contents) {
  const char *marker =
      vv_text_find((vv_text){start.data, VV_MIN(start.size, ATRACE_PREAMBLE)}, "TRACE:");
  if (!marker) return false;
  vv_text rest = vv_text_between(marker + strlen("TRACE:"), vv_text_end(start));
  bool has_cr = vv_text_consume(&rest, "\r");
  if (!vv_text_consume(&rest, "\n") || rest.size < 2 || rest.data[0] != 0x78) return false;
  if ((0x7800 | (uint8_t)rest.data[1]) % 31) return false;
  *contents = (vv_contents){
      .unwrap = vv_source_inflate_zlib, .skip = start.size - rest.size, .has_terminal_crs = has_cr};
  return true;
}

static bool detect_wrapping(vv_text start, vv_contents *contents) {
  bool is_tar = start.size > TAR_MAGIC_OFFSET &&
                vv_text_starts(vv_text_skip(start, TAR_MAGIC_OFFSET), "ustar");
  // Parallel compressors begin with a skippable frame.
  bool is_zstd =
      vv_text_starts(start, "\x28\xb5\x2f\xfd") || vv_text_starts(start, "\x50\x2a\x4d\x18");
  if (vv_text_starts(start, "\x1f\x8b")) {
    contents->unwrap = vv_source_gunzip;
  } else if (is_zstd) {
    contents->unwrap = vv_source_unzstd;
  } else if (vv_text_starts(start, "PK\x03\x04") || vv_text_starts(start, "PK\x05\x06") || is_tar) {
    contents->unwrap = vv_source_of_archive;
    contents->is_archive = true;
  } else if (vv_is_utf16(start)) {
    contents->unwrap = vv_source_from_utf16;
  }
  return contents->unwrap != NULL;
}

static bool begins_as_text(vv_text start) {
  for (size_t i = 0; i < VV_MIN(start.size, TEXT_SAMPLE); i++) {
    if ((uint8_t)start.data[i] < ' ' && !vv_is_space(start.data[i])) return false;
  }
  return true;
}

static bool has_only_crs(vv_text text) {
  return begins_as_text(text) && memchr(text.data, '\r', text.size) &&
         !memchr(text.data, '\n', text.size);
}

static bool begins_as_json(vv_text text) {
  text = vv_text_trim(text);
  bool is_array = vv_text_consume(&text, "[");
  if (!is_array && !vv_text_consume(&text, "{")) return false;
  text = vv_text_trim(text);
  if (!text.size) return true;
  return *text.data == (is_array ? '{' : '"') || *text.data == (is_array ? ']' : '}');
}

bool vv_detect(vv_text start, vv_contents *contents, vv_error *error) {
  *contents = (vv_contents){0};
  // A packet begins with a line feed, so only its whole structure tells it from text.
  if (vv_begins_with_packets(start)) {
    contents->format = &VV_PROTO_FORMAT;
    return true;
  }
  if (detect_wrapping(start, contents)) return true;

  vv_text text = vv_without_bom(start);
  contents->is_empty = !vv_text_trim(text).size;
  if (contents->is_empty) return vv_fail(error, "the file is empty");
  contents->skip = start.size - text.size;
  if (begins_as_json(text)) {
    contents->format = &VV_JSON_FORMAT;
  } else if (detect_atrace_z(start, contents)) {
    return true;
  } else if (has_only_crs(text)) {
    contents->unwrap = vv_source_with_cr_as_lf;
    return true;
  } else if (vv_begins_as_ftrace_text(text)) {
    contents->format = &VV_TEXT_FORMAT;
  } else if (*start.data == '\n' && !begins_as_text(start)) {
    contents->format = &VV_PROTO_FORMAT;  // its first packet is cut off or damaged
  }
  if (contents->format) return true;

  for (size_t i = 0; i < VV_LENGTH(FOREIGN); i++) {
    if (vv_text_starts(start, FOREIGN[i].magic)) {
      return vv_fail(error, "the file is %s", FOREIGN[i].description);
    }
  }
  return vv_fail(error,
                 "not a trace: the file is %s, but not Perfetto protobuf, ftrace or Chrome JSON",
                 begins_as_text(start) ? "text" : "binary");
}
