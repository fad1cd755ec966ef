#include "rewrite/mapping.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/unicode.h"
#include "import/detect.h"

enum { QUOTED_SIZE = 80, SEVERAL = VV_NONE - 1 };

static const size_t LARGEST_UNPACKED = (size_t)2 << 30;

static bool read_all(vv_mapping *self, vv_source *source, vv_error *error) {
  for (vv_text block; (block = vv_source_block(source)).size; vv_source_skip(source, block.size)) {
    if (self->unpacked.count > LARGEST_UNPACKED) return vv_fail(error, "larger than 2 GiB");
    vv_buffer_append(&self->unpacked, block);
  }
  for (; source; source = source->input) {
    if (source->state == VV_SOURCE_FAILED) return vv_fail(error, "%s", source->failure.message);
    if (source->state != VV_SOURCE_INTACT) return vv_fail(error, "cut off or damaged");
  }
  self->text = vv_buffer_text(&self->unpacked);
  return true;
}

static bool map_file(vv_mapping *self) {
  struct stat status;
  if (fstat(self->fd, &status) || !S_ISREG(status.st_mode)) return false;
  void *bytes = mmap(NULL, status.st_size, PROT_READ, MAP_PRIVATE | MAP_POPULATE, self->fd, 0);
  if (bytes != MAP_FAILED) self->text = self->file = (vv_text){bytes, status.st_size};
  return bytes != MAP_FAILED;
}

static bool read_text(vv_mapping *self, vv_error *error) {
  if (self->fd < 0) return vv_fail(error, "%s", strerror(errno));
  vv_source *file = self->sources[0] = vv_source_of_fd(self->fd);
  vv_contents contents;
  if (!vv_detect(vv_source_peek(file, VV_DETECT_SIZE), &contents, error) || !contents.unwrap) {
    return map_file(self) || read_all(self, file, error);
  }
  if (contents.is_archive) return vv_fail(error, "an archive; unpack the mapping from it first");
  return read_all(self, self->sources[1] = contents.unwrap(file), error);
}

bool vv_mapping_split_line(vv_text line, vv_text *left, vv_text *right) {
  const char *arrow = vv_text_find(line, "->");
  if (!arrow) return false;
  *left = vv_text_trim(vv_text_between(line.data, arrow));
  *right = vv_text_between(arrow + 2, vv_text_end(line));
  *right = vv_text_trim(vv_text_split(right, '#'));
  return left->size && right->size && vv_is_utf8(*left) && vv_is_utf8(*right);
}

bool vv_mapping_bad_line(const vv_mapping *mapping, size_t number, vv_text line, vv_error *error) {
  if (!vv_is_utf8(line)) return vv_fail(error, "%s:%zu: " VV_NOT_UTF8, mapping->path, number);
  vv_buffer shown = {0};
  vv_append_printable(&shown, (vv_text){line.data, VV_MIN(line.size, QUOTED_SIZE)});
  vv_fail(error, "%s:%zu: not a line of an R8 or ProGuard mapping: '%s'", mapping->path, number,
          vv_buffer_string(&shown));
  vv_vec_free(&shown);
  return false;
}

static void end_class(vv_mapping *self, const char *end) {
  if (!self->classes.count) return;
  vv_text *members = &vv_vec_last(&self->classes)->members;
  *members = vv_text_between(members->data, end);
}

static void add_class(vv_mapping *self, vv_text original, vv_text obfuscated, vv_text line,
                      size_t number) {
  end_class(self, line.data);
  vv_mapped_class added = {.original = vv_strings_intern(&self->strings, original),
                           .obfuscated = vv_strings_intern(&self->strings, obfuscated),
                           .members.data = vv_text_end(line),
                           .line = number};
  vv_map_put(&self->by_obfuscated, added.obfuscated, self->classes.count);
  vv_map_put(&self->by_original, added.original, self->classes.count);
  vv_vec_push(&self->classes, added);
}

static bool take_line(vv_mapping *self, vv_text line, size_t number, vv_error *error) {
  vv_text left, right;
  line = vv_text_trim(vv_without_bom(line));
  if (!line.size || *line.data == '#') return true;
  if (vv_mapping_split_line(line, &left, &right)) {
    bool is_class = vv_text_ends(right, ":");
    if (is_class) {
      add_class(self, left, vv_text_trim((vv_text){right.data, right.size - 1}), line, number);
    }
    // A member has a type before its name.
    if (is_class || (self->classes.count && memchr(left.data, ' ', left.size))) return true;
  }
  return vv_mapping_bad_line(self, number, line, error);
}

// Nearly every line is one of these, and costs no more than finding its end.
static bool is_plainly_a_member(vv_text line) {
  if (line.size < 2 || !vv_is_space(*line.data)) return false;
  char last = line.data[line.size - 1 - vv_text_ends(line, "\r")];
  return last != ':' && !vv_is_space(last);
}

bool vv_mapping_open(vv_mapping *mapping, const char *path, vv_error *error) {
  mapping->path = path;
  mapping->fd = open(path, O_RDONLY | O_CLOEXEC);
  if (!read_text(mapping, error)) return vv_fail(error, "%s: %s", path, error->message);
  vv_text rest = mapping->text;
  for (size_t number = 1; rest.size; number++) {
    vv_text line = vv_text_split(&rest, '\n');
    if (mapping->classes.count && is_plainly_a_member(line)) continue;
    if (!take_line(mapping, line, number, error)) return false;
  }
  end_class(mapping, vv_text_end(mapping->text));
  return mapping->classes.count || vv_fail(error, "%s: the mapping holds no class", path);
}

void vv_mapping_free(vv_mapping *mapping) {
  if (mapping->file.data) munmap((void *)mapping->file.data, mapping->file.size);
  vv_source_free(mapping->sources[1]);
  vv_source_free(mapping->sources[0]);
  if (mapping->path && mapping->fd >= 0) close(mapping->fd);
  vv_vec_free(&mapping->unpacked);
  vv_strings_free(&mapping->strings);
  vv_vec_free(&mapping->classes);
  vv_map_free(&mapping->by_obfuscated);
  vv_map_free(&mapping->by_original);
  vv_map_free(&mapping->by_simple_name);
  vv_vec_free(&mapping->methods);
  vv_vec_free(&mapping->ranges);
  vv_keyset_free(&mapping->method_keys);
  vv_keyset_free(&mapping->overload_keys);
  vv_vec_free(&mapping->first_overloads);
  vv_map_free(&mapping->first_aliases);
  vv_vec_free(&mapping->scratch);
}

uint32_t vv_mapping_find(const vv_mapping *mapping, vv_text obfuscated) {
  return vv_map_get(&mapping->by_obfuscated, vv_strings_find(&mapping->strings, obfuscated));
}

uint32_t vv_mapping_find_original(const vv_mapping *mapping, vv_text original) {
  return vv_map_get(&mapping->by_original, vv_strings_find(&mapping->strings, original));
}

uint32_t vv_mapping_find_simple(vv_mapping *mapping, vv_text obfuscated) {
  bool is_indexed = mapping->by_simple_name.count;
  for (uint32_t i = 0; !is_indexed && i < mapping->classes.count; i++) {
    vv_text simple = vv_last_part(vv_mapping_text(mapping, mapping->classes.items[i].obfuscated));
    uint32_t *index =
        vv_map_at(&mapping->by_simple_name, vv_strings_intern(&mapping->strings, simple));
    *index = *index == VV_NONE ? i : SEVERAL;
  }
  uint32_t index =
      vv_map_get(&mapping->by_simple_name, vv_strings_find(&mapping->strings, obfuscated));
  return index == SEVERAL ? VV_NONE : index;
}
