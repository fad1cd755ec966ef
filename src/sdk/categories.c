#include <stdlib.h>

#include "sdk/names.h"
#include "sdk/outlet.h"
#include "wire/fields/config.h"

enum { MAX_OBSERVERS = 8 };

// What all the copies of one category share. It stays when their libraries are unloaded.
typedef struct category_info {
  struct category_info *next;
  vv_name name;
  bool is_group;
  vv_proto_writer fields;  // those of a TrackEventCategory after its name
  vv_category *copies;
} category_info;

static category_info *known_categories;
// Ends every list of copies, so that a copy is in one exactly if it has a `next`.
static vv_category no_copy;

static struct {
  void (*changed)(void *context);
  void *context;
} observers[MAX_OBSERVERS];

// A config's patterns are tried in this order.
typedef enum { MATCH_EXACT, MATCH_PREFIX, MATCH_ANY } match_kind;

static bool pattern_matches(vv_text pattern, vv_text name, match_kind kind) {
  vv_text after_star = pattern, prefix = vv_text_split(&after_star, '*');
  if (!after_star.data) return vv_text_equal(pattern, name);
  if (!prefix.size) return kind == MATCH_ANY;
  return kind == MATCH_PREFIX && name.size >= prefix.size &&
         !memcmp(name.data, prefix.data, prefix.size);
}

static bool list_matches(vv_text config, uint32_t list, vv_text name, match_kind kind) {
  vv_proto_reader reader = vv_proto_read(config);
  for (vv_proto_field field; vv_proto_next(&reader, &field);) {
    if (field.number == list && pattern_matches(field.bytes, name, kind)) return true;
  }
  return false;
}

static bool mentions_tags(vv_text config) {
  vv_proto_field fields[VV_EVENT_CONFIG_ENABLED_TAGS + 1];
  vv_proto_unpack(config, fields, VV_LENGTH(fields));
  return fields[VV_EVENT_CONFIG_DISABLED_TAGS].number ||
         fields[VV_EVENT_CONFIG_ENABLED_TAGS].number;
}

static bool tags_match(vv_text config, uint32_t list, vv_text fields, match_kind kind) {
  bool by_default = list == VV_EVENT_CONFIG_DISABLED_TAGS && !mentions_tags(config);
  vv_proto_reader reader = vv_proto_read(fields);
  for (vv_proto_field tag; vv_proto_next(&reader, &tag);) {
    if (tag.number != VV_CATEGORY_INFO_TAGS) continue;
    if (by_default && (vv_text_is(tag.bytes, "debug") || vv_text_is(tag.bytes, "slow")))
      return true;
    if (list_matches(config, list, tag.bytes, kind)) return true;
  }
  return false;
}

// The order of Perfetto's C++ SDK.
static bool config_enables(vv_text config, vv_text name, vv_text fields) {
  for (match_kind kind = MATCH_EXACT; kind <= MATCH_ANY; kind++) {
    if (list_matches(config, VV_EVENT_CONFIG_ENABLED_CATEGORIES, name, kind)) return true;
    if (list_matches(config, VV_EVENT_CONFIG_DISABLED_CATEGORIES, name, kind)) return false;
    if (tags_match(config, VV_EVENT_CONFIG_DISABLED_TAGS, fields, kind)) return false;
    if (tags_match(config, VV_EVENT_CONFIG_ENABLED_TAGS, fields, kind)) return true;
  }
  return true;
}

static category_info *find_category(vv_text name) {
  category_info *info = known_categories;
  while (info && !vv_text_is(name, vv_names_text(info->name))) info = info->next;
  return info;
}

// A member of a group has its own tags if it is registered, and otherwise the group's.
static bool is_enabled(const category_info *info, vv_text config) {
  for (vv_text rest = vv_text_of(vv_names_text(info->name)); rest.data;) {
    vv_text member = vv_text_split(&rest, ',');
    const category_info *own = info->is_group ? find_category(member) : info;
    if (config_enables(config, member, vv_proto_written(&(own ? own : info)->fields))) return true;
  }
  return false;
}

static uint32_t outlets_of(const category_info *info) {
  uint32_t mask = 0;
  for (uint32_t slot = 0; slot < VV_MAX_OUTLETS; slot++) {
    const vv_outlet *outlet = atomic_load(&vv_outlets[slot]);
    if (outlet && outlet->takes_events &&
        is_enabled(info, vv_proto_written(&outlet->event_config))) {
      mask |= 1u << slot;
    }
  }
  return mask;
}

static _Atomic uint32_t *recorded_by(const category_info *info) {
  return &vv_names_table()[info->name].outlets;
}

static void tell_copies(const category_info *info, uint32_t mask) {
  for (vv_category *copy = info->copies; copy != &no_copy; copy = copy->next) {
    __atomic_store_n(&copy->sessions, mask, __ATOMIC_RELEASE);
  }
}

static void tell_observers(void) {
  for (size_t i = 0; i < MAX_OBSERVERS && observers[i].changed; i++) {
    observers[i].changed(observers[i].context);
  }
}

// An outlet that is closing still takes what the observers write when they hear of it.
void vv_categories_update(void) {
  for (category_info *info = known_categories; info; info = info->next) {
    uint32_t mask = outlets_of(info);
    atomic_fetch_or(recorded_by(info), mask);
    tell_copies(info, mask);
  }
  tell_observers();
  for (category_info *info = known_categories; info; info = info->next) {
    atomic_store(recorded_by(info), outlets_of(info));
  }
}

void vv_categories_arm(void) {
  for (category_info *info = known_categories; info; info = info->next) {
    tell_copies(info, atomic_fetch_or(recorded_by(info), 1) | 1);
  }
}

bool vv_categories_within(vv_text narrow, vv_text wide) {
  const category_info *info = known_categories;
  while (info && (!is_enabled(info, narrow) || is_enabled(info, wide))) info = info->next;
  return !info;
}

static category_info *category_with(vv_name id) {
  category_info *info = known_categories;
  while (info && info->name != id) info = info->next;
  return info;
}

static category_info *new_category(vv_name id) {
  category_info *info = malloc(sizeof *info);
  if (!info) return NULL;
  *info = (category_info){known_categories, id, strchr(vv_names_text(id), ','), .copies = &no_copy};
  return known_categories = info;
}

// Its tags also decide for the groups that it is in.
static void set_description(category_info *info, const char *description, const char *const *tags) {
  info->fields.size = 0;
  vv_put_string(&info->fields, VV_CATEGORY_INFO_DESCRIPTION, description);
  for (; tags && *tags; tags++) vv_put_string(&info->fields, VV_CATEGORY_INFO_TAGS, *tags);
  for (const category_info *each = known_categories; each; each = each->next) {
    if (each != info && !each->is_group) continue;
    uint32_t mask = outlets_of(each);
    if (atomic_exchange(recorded_by(each), mask) != mask) tell_copies(each, mask);
  }
}

// A header's categories come here once for every file of the app, so no other copy is visited.
void vv_categories_add(vv_category *category, const char *name, const char *description,
                       const char *const *tags) {
  vv_name id = vv_names_add(VV_NAME_CATEGORY, 0, name, NULL);
  category_info *info = category_with(id);
  bool is_new = !info;
  if (!id || category->next || (is_new && !(info = new_category(id)))) return;
  if (!info->fields.size || (tags && *tags)) set_description(info, description, tags);
  category->name = id;
  category->next = info->copies;
  info->copies = category;
  __atomic_store_n(&category->sessions, atomic_load(recorded_by(info)), __ATOMIC_RELEASE);
  tell_observers();
  for (const vv_backend *backend = vv_backends; is_new && backend; backend = backend->next) {
    if (backend->categories_changed) backend->categories_changed();
  }
}

// Its flag stays as it is, so that events in later destructors are still recorded.
void vv_categories_remove(vv_category *category) {
  if (!category->next) return;
  vv_category **link = &category_with(category->name)->copies;
  while (*link != category && *link != &no_copy) link = &(*link)->next;
  if (*link == category) *link = category->next;
  category->next = NULL;
}

bool vv_categories_observe(void (*changed)(void *context), void *context) {
  for (size_t i = 0; i < MAX_OBSERVERS; i++) {
    if (observers[i].changed) continue;
    observers[i].changed = changed;
    observers[i].context = context;
    changed(context);
    return true;
  }
  return false;
}

void vv_describe_categories(vv_proto_writer *descriptor) {
  for (const category_info *info = known_categories; info; info = info->next) {
    if (info->is_group) continue;
    size_t category = vv_put_begin(descriptor, VV_EVENT_DESCRIPTOR_CATEGORIES);
    vv_put_string(descriptor, VV_CATEGORY_INFO_NAME, vv_names_text(info->name));
    vv_put_raw(descriptor, info->fields.data, info->fields.size);
    vv_put_end(descriptor, category);
  }
}
