// The tokens of protobuf's text format.
#pragma once

#include "base/error.h"
#include "wire/proto_writer.h"

typedef struct {
  vv_text all, rest;
  const char *origin;  // the file's name, for messages
  vv_error *error;
} vv_config_lexer;

// Formats "ORIGIN:LINE:COLUMN: MESSAGE" for a place in the text, and returns false.
bool vv_config_fail_at(const vv_config_lexer *lexer, const char *place, const char *format, ...)
    VV_PRINTF(3);

// Fails with "expected WANTED, found ..." at the next token.
bool vv_config_expected(vv_config_lexer *lexer, const char *wanted);

// Skips spaces and comments, and returns the next byte, or -1 at the end.
int vv_config_peek(vv_config_lexer *lexer);

// Takes the next byte if it is `symbol`.
bool vv_config_take(vv_config_lexer *lexer, char symbol);

// Takes a name or a number; empty if the next token is neither.
vv_text vv_config_take_word(vv_config_lexer *lexer);

// Takes one or more quoted strings, and appends the bytes that they stand for.
bool vv_config_take_string(vv_config_lexer *lexer, vv_proto_writer *bytes);
