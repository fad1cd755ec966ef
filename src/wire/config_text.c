#include "wire/config_text.h"

#include <stdarg.h>
#include <stdio.h>

#include "base/file.h"
#include "wire/config_lexer.h"

enum { MAX_DEPTH = 32, MAX_FIELDS = 128, MAX_WARNINGS = 20, TYPO_DISTANCE = 2 };

typedef struct {
  vv_config_lexer lexer;
  const vv_config_schema *schema;
  const vv_warnings *warnings;
  vv_proto_writer *out;
  int depth, warned;
} config_parser;

// The fields of one message that may stand only once, and have.
typedef struct {
  int32_t numbers[MAX_FIELDS];
  size_t count;
} fields_given;

void vv_warn(const vv_warnings *warnings, const char *format, ...) {
  if (!warnings->report) return;
  vv_error warning;
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(warning.message, sizeof warning.message, format, arguments);
  va_end(arguments);
  warnings->report(warning.message, warnings->context);
}

static bool to_magnitude(vv_text digits, uint64_t *value) {
  if (vv_text_consume(&digits, "0x") || vv_text_consume(&digits, "0X")) {
    return vv_text_to_hex(digits, value);
  }
  unsigned base = vv_text_starts(digits, "0") ? 8 : 10;
  *value = 0;
  for (size_t i = 0; i < digits.size; i++) {
    unsigned digit = (unsigned)(digits.data[i] - '0');
    if (digit >= base || *value > (UINT64_MAX - digit) / base) return false;
    *value = *value * base + digit;
  }
  return digits.size;
}

static bool to_integer(vv_text word, vv_config_type type, uint64_t *value) {
  bool is_signed = type == VV_CONFIG_TYPE_INT32 || type == VV_CONFIG_TYPE_INT64;
  bool is_short = type == VV_CONFIG_TYPE_INT32 || type == VV_CONFIG_TYPE_UINT32;
  bool negative = is_signed && vv_text_consume(&word, "-");
  uint64_t largest = UINT64_MAX >> (32 * is_short + is_signed);
  if (!to_magnitude(word, value) || *value > largest + negative) return false;
  if (negative) *value = 0 - *value;
  return true;
}

static bool to_bool(vv_text word, uint64_t *value) {
  static const char *const WORDS[] = {"false", "true", "False", "True", "f", "t", "0", "1"};
  for (size_t i = 0; i < VV_LENGTH(WORDS); i++) {
    *value = i & 1;
    if (vv_text_is(word, WORDS[i])) return true;
  }
  return false;
}

static bool parse_enum(config_parser *parser, const vv_config_name *field, vv_text word) {
  const vv_config_name *known = vv_config_find_name(parser->schema, field->type_name, word);
  uint64_t value = known ? (uint64_t)known->number : 0;
  if (known || to_integer(word, VV_CONFIG_TYPE_INT32, &value)) {
    vv_put_varint(parser->out, field->number, value);
    return true;
  }
  size_t distance;
  known = vv_config_nearest_name(parser->schema, field->type_name, word, &distance);
  return vv_config_fail_at(&parser->lexer, word.data, "%s has no value '%.*s'; did you mean %s?",
                           field->name, VV_TEXT_ARGS(word), known->name);
}

static bool put_number(vv_proto_writer *out, const vv_config_name *field, vv_text word) {
  uint64_t integer;
  double real;
  switch (field->type) {
    case VV_CONFIG_TYPE_BOOL:
      if (!to_bool(word, &integer)) return false;
      vv_put_varint(out, field->number, integer);
      return true;
    case VV_CONFIG_TYPE_FLOAT:
    case VV_CONFIG_TYPE_DOUBLE:
      word.size -= vv_text_ends(word, "f") || vv_text_ends(word, "F");
      if (!vv_text_to_real(word, &real)) return false;
      if (field->type == VV_CONFIG_TYPE_FLOAT) vv_put_float(out, field->number, (float)real);
      if (field->type == VV_CONFIG_TYPE_DOUBLE) vv_put_double(out, field->number, real);
      return true;
    default:
      if (!to_integer(word, field->type, &integer)) return false;
      vv_put_varint(out, field->number, integer);
      return true;
  }
}

static const char *const WANTED[] = {
    [VV_CONFIG_TYPE_BOOL] = "true or false",
    [VV_CONFIG_TYPE_INT32] = "a whole number of 32 bits",
    [VV_CONFIG_TYPE_INT64] = "a whole number of 64 bits",
    [VV_CONFIG_TYPE_UINT32] = "a whole number from 0 to 4294967295",
    [VV_CONFIG_TYPE_UINT64] = "a whole number from 0, of 64 bits",
    [VV_CONFIG_TYPE_FLOAT] = "a number",
    [VV_CONFIG_TYPE_DOUBLE] = "a number",
    [VV_CONFIG_TYPE_ENUM] = "a name without quotes",
};

static bool parse_word(config_parser *parser, const vv_config_name *field) {
  vv_text before = parser->lexer.rest, word = vv_config_take_word(&parser->lexer);
  if (word.size && field->type == VV_CONFIG_TYPE_ENUM) return parse_enum(parser, field, word);
  if (word.size && put_number(parser->out, field, word)) return true;
  parser->lexer.rest = before;
  return vv_config_expected(&parser->lexer, WANTED[field->type]);
}

static bool parse_fields(config_parser *parser, const char *message, int closing);

// `message` is NULL for one that is being skipped.
static bool parse_block(config_parser *parser, const char *message) {
  vv_config_lexer *lexer = &parser->lexer;
  int closing = vv_config_take(lexer, '{') ? '}' : vv_config_take(lexer, '<') ? '>' : 0;
  if (!closing) return vv_config_expected(lexer, "'{'");
  const char *opening = lexer->rest.data - 1;
  if (++parser->depth > MAX_DEPTH) {
    return vv_config_fail_at(lexer, opening, "nested more than %d deep", MAX_DEPTH);
  }
  if (!parse_fields(parser, message, closing)) return false;
  parser->depth--;
  return vv_config_take(lexer, (char)closing) ||
         vv_config_fail_at(lexer, opening, "this '%c' is never closed", *opening);
}

static bool skip_value(config_parser *parser) {
  int next = vv_config_peek(&parser->lexer);
  if (next == '{' || next == '<') return parse_block(parser, NULL);
  if (vv_config_take_word(&parser->lexer).size) return true;
  vv_proto_writer nowhere = vv_proto_into(NULL, 0);
  return vv_config_take_string(&parser->lexer, &nowhere);
}

static bool parse_value(config_parser *parser, const vv_config_name *field) {
  if (!field) return skip_value(parser);
  bool is_message = field->type == VV_CONFIG_TYPE_MESSAGE;
  if (!is_message && field->type != VV_CONFIG_TYPE_STRING) return parse_word(parser, field);
  size_t begun = vv_put_begin(parser->out, field->number);
  bool parsed = is_message ? parse_block(parser, field->type_name)
                           : vv_config_take_string(&parser->lexer, parser->out);
  vv_put_end(parser->out, begun);
  return parsed;
}

static bool parse_list(config_parser *parser, const vv_config_name *field) {
  if (vv_config_take(&parser->lexer, ']')) return true;
  do {
    if (!parse_value(parser, field)) return false;
  } while (vv_config_take(&parser->lexer, ','));
  return vv_config_take(&parser->lexer, ']') || vv_config_expected(&parser->lexer, "',' or ']'");
}

// Returns whether the field can be skipped.
static bool report_unknown(config_parser *parser, const char *message, vv_text name) {
  vv_config_lexer *lexer = &parser->lexer;
  size_t distance;
  const vv_config_name *nearest = vv_config_nearest_name(parser->schema, message, name, &distance);
  if (nearest && (parser->schema->complete || distance <= TYPO_DISTANCE)) {
    return vv_config_fail_at(lexer, name.data, "%s has no field '%.*s'; did you mean %s?", message,
                             VV_TEXT_ARGS(name), nearest->name);
  }
  if (parser->schema->complete) {
    return vv_config_fail_at(lexer, name.data, "%s has no fields", message);
  }
  if (vv_text_find(name, "filter")) {
    return vv_config_fail_at(lexer, name.data,
                             "'%.*s' is not served, and ignoring a filter would leak what it hides",
                             VV_TEXT_ARGS(name));
  }
  if (parser->warned++ < MAX_WARNINGS) {
    vv_config_fail_at(lexer, name.data, "'%.*s' has no effect in-process", VV_TEXT_ARGS(name));
    vv_warn(parser->warnings, "%s", lexer->error->message);
  }
  return true;
}

static bool is_given_again(fields_given *given, const vv_config_name *field) {
  if (!field || field->repeated) return false;
  for (size_t i = 0; i < given->count; i++) {
    if (given->numbers[i] == field->number) return true;
  }
  if (given->count < MAX_FIELDS) given->numbers[given->count++] = field->number;
  return false;
}

static bool parse_field(config_parser *parser, const char *message, fields_given *given) {
  vv_config_lexer *lexer = &parser->lexer;
  vv_text name = vv_config_take_word(lexer);
  if (!name.size) return vv_config_expected(lexer, "the name of a field");
  const vv_config_name *field = message ? vv_config_find_name(parser->schema, message, name) : NULL;
  if (message && !field && !report_unknown(parser, message, name)) return false;
  if (is_given_again(given, field)) {
    return vv_config_fail_at(lexer, name.data, "%s is given twice", field->name);
  }
  if (!vv_config_take(lexer, ':') && field && field->type != VV_CONFIG_TYPE_MESSAGE) {
    return vv_config_expected(lexer, "':'");
  }
  bool is_list = (!field || field->repeated) && vv_config_take(lexer, '[');
  if (!(is_list ? parse_list : parse_value)(parser, field)) return false;
  if (!vv_config_take(lexer, ',')) vv_config_take(lexer, ';');
  return true;
}

static bool parse_fields(config_parser *parser, const char *message, int closing) {
  fields_given given = {0};
  for (int next; (next = vv_config_peek(&parser->lexer)) >= 0 && next != closing;) {
    if (!parse_field(parser, message, &given)) return false;
  }
  return true;
}

// Any config in binary has control characters among its tags and lengths.
static bool is_text(vv_text config) {
  for (size_t i = 0; i < config.size; i++) {
    if ((unsigned char)config.data[i] < ' ' && !vv_is_space(config.data[i])) return false;
  }
  return true;
}

bool vv_config_parse(vv_text config, const char *origin, const vv_config_schema *schema,
                     const vv_warnings *warnings, vv_proto_writer *binary, vv_error *error) {
  if (config.size > VV_MAX_CONFIG_SIZE) {
    return vv_fail(error, "%s: larger than the limit of %d bytes", origin, VV_MAX_CONFIG_SIZE);
  }
  if (vv_is_utf16(config)) return vv_fail(error, "%s: this is UTF-16; save it as UTF-8", origin);
  vv_proto_field none;
  if (schema->root || is_text(config)) {
    config = vv_without_bom(config);
    config_parser parser = {{config, config, origin, error}, schema, warnings, binary, 0, 0};
    if (!parse_fields(&parser, schema->root ? schema->root : "TraceConfig", -1)) return false;
  } else if (vv_proto_unpack(config, &none, 1)) {
    vv_put_raw(binary, config.data, config.size);
  } else {
    return vv_fail(error, "%s: neither text nor a whole binary TraceConfig", origin);
  }
  return !binary->failed || vv_fail(error, "%s: out of memory", origin);
}
