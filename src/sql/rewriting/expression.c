#include "sql/rewriting/expression.h"

#include "sql/lexer.h"

static const char COMPARISONS[] = "= < > IS IN BETWEEN CASE";
static const char OTHER_SYNTAX[] =
    "AND OR NOT NULL ISNULL NOTNULL LIKE GLOB REGEXP ESCAPE WHEN THEN ELSE CAST TRUE FALSE";
static const char UNSUPPORTED[] = "SELECT VALUES FILTER OVER DISTINCT";

typedef struct {
  unsigned open_cases;  // elsewhere END is a name
  bool is_in_type;      // of a CAST
} place;

static bool is_name(place *here, vv_text token) {
  here->is_in_type = vv_sql_is_among(token, "AS") || (here->is_in_type && vv_sql_is_word(token));
  here->open_cases += vv_sql_is_among(token, "CASE");
  bool ends_case = here->open_cases && vv_sql_is_among(token, "END");
  here->open_cases -= ends_case;
  return vv_sql_is_word(token) && !vv_is_digit(*token.data) && !here->is_in_type && !ends_case &&
         !vv_sql_is_among(token, COMPARISONS) && !vv_sql_is_among(token, OTHER_SYNTAX);
}

bool vv_write_expression(vv_expression_writer *writer, vv_text rest) {
  place here = {0};
  for (vv_text token, before = rest; (token = vv_sql_take_token(&rest)).size; before = rest) {
    vv_buffer_append(writer->out, vv_text_between(before.data, token.data));
    if (vv_sql_is_among(token, UNSUPPORTED) || strchr("\"`[", *token.data)) return false;
    writer->has_comparison |= vv_sql_is_among(token, COMPARISONS);
    if (!is_name(&here, token)) {
      vv_buffer_append(writer->out, token);
    } else if (vv_sql_begins(rest, "(")) {
      if (!writer->write_call(writer->context, token, &rest)) return false;
    } else if (!writer->write_column(writer->context, vv_sql_take_qualified(token, &rest))) {
      return false;
    }
  }
  return true;
}
