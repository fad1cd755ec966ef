#include "rpc/session.h"

#include "model/trace.h"

void vv_rpc_disconnect(vv_rpc_session *session) {
  vv_sql_close(session->sql);
  session->sql = NULL;
}

void vv_rpc_clear(vv_rpc_session *session) {
  vv_error ignored;
  if (session->upload) vv_trace_close(vv_upload_finish(session->upload, &ignored));
  vv_sql_close(session->sql);
  vv_trace_close(session->trace);
  *session = (vv_rpc_session){.host = session->host};
}

// Queries fail too until another trace arrives: empty tables would be a wrong answer.
static void fail_upload(vv_rpc_session *session, const char *cause) {
  vv_rpc_clear(session);
  session->has_failed = true;
  vv_fail(&session->failure, "the trace was not loaded: %s", cause);
}

void vv_rpc_begin_piece(vv_rpc_session *session, unsigned sender) {
  if (session->upload && sender == session->sender) return;
  vv_error error;
  vv_rpc_clear(session);
  session->sender = sender;
  session->upload = vv_upload_start(&error);
  if (!session->upload) fail_upload(session, error.message);
}

void vv_rpc_append(vv_rpc_session *session, vv_text bytes) {
  if (session->upload) vv_upload_append(session->upload, bytes);
}

bool vv_rpc_end_piece(vv_rpc_session *session, vv_error *error) {
  if (!session->upload) return vv_fail(error, "%s", session->failure.message);
  if (vv_upload_check(session->upload, error)) return true;
  fail_upload(session, error->message);
  return false;
}

void vv_rpc_abandon(vv_rpc_session *session) {
  fail_upload(session, "its sender left before the end");
}

void vv_rpc_end_upload(vv_rpc_session *session) {
  if (!session->upload) return;
  vv_error note;
  session->trace = vv_upload_finish(session->upload, &note);
  session->upload = NULL;
  if (!session->trace) fail_upload(session, note.message);
  for (size_t i = 0; session->trace && vv_trace_warning(session->trace, i, &note); i++) {
    session->host.warn(note.message);
  }
}

static bool open_connection(void *context, vv_error *error) {
  vv_rpc_session *session = context;
  if (!session->trace) session->trace = vv_trace_new();
  session->sql = session->host.connect(session->trace, session->host.context, error);
  return session->sql;
}

vv_sql *vv_rpc_connection(vv_rpc_session *session, vv_error *error) {
  if (session->upload) {
    vv_fail(error, "the trace is not whole: its sender has not called /notify_eof");
  } else if (session->has_failed) {
    *error = session->failure;
  } else if (!session->sql) {
    vv_guard(open_connection, session, error);
  }
  return session->sql;
}
