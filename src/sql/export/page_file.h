// Appends pages to an SQLite database that no connection has open.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { VV_PAGE_SIZE = 32768 };

typedef struct {
  uint8_t bytes[VV_PAGE_SIZE];
} vv_page;

// Set `fd`, of a file that has its first page, and leave the rest zero. Free `pending`.
typedef struct {
  int fd;
  uint32_t appended;
  vv_page *pending;
  size_t pending_count;
  int failure;  // errno of a write that failed, after which nothing is written
} vv_page_file;

// The number that the page after this one gets.
uint32_t vv_page_after(uint32_t number);
uint32_t vv_page_file_last(const vv_page_file *file);

// Returns its number.
uint32_t vv_page_file_append(vv_page_file *file, const vv_page *page);

// After it, SQLite can open the file. Each of these is false with errno set.
bool vv_page_file_finish(vv_page_file *file);
bool vv_page_file_replace(const vv_page_file *file, uint32_t number, const vv_page *page);
