// Reads ftrace text, bare or inside systrace's HTML. Each piece is whole lines of one section.
#include "import/pipeline.h"
#include "import/text/line.h"
#include "import/text/process_dump.h"

typedef enum { UNKNOWN, BARE_EVENTS, PAGE, BLOCK_START, EVENTS_BLOCK, PROCESSES_BLOCK } section;

typedef struct {
  section section;
  size_t event_count;
  bool is_page;
} text_reader;

typedef struct {
  section section;
  size_t event_count;
  bool is_cut_off;
} text_scratch;

// The size of the text up to the end of the line that `inside` is on.
static size_t through_line(vv_text text, const char *inside) {
  const char *newline = memchr(inside, '\n', (size_t)(vv_text_end(text) - inside));
  return newline ? (size_t)(newline + 1 - text.data) : text.size;
}

// The viewer's own code mentions these tags too, but never at the end of a line.
static size_t cut_page(text_reader *reader, vv_text lines) {
  for (vv_text rest = lines; rest.size;) {
    vv_text line = vv_text_trim(vv_text_split(&rest, '\n'));
    if (vv_text_ends(line, "<script class=\"trace-data\" type=\"application/text\">") ||
        vv_text_is(line, "var linuxPerfData = \"\\")) {
      reader->section = BLOCK_START;
      return through_line(lines, line.data);
    }
  }
  return lines.size;
}

static size_t cut_block(text_reader *reader, vv_text lines) {
  const char *closing = vv_text_find(lines, "</script>");
  if (!closing) return lines.size;
  reader->section = PAGE;
  const char *newline = memrchr(lines.data, '\n', (size_t)(closing - lines.data));
  return newline ? (size_t)(newline + 1 - lines.data) : 0;
}

static section section_of_block(vv_text lines) {
  lines = vv_text_trim(lines);
  if (vv_text_starts(lines, "PROCESS DUMP")) return PROCESSES_BLOCK;
  // Other blocks hold JSON about the recording itself, or a list of control groups.
  return vv_text_starts(lines, "{") || !vv_begins_as_ftrace_text(lines) ? PAGE : EVENTS_BLOCK;
}

static size_t cut(void *state, vv_decoder *decoder, vv_text bytes, bool no_more) {
  text_reader *reader = state;
  text_scratch *scratch = decoder->scratch;
  const char *newline = no_more ? NULL : memrchr(bytes.data, '\n', bytes.size);
  if (!newline && !no_more) return 0;
  vv_text lines = newline ? vv_text_between(bytes.data, newline + 1) : bytes;

  if (reader->section == UNKNOWN)
    reader->section = (reader->is_page = vv_begins_as_html(lines)) ? PAGE : BARE_EVENTS;
  if (reader->section == BLOCK_START) reader->section = section_of_block(lines);
  scratch->section = reader->section;
  size_t size = reader->section == BARE_EVENTS ? lines.size
                : reader->section == PAGE      ? 0
                                               : cut_block(reader, lines);
  if (!size && reader->section == PAGE) {
    scratch->section = PAGE;
    size = cut_page(reader, lines);
  }
  bool is_inside_block = reader->is_page && reader->section != PAGE;
  const char *last_newline = memrchr(bytes.data, '\n', size);
  vv_text last_line =
      vv_text_trim(vv_text_between(last_newline ? last_newline : bytes.data, bytes.data + size));
  scratch->is_cut_off =
      no_more && size == bytes.size && (is_inside_block || (!reader->is_page && last_line.size));
  return size;
}

static void decode(vv_decoder *decoder) {
  text_scratch *scratch = decoder->scratch;
  bool has_events = scratch->section == BARE_EVENTS || scratch->section == EVENTS_BLOCK;
  scratch->event_count = has_events ? vv_decode_ftrace_lines(decoder, decoder->piece) : 0;
  if (scratch->section == PROCESSES_BLOCK) vv_decode_process_dump(decoder, decoder->piece);
}

static vv_file_outcome explain_lack_of_events(const text_reader *reader, bool is_cut_off,
                                              vv_error *error) {
  if (is_cut_off)
    return vv_file_failure(VV_FILE_TRUNCATED, error,
                           "the text is truncated before its first event");
  if (reader->is_page)
    return vv_file_failure(VV_FILE_FOREIGN, error,
                           "not a trace: the HTML page holds no systrace events");
  return vv_file_failure(VV_FILE_EMPTY, error,
                         "the ftrace text holds no events; was tracing on, with any events "
                         "enabled and a trace_clock that counts seconds?");
}

static vv_file_outcome resolve(void *state, vv_decoder *decoder, vv_error *error) {
  text_reader *reader = state;
  const text_scratch *scratch = decoder->scratch;
  reader->event_count += scratch->event_count;
  if (!decoder->is_last) return VV_FILE_READ;
  if (!reader->event_count) return explain_lack_of_events(reader, scratch->is_cut_off, error);
  if (scratch->is_cut_off) decoder->stats.totals[VV_STAT_trace_truncated] = 1;
  decoder->importer->has_idle_task = true;
  return VV_FILE_READ;
}

const vv_format VV_TEXT_FORMAT = {
    .name = "systrace",
    .reader_size = sizeof(text_reader),
    .scratch_size = sizeof(text_scratch),
    .cut = cut,
    .decode = decode,
    .resolve = resolve,
};
