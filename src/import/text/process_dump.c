#include "import/text/process_dump.h"

// USER PID PPID VSZ RSS WCHAN PC S NAME COMM, and USER PID TID CMD.
enum {
  PID_COLUMN = 1,
  OTHER_ID_COLUMN,
  THREAD_NAME_COLUMN,
  SIZE_COLUMN = 3,
  RSS_COLUMN,
  PROCESS_NAME_COLUMN = 8,
  COLUMNS
};

// A dump has no time, so it holds from before the first event.
static const int64_t DUMP_TS = -VV_MAX_TIME;

static void decode_row(vv_decoder *decoder, vv_text row) {
  vv_text words[COLUMNS] = {0}, rest = row = vv_text_trim(row);
  for (size_t column = 0; column < COLUMNS && rest.size; column++) {
    words[column] = vv_text_split(&rest, ' ');
    rest = vv_text_trim(rest);
  }
  int64_t pid, other_id, number;
  if (!words[THREAD_NAME_COLUMN].size || !vv_text_to_int(words[PID_COLUMN], &pid) ||
      !vv_text_to_int(words[OTHER_ID_COLUMN], &other_id))
    return;

  if (words[PROCESS_NAME_COLUMN].size && vv_text_to_int(words[SIZE_COLUMN], &number) &&
      vv_text_to_int(words[RSS_COLUMN], &number)) {
    VV_EMIT(decoder, vv_listed_process, {DUMP_TS, (uint32_t)pid, 0, VV_KIND_LISTED_PROCESS, 0},
            (uint32_t)other_id, VV_NONE, vv_decoder_string(decoder, words[PROCESS_NAME_COLUMN]), 0,
            VV_NO_TIME);
  } else {
    vv_text name = vv_text_between(words[THREAD_NAME_COLUMN].data, vv_text_end(row));
    VV_EMIT(decoder, vv_listed_thread,
            {DUMP_TS, (uint32_t)other_id, 0, VV_KIND_LISTED_THREAD, VV_THREAD_OTHER}, (uint32_t)pid,
            vv_decoder_string(decoder, name));
  }
}

void vv_decode_process_dump(vv_decoder *decoder, vv_text lines) {
  while (lines.size) decode_row(decoder, vv_text_split(&lines, '\n'));
}
