// GET /v1/packages/{id}, and what lies below it.
#include <stdio.h>

#include "server/index/listing.h"
#include "server/index/question.h"
#include "server/judge/judge.h"
#include "server/judge/unpack.h"
#include "server/packages/children.h"
#include "server/packages/hooks.h"

typedef struct opened opened;

struct opened {
  vv_call *call;
  bool (*answer)(opened *self, vv_error *error);
  vv_package_file file;  // the one that is asked for
  vv_stored_package package;
  vv_buffer archive;  // empty once all its files have expired
  vv_unpacked unpacked;
};

static bool fail_for_absence(vv_call *call, vv_error *error) {
  return vv_call_refuse(call, 404, error, "there is no such package");
}

static bool open_and_answer(void *context, vv_error *error) {
  opened *self = context;
  vv_call *call = self->call;
  if (!vv_call_allow_parameters(call, VV_NO_PARAMETERS, error) ||
      !vv_stored_find(call->db, call->path_values[0], call->app, &self->package, error)) {
    return false;
  }
  if (!self->package.id) return fail_for_absence(call, error);
  return self->answer(self, error);
}

static bool serve(opened self, vv_error *error) {
  bool is_answered = vv_guard(open_and_answer, &self, error);
  vv_vec_free(&self.archive);
  vv_unpacked_free(&self.unpacked);
  return is_answered;
}

static bool read_archive(opened *self, vv_error *error) {
  return !self->package.blob ||
         vv_stored_read(self->call->server, self->call->db, &self->package, &self->archive, error);
}

static bool unpack(opened *self, vv_error *error) {
  if (!read_archive(self, error)) return false;
  return !self->archive.count ||
         (self->file == VV_FILE_TRACE ? vv_unpack : vv_unpack_without_trace)(
             vv_buffer_text(&self->archive), &self->unpacked, error);
}

// The rest of the answer is in the database, so it does not depend on these.
static void write_files(opened *self) {
  vv_json *json = &self->call->json;
  vv_error failure = {0};
  bool is_read = unpack(self, &failure);
  vv_json_begin_array(json, "files");
  for (vv_package_file file = 0; is_read && file < VV_FILE_COUNT; file++) {
    if (!self->unpacked.sizes[file]) continue;
    vv_json_begin_object(json, NULL);
    vv_json_string(json, "name", vv_package_file_name(file));
    vv_json_int(json, "bytes", self->unpacked.sizes[file]);
    vv_json_end_object(json);
  }
  vv_json_end_array(json);
  vv_json_string(json, "files_error", is_read ? NULL : failure.message);
}

static bool describe(opened *self, vv_error *error) {
  vv_call *call = self->call;
  vv_json *json = &call->json;
  const vv_db_rows *detail = vv_db_run(call->db, "find_incident_detail",
                                       VV_DB_ARGS(vv_db_int(self->package.number)), error);
  vv_json_begin_object(json, NULL);
  if (!detail || !vv_json_packages(call, "package", &self->package.number, 1, error)) {
    return false;
  }
  if (!json->has_members) return fail_for_absence(call, error);
  write_files(self);
  vv_json_raw(json, "detail", detail->count ? detail->cells->text : vv_text_of("null"));
  vv_json_end_object(json);
  return true;
}

static bool fail_for_expiry(const opened *self, vv_error *error) {
  return vv_call_refuse(self->call, 410, error, "%s has expired, or was never sent",
                        vv_package_file_name(self->file));
}

static bool download(opened *self, vv_error *error) {
  vv_call *call = self->call;
  if (!unpack(self, error)) return false;
  if (!self->unpacked.sizes[self->file]) return fail_for_expiry(self, error);
  char disposition[128];
  snprintf(disposition, sizeof disposition, "attachment; filename=\"%s-%s\"", self->package.id,
           vv_package_file_name(self->file));
  vv_call_set_header(call, "Content-Disposition", disposition);
  call->content_type = "application/octet-stream";
  vv_vec_free(&call->output);
  call->output = self->unpacked.files[self->file];
  self->unpacked.files[self->file] = (vv_buffer){0};
  return true;
}

static bool report(opened *self, vv_error *error) {
  vv_call *call = self->call;
  if (!self->package.has_trace) return fail_for_expiry(self, error);
  if (!read_archive(self, error)) return false;
  vv_text inputs[VV_JUDGE_INPUT_COUNT] = {vv_buffer_text(&self->archive)};
  if (!vv_index_judge_inputs(call->db, self->package.app, inputs + VV_JUDGE_SQL, error))
    return false;
  const vv_child_task task = {vv_package_report, inputs, VV_LENGTH(inputs)};
  vv_child_outcome outcome = vv_child_run(call->server->children, task, &call->output, error);
  if (outcome == VV_CHILD_REFUSED) call->status = 422;
  if (outcome == VV_CHILD_DONE) vv_call_answer_with_page(call);
  return outcome == VV_CHILD_DONE;
}

bool vv_serve_package(vv_call *call, vv_error *error) {
  return serve((opened){call, describe, .file = VV_FILE_METADATA}, error);
}

bool vv_serve_package_file(vv_call *call, vv_error *error) {
  vv_package_file file = vv_package_file_named(call->path_values[1]);
  if (file == VV_FILE_COUNT) return vv_call_refuse(call, 404, error, "a package has no such file");
  return serve((opened){call, download, .file = file}, error);
}

bool vv_serve_package_trace(vv_call *call, vv_error *error) {
  return serve((opened){call, download, .file = VV_FILE_TRACE}, error);
}

bool vv_serve_package_report(vv_call *call, vv_error *error) {
  return serve((opened){call, report, .file = VV_FILE_TRACE}, error);
}
