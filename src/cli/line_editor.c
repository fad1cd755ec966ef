#include "cli/line_editor.h"

#include <editline/readline.h>
#include <langinfo.h>
#include <limits.h>
#include <locale.h>
#include <stdio.h>

#include "base/library.h"
#include "cli/cli.h"

enum { HISTORY_SIZE = 1000 };

// clang-format off
#define SYMBOLS(X) \
  X(readline) X(using_history) X(add_history) X(stifle_history) X(read_history) X(write_history) \
  X(rl_completion_matches) X(rl_attempted_completion_function) X(rl_attempted_completion_over) \
  X(rl_basic_word_break_characters) X(rl_completer_word_break_characters) X(rl_line_buffer)
// clang-format on

static struct {
  SYMBOLS(VV_FUNCTION)
} libedit;

static struct {
  bool is_editing;
  vv_word_source *source;
  void *context;
  vv_buffer words;
  vv_text unseen_words;
  char history_path[PATH_MAX];
} editor;

static char *next_match(const char *start, int state) {
  if (!state) editor.unseen_words = vv_buffer_text(&editor.words);
  size_t size = strlen(start);
  while (editor.unseen_words.size) {
    vv_text word = vv_text_split(&editor.unseen_words, '\n');
    if (word.size >= size && !memcmp(word.data, start, size)) return strndup(word.data, word.size);
  }
  return NULL;
}

// A word after "alias." is completed on its own, and one such as "slices.cpu_time" as a whole.
static void add_qualified_words(const char *start) {
  const char *dot = strrchr(start, '.');
  char *whole = next_match(start, 0);
  bool is_whole = whole || !dot || dot == start;
  free(whole);
  if (is_whole) return;
  vv_buffer qualified = {0};
  for (vv_text rest = vv_buffer_text(&editor.words); rest.size;) {
    vv_text word = vv_text_split(&rest, '\n');
    vv_buffer_printf(&qualified, "%.*s%.*s\n", (int)(dot + 1 - start), start, VV_TEXT_ARGS(word));
  }
  vv_vec_free(&editor.words);
  editor.words = qualified;
}

static char **complete(const char *start, __attribute__((unused)) int from,
                       __attribute__((unused)) int to) {
  *libedit.rl_attempted_completion_over = true;  // no file names
  editor.words.count = 0;
  editor.source(editor.context, *libedit.rl_line_buffer, &editor.words);
  add_qualified_words(start);
  return libedit.rl_completion_matches(start, next_match);
}

void vv_line_editor_start(vv_word_source *source, void *context) {
  static const char *const NAMES[] = {SYMBOLS(VV_FUNCTION_NAME)};
  static char WORD_BREAKS[] = " \t\n\"'`()<>=!,;+-*/%|&";
  vv_error error;
  // Debian numbers the library differently from other systems.
  if (!vv_library_load("libedit.so.0", NAMES, VV_LENGTH(NAMES), &libedit, &error) &&
      !vv_library_load("libedit.so.2", NAMES, VV_LENGTH(NAMES), &libedit, &error)) {
    vv_cli_warn("no history or completion: %s", error.message);
    return;
  }
  // In a locale of ASCII alone, as with no LANG, the editor would drop all other characters.
  if (!setlocale(LC_CTYPE, "") || !strcmp(nl_langinfo(CODESET), "ANSI_X3.4-1968")) {
    setlocale(LC_CTYPE, "C.UTF-8");
  }
  editor.is_editing = true;
  editor.source = source;
  editor.context = context;
  *libedit.rl_attempted_completion_function = complete;
  *libedit.rl_basic_word_break_characters = WORD_BREAKS;
  *libedit.rl_completer_word_break_characters = WORD_BREAKS;
  libedit.using_history();
  libedit.stifle_history(HISTORY_SIZE);
  const char *home = getenv("HOME");
  if (!home) return;
  snprintf(editor.history_path, sizeof editor.history_path, "%s/.vivace_history", home);
  libedit.read_history(editor.history_path);
}

char *vv_line_editor_read(const char *prompt) {
  if (editor.is_editing) return libedit.readline(prompt);
  fputs(prompt, stderr);
  char *line = NULL;
  size_t capacity;
  clearerr(stdin);
  ssize_t size = getline(&line, &capacity, stdin);
  if (size < 0) {
    free(line);
    return NULL;
  }
  if (line[size - 1] == '\n') line[size - 1] = '\0';
  return line;
}

void vv_line_editor_remember(const char *entry) {
  if (!editor.is_editing) return;
  libedit.add_history(entry);
  if (*editor.history_path) libedit.write_history(editor.history_path);
}
