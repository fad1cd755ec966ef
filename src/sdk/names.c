#include "sdk/names.h"

#include <errno.h>
#include <sys/mman.h>

#include "wire/fields/track_event.h"
#include "wire/proto_writer.h"

enum {
  BUCKETS = 1 << 16,
  HASH_BITS = 24,  // that a record keeps, so that most of them are passed without reading a text
  TEXT_SIZE = 64 << 20,
  LONGEST_NAME = 1 << 16,
  EMPTY_NAME_SIZE = 2,  // offset 0 is the text and the detail of an id that is not in use
  // Categories take ids from the start, which keeps theirs short enough for `encoded`.
  MAX_CATEGORIES = (1 << 14) - 1,
  FIRST_CATEGORIES = 32,
  KEPT_FOR_OVERFLOW = 4 * MAX_CATEGORIES,
};

static const char TOO_MANY[] = "(too many names)";

// The names of a bucket form a tree, in which further bits of the hash choose the way.
typedef struct {
  uint32_t text;  // an offset; the detail follows the text's NUL
  _Atomic vv_name branches[2];
  uint32_t kind : 8, hash : HASH_BITS;
} name_record;

// Only the pages in use take memory.
typedef struct {
  _Atomic uint32_t categories, others, text_size;
  vv_name_entry entries[VV_MAX_NAMES];
  name_record records[VV_MAX_NAMES];
  _Atomic uint32_t buckets[BUCKETS];
  char text[TEXT_SIZE];
} name_registry;

static name_registry *_Atomic registered_names;

static name_registry *get_registry(void) {
  name_registry *known = atomic_load(&registered_names);
  if (known) return known;
  int saved_errno = errno;
  name_registry *mapped = mmap(NULL, sizeof *mapped, PROT_READ | PROT_WRITE,
                               MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  errno = saved_errno;
  if (mapped == MAP_FAILED) return NULL;
  if (atomic_compare_exchange_strong(&registered_names, &known, mapped)) return mapped;
  munmap(mapped, sizeof *mapped);
  return known;
}

vv_name_entry *vv_names_table(void) {
  name_registry *registry = get_registry();
  return registry ? registry->entries : NULL;
}

const char *vv_names_text(vv_name name) {
  const name_registry *registry = get_registry();
  return registry ? registry->text + registry->records[name % VV_MAX_NAMES].text : "";
}

const char *vv_names_detail(vv_name name) {
  const char *text = vv_names_text(name);
  return vv_names_table() ? text + strlen(text) + 1 : text;
}

// Returns what the counter was, or UINT32_MAX if it would pass the limit.
static uint32_t take_up_to(_Atomic uint32_t *counter, uint32_t amount, uint32_t limit) {
  uint32_t used = atomic_load(counter);
  do {
    if (used + amount > limit) return UINT32_MAX;
  } while (!atomic_compare_exchange_weak(counter, &used, used + amount));
  return used;
}

// The first categories and the first other names get ids of one byte. Later categories count down
// from the largest id of two bytes, and other names step over those.
static vv_name take_id(name_registry *registry, vv_name_kind kind, bool is_overflow) {
  const uint32_t late_categories = MAX_CATEGORIES / 4, boundary = MAX_CATEGORIES - late_categories;
  if (kind == VV_NAME_CATEGORY) {
    uint32_t index = take_up_to(&registry->categories, 1, FIRST_CATEGORIES + late_categories);
    if (index == UINT32_MAX) return 0;
    return index < FIRST_CATEGORIES ? index + 1 : MAX_CATEGORIES - (index - FIRST_CATEGORIES);
  }
  uint32_t limit = VV_MAX_NAMES - MAX_CATEGORIES - (is_overflow ? 0 : KEPT_FOR_OVERFLOW / 4);
  uint32_t index = take_up_to(&registry->others, 1, limit);
  if (index == UINT32_MAX) return 0;
  vv_name id = index + FIRST_CATEGORIES + 1;
  return id > boundary ? id + late_categories : id;
}

static uint64_t encode_fields(vv_name category, vv_name name) {
  uint8_t bytes[16] = {0};
  uint8_t *end = vv_encode_varint_field(bytes, VV_EVENT_CATEGORY_IIDS, category);
  end = vv_encode_varint_field(end, VV_EVENT_NAME_IID, name);
  bytes[7] = (uint8_t)(end - bytes);
  return vv_load64(bytes);
}

typedef struct {
  vv_name_kind kind;
  vv_name category;
  vv_text text, detail;
  uint64_t hash;
} wanted_name;

static uint32_t kept_bits(uint64_t hash) { return (uint32_t)(hash >> (64 - HASH_BITS)); }

static vv_name create_name(name_registry *registry, const wanted_name *wanted) {
  bool is_overflow = wanted->text.data == TOO_MANY;
  uint32_t size = (uint32_t)(wanted->text.size + wanted->detail.size + 2);
  uint32_t limit =
      TEXT_SIZE - EMPTY_NAME_SIZE - (is_overflow ? 0 : KEPT_FOR_OVERFLOW * sizeof TOO_MANY);
  uint32_t offset = take_up_to(&registry->text_size, size, limit);
  vv_name id = offset == UINT32_MAX ? 0 : take_id(registry, wanted->kind, is_overflow);
  if (!id) return 0;
  name_record *record = &registry->records[id];
  *record = (name_record){offset + EMPTY_NAME_SIZE, .kind = wanted->kind, kept_bits(wanted->hash)};
  char *text = memcpy(registry->text + record->text, wanted->text.data, wanted->text.size);
  memcpy(text + wanted->text.size + 1, wanted->detail.data, wanted->detail.size);
  vv_name_entry *entry = &registry->entries[id];
  entry->category = wanted->kind == VV_NAME_CATEGORY ? id : wanted->category;
  entry->encoded = encode_fields(entry->category, id);
  return id;
}

static bool is_wanted(const name_registry *registry, vv_name id, const wanted_name *wanted) {
  const name_record *record = &registry->records[id];
  const char *text = registry->text + record->text;
  return record->hash == kept_bits(wanted->hash) && record->kind == wanted->kind &&
         (wanted->kind == VV_NAME_CATEGORY || registry->entries[id].category == wanted->category) &&
         vv_text_is(wanted->text, text) && vv_text_is(wanted->detail, text + wanted->text.size + 1);
}

// 0 if it is new and there is no room.
static vv_name find_or_create(name_registry *registry, const wanted_name *wanted) {
  _Atomic vv_name *link = &registry->buckets[wanted->hash % BUCKETS];
  vv_name created = 0;
  for (uint64_t way = wanted->hash / BUCKETS;; way /= 2) {
    vv_name id = atomic_load(link);
    if (!id && !created && !(created = create_name(registry, wanted))) return 0;
    if (!id && atomic_compare_exchange_strong(link, &id, created)) return created;
    if (is_wanted(registry, id, wanted)) return id;
    link = &registry->records[id].branches[way % 2];
  }
}

static vv_text limited(const char *text) {
  return text ? (vv_text){text, strnlen(text, LONGEST_NAME)} : vv_text_of("");
}

vv_name vv_names_add(vv_name_kind kind, vv_name category, const char *text, const char *detail) {
  name_registry *registry = get_registry();
  if (!registry) return 0;
  wanted_name wanted = {kind, category, limited(text), .detail = limited(detail)};
  wanted.hash = vv_hash_pair(vv_hash_bytes(wanted.text.data, wanted.text.size), category);
  vv_name id = find_or_create(registry, &wanted);
  bool can_stand_in = text != TOO_MANY && kind != VV_NAME_CATEGORY;
  return id || !can_stand_in ? id : vv_names_add(kind, category, TOO_MANY, NULL);
}
