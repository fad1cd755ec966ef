// Writes the events that files list, on a thread for each file.
#include "scenario.h"

enum { MOST_ARGUMENTS = 100, MOST_THREADS = 8 };

static vv_category categories[2];

static const char *next_word(char **line) { return strsep(line, "\t\n"); }

// A kind's number, a key and a value.
static vv_arg next_argument(char **line) {
  vv_arg_kind kind = (vv_arg_kind)number(next_word(line));
  vv_key key = vv_key_register(next_word(line));
  const char *value = next_word(line);
  if (kind == VV_ARG_STRING || kind == VV_ARG_NAME) return vv_arg_text(kind, key, value);
  if (kind == VV_ARG_REAL || kind == VV_ARG_REAL_SAMPLE) {
    return vv_arg_real(kind, key, strtod(value, NULL));
  }
  return vv_arg_of(kind, key, strtoull(value, NULL, 10));
}

// A type's number, a category's, a name and arguments.
static void emit_line(char *line) {
  vv_event_type type = (vv_event_type)number(next_word(&line));
  const vv_category *category = &categories[number(next_word(&line))];
  const char *text = next_word(&line);
  vv_arg args[MOST_ARGUMENTS];
  size_t count = 0;
  while (*line) args[count++] = next_argument(&line);
  vv_name name = type == VV_SAMPLE ? vv_counter_register(category, text, NULL)
                                   : vv_name_register(category, text);
  vv_emit(type, name, args, count);
}

static void *follow_script(void *path) {
  FILE *script = fopen(path, "r");
  CHECK(script);
  vv_set_thread_name(path);
  char *line = NULL;
  for (size_t capacity = 0; getline(&line, &capacity, script) > 0;) emit_line(line);
  free(line);
  fclose(script);
  return NULL;
}

SCENARIO(scripts) {
  pthread_t threads[MOST_THREADS];
  size_t count = 0;
  vv_category_register(&categories[0], "first", NULL, NULL);
  vv_init(NULL);
  vv_category_register(&categories[1], "second", NULL, NULL);
  for (; arguments[count]; count++) threads[count] = start_thread(follow_script, arguments[count]);
  while (count) pthread_join(threads[--count], NULL);
}
