#include "import/trackers/tracks.h"

uint32_t vv_track_add(vv_trackers *trackers, vv_track model) {
  vv_vec_push(&trackers->trace->tracks, model);
  vv_vec_push(&trackers->tracks.tracks, (vv_tracked_track){0});
  return (uint32_t)trackers->trace->tracks.count - 1;
}

// No type of track has owners of two kinds, and VV_NONE is all ones.
static uint64_t type_and_owner(const vv_track *model) {
  return vv_pack(model->type, model->utid & model->upid & model->cpu);
}

uint32_t vv_track_shared(vv_trackers *trackers, vv_track model, uint32_t variant) {
  vv_track_tracker *self = &trackers->tracks;
  uint32_t index =
      vv_keyset_add(&self->shared, (vv_key){type_and_owner(&model), model.name, variant});
  if (index == self->shared_tracks.count) {
    vv_vec_push(&self->shared_tracks, vv_track_add(trackers, model));
  }
  return self->shared_tracks.items[index];
}

uint32_t vv_thread_track_add(vv_trackers *trackers, uint32_t utid) {
  vv_track model = vv_track_model(VV_WORD(trackers, thread_track), 0);
  model.utid = utid;
  return vv_tracked(trackers, utid)->track = vv_track_add(trackers, model);
}

uint32_t vv_lane_group_of(vv_trackers *trackers, vv_track model, uint64_t key) {
  vv_track_tracker *self = &trackers->tracks;
  uint32_t group = vv_keyset_add(&self->group_keys, (vv_key){type_and_owner(&model), key, 0});
  if (group == self->groups.count) {
    vv_vec_push(&self->groups,
                (vv_lane_group){.model = model, .first_lane = VV_NONE, .free_lane = VV_NONE});
  }
  return group;
}

static void free_lane(vv_trackers *trackers, vv_lane_group *lanes, uint32_t lane) {
  trackers->tracks.tracks.items[lane].next_free_lane = lanes->free_lane;
  lanes->free_lane = lane;
}

static void add_lane(vv_trackers *trackers, vv_lane_group *lanes) {
  free_lane(trackers, lanes, vv_track_add(trackers, lanes->model));
  if (lanes->first_lane == VV_NONE) lanes->first_lane = lanes->free_lane;
}

uint32_t vv_lane_first(vv_trackers *trackers, uint32_t group) {
  vv_lane_group *lanes = &trackers->tracks.groups.items[group];
  if (lanes->first_lane == VV_NONE) add_lane(trackers, lanes);
  return lanes->first_lane;
}

uint32_t vv_lane_held(vv_trackers *trackers, uint32_t group, uint64_t cookie) {
  return vv_map_get(&trackers->tracks.groups.items[group].by_cookie, cookie);
}

uint32_t vv_lane_acquire(vv_trackers *trackers, uint32_t group, uint64_t cookie) {
  vv_lane_group *lanes = &trackers->tracks.groups.items[group];
  uint32_t *lane = vv_map_at(&lanes->by_cookie, cookie);
  if (*lane == VV_NONE) {
    if (lanes->free_lane == VV_NONE) add_lane(trackers, lanes);
    *lane = lanes->free_lane;
    lanes->free_lane = trackers->tracks.tracks.items[*lane].next_free_lane;
  }
  trackers->tracks.tracks.items[*lane].lane_users++;
  return *lane;
}

void vv_lane_release(vv_trackers *trackers, uint32_t group, uint64_t cookie) {
  vv_lane_group *lanes = &trackers->tracks.groups.items[group];
  uint32_t lane = vv_map_get(&lanes->by_cookie, cookie);
  if (lane == VV_NONE) return;
  // An end may have matched nothing, and left the outermost slice open.
  vv_tracked_track *track = &trackers->tracks.tracks.items[lane];
  track->lane_users -= track->lane_users > 0;
  if (track->lane_users || (track->stack.count && track->stack.items->end == VV_NO_TIME)) return;
  vv_map_take(&lanes->by_cookie, cookie);
  free_lane(trackers, lanes, lane);
}

void vv_tracks_free(vv_track_tracker *tracker) {
  VV_EACH (track, &tracker->tracks) vv_vec_free(&track->stack);
  vv_vec_free(&tracker->tracks);
  vv_keyset_free(&tracker->shared);
  vv_vec_free(&tracker->shared_tracks);
  vv_keyset_free(&tracker->group_keys);
  VV_EACH (group, &tracker->groups) vv_map_free(&group->by_cookie);
  vv_vec_free(&tracker->groups);
}
