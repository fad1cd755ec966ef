#include "cli/shell.h"

#include <getopt.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#include "base/file.h"
#include "base/unicode.h"
#include "cli/cli.h"
#include "cli/line_editor.h"
#include "cli/print_results.h"
#include "cli/sql_options.h"
#include "sql/lexer.h"
#include "sql/names.h"

static const char USAGE[] =
    "usage: vivace shell [OPTIONS] TRACE\n"
    "\n"
    "Loads a trace and runs the SQL statements that you type.\n"
    "\n"
    "      --format FORMAT     table (the default on a terminal), csv (elsewhere) or "
    "json\n" VV_DESCRIPTORS_HELP VV_SQL_OPTIONS_HELP;

static const char HELP[] =
    "End a statement with a semicolon. Tab completes names, and Ctrl-C stops a query.\n"
    "\n"
    ".tables          list the tables and views\n"
    ".schema [TABLE]  show the columns of one table, or of all\n"
    ".modules         list the modules for INCLUDE PERFETTO MODULE\n"
    ".format FORMAT   print results as table, csv or json\n"
    ".read FILE       run the statements in a file\n"
    ".quit            leave; so does Ctrl-D\n";

typedef struct {
  vv_sql *sql;
  vv_row_format format;
  vv_buffer pending;  // the lines of a statement that has not ended
  bool is_interactive, has_failed, has_quit;
} shell;

static vv_sql *volatile interruptible;
static volatile sig_atomic_t was_interrupted;

static void interrupt(__attribute__((unused)) int number) {
  was_interrupted = true;
  if (interruptible) vv_sql_interrupt(interruptible);
}

// Without SA_RESTART a signal ends the wait for a line; with it, it cannot fail a write.
static void catch_interrupts(const shell *self, int flags) {
  if (!self->is_interactive) return;
  sigaction(SIGINT, &(struct sigaction){.sa_handler = interrupt, .sa_flags = flags}, NULL);
}

static void print_name(const char *before, vv_text name, const char *after) {
  vv_buffer printable = {0};
  vv_append_printable(&printable, name);
  printf("%s%s%s", before, vv_buffer_string(&printable), after);
  vv_vec_free(&printable);
}

static bool print_schema(shell *self, vv_text table) {
  vv_buffer columns = {0};
  vv_sql_list_typed_columns(self->sql, table, &columns);
  if (!columns.count) return false;
  print_name("", table, " (\n");
  for (vv_text rest = vv_buffer_text(&columns); rest.size;) {
    vv_text column = vv_text_split(&rest, '\n');
    print_name("  ", column, rest.size ? ",\n" : "\n)\n");
  }
  vv_vec_free(&columns);
  return true;
}

static bool print_table_name(__attribute__((unused)) shell *self, vv_text table) {
  print_name("", table, "\n");
  return true;
}

static void for_each_table(shell *self, bool (*print)(shell *self, vv_text table)) {
  vv_buffer names = {0};
  vv_sql_list_tables(self->sql, &names);
  for (vv_text rest = vv_buffer_text(&names); rest.size;) print(self, vv_text_split(&rest, '\n'));
  vv_vec_free(&names);
}

static void print_modules(const shell *self) {
  vv_buffer names = {0};
  vv_sql_list_modules(self->sql, &names);
  fputs(vv_buffer_string(&names), stdout);
  vv_vec_free(&names);
}

// Returns the command's argument, which may be in quotes, and cuts the line off after it.
static const char *split_command(char *line, vv_text *name) {
  vv_text rest = vv_text_trim(vv_text_of(line));
  if (vv_text_ends(rest, ";")) rest.size--;
  *name = vv_text_split(&rest, ' ');
  if (!rest.data) return "";
  vv_text argument = vv_sql_unquoted(vv_text_trim(rest));
  line[vv_text_end(argument) - line] = '\0';
  return argument.data;
}

// `line` is changed.
static bool run_command(shell *self, char *line) {
  vv_text name;
  const char *argument = split_command(line, &name);
  if (vv_text_is(name, ".quit") || vv_text_is(name, ".exit") || vv_text_is(name, ".q")) {
    self->has_quit = true;
  } else if (vv_text_is(name, ".help")) {
    fputs(HELP, stdout);
  } else if (vv_text_is(name, ".modules")) {
    print_modules(self);
  } else if (vv_text_is(name, ".tables")) {
    for_each_table(self, print_table_name);
  } else if (vv_text_is(name, ".schema") && !*argument) {
    for_each_table(self, print_schema);
  } else if (vv_text_is(name, ".schema")) {
    return print_schema(self, vv_text_of(argument)) || !vv_cli_fail("no such table: %s", argument);
  } else if (vv_text_is(name, ".format")) {
    return vv_parse_row_format(argument, &self->format);
  } else if (vv_text_is(name, ".read")) {
    vv_text text = vv_read_sql_file(argument);
    bool succeeded = text.data && vv_print_results(self->sql, text, argument, self->format);
    free((void *)text.data);
    return succeeded;
  } else {
    return !vv_cli_fail("unknown command %.*s; see .help", VV_TEXT_ARGS(name));
  }
  return true;
}

static bool mentions(vv_text text, vv_text name) {
  while (text.size) {
    if (vv_sql_names(vv_sql_take_token(&text), name)) return true;
  }
  return false;
}

// Asking for a table's columns builds it, so only those of `slice` and of tables in the statement
// are offered.
static void list_words(void *context, const char *line, vv_buffer *words) {
  shell *self = context;
  if (mentions(vv_text_of(line), vv_text_of("MODULE"))) {
    vv_sql_list_modules(self->sql, words);
    return;
  }
  vv_buffer tables = {0};
  vv_sql_list_tables(self->sql, &tables);
  vv_buffer_printf(words, "%s.format\n.help\n.modules\n.quit\n.read\n.schema\n.tables\n",
                   vv_buffer_string(&tables));
  for (vv_text rest = vv_buffer_text(&tables); rest.size;) {
    vv_text table = vv_text_split(&rest, '\n');
    if (vv_text_is(table, "slice") || mentions(vv_text_of(line), table) ||
        mentions(vv_buffer_text(&self->pending), table)) {
      vv_sql_list_columns(self->sql, table, words);
    }
  }
  vv_sql_list_words(self->sql, words);
  vv_vec_free(&tables);
}

static void run_pending(shell *self) {
  self->has_failed |=
      !vv_print_results(self->sql, vv_buffer_text(&self->pending), NULL, self->format);
  self->pending.count = 0;
}

static void take_line(shell *self, char *line) {
  if (!vv_sql_peek_token(vv_buffer_text(&self->pending)).size) self->pending.count = 0;
  if (!self->pending.count && vv_text_starts(vv_text_trim(vv_text_of(line)), ".")) {
    vv_line_editor_remember(line);
    self->has_failed |= !run_command(self, line);
    fflush(stdout);
    return;
  }
  vv_buffer_printf(&self->pending, "%s%s", self->pending.count ? "\n" : "", line);
  if (strchr(line, ';') && vv_sql_is_complete(vv_buffer_string(&self->pending))) {
    vv_line_editor_remember(self->pending.items);
    run_pending(self);
  }
}

static void converse(shell *self) {
  while (!self->has_quit) {
    bool continues = vv_sql_peek_token(vv_buffer_text(&self->pending)).size;
    was_interrupted = false;
    catch_interrupts(self, 0);
    char *line = vv_line_editor_read(!self->is_interactive ? ""
                                     : continues           ? "   ...> "
                                                           : "vivace> ");
    catch_interrupts(self, SA_RESTART);
    if (line) {
      take_line(self, line + (vv_without_bom(vv_text_of(line)).data - line));
      free(line);
      continue;
    }
    if (self->is_interactive) fputc('\n', stderr);
    if (was_interrupted) self->pending.count = 0;
    self->has_quit = !was_interrupted;
  }
  if (self->pending.count && !self->is_interactive) run_pending(self);
}

vv_exit_code vv_cli_converse(vv_sql *sql, vv_row_format format) {
  shell self = {sql, format, .is_interactive = isatty(STDIN_FILENO)};
  if (self.is_interactive) {
    if (isatty(STDOUT_FILENO)) vv_line_editor_start(list_words, &self);
    fputs("Type SQL, or .help\n", stderr);
  }
  interruptible = self.sql;
  converse(&self);
  interruptible = NULL;
  vv_vec_free(&self.pending);
  return self.has_failed && !self.is_interactive ? VV_EXIT_USAGE : VV_EXIT_OK;
}

static vv_exit_code run(vv_trace *trace, const vv_sql_options *options, vv_row_format format) {
  vv_error error;
  vv_sql *sql = vv_cli_connect(trace, options, &error);
  vv_exit_code code = sql ? vv_cli_converse(sql, format) : vv_cli_fail("%s", error.message);
  vv_sql_close(sql);
  return code;
}

static vv_exit_code read_and_run(int argc, char **argv, vv_sql_options *options) {
  static const struct option OPTIONS[] = {
      {"format", required_argument, NULL, 'F'},
      {"descriptors", required_argument, NULL, 'D'},
      {"help", no_argument, NULL, 'h'},
      VV_SQL_OPTIONS,
      {0},
  };
  vv_row_format format = vv_default_row_format();
  const char *descriptors = NULL;
  for (int option; (option = getopt_long(argc, argv, ":h", OPTIONS, NULL)) != -1;) {
    if (option == 'h') {
      printf("%s\n%s", USAGE, HELP);
      return VV_EXIT_OK;
    }
    if (vv_take_sql_option(options, option)) continue;
    if (option == 'D') {
      descriptors = optarg;
    } else if (option != 'F') {
      return vv_cli_bad_option(option, argv);
    } else if (!vv_parse_row_format(optarg, &format)) {
      return VV_EXIT_USAGE;
    }
  }
  if (argc - optind != 1) return vv_cli_fail("shell needs a trace; see 'vivace shell --help'");
  if (!strcmp(argv[optind], "-")) {
    return vv_cli_fail(
        "the shell reads statements from standard input, so the trace must be a file");
  }
  vv_sql_tune_process();
  vv_trace *trace = vv_cli_open_described_trace(argv[optind], descriptors);
  vv_exit_code code = trace ? run(trace, options, format) : VV_EXIT_USAGE;
  vv_trace_close(trace);
  return code;
}

vv_exit_code vv_command_shell(int argc, char **argv) {
  vv_sql_options options = {0};
  vv_exit_code code = read_and_run(argc, argv, &options);
  vv_vec_free(&options.packages);
  return code;
}
