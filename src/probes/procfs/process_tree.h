// Says which process each thread belongs to, and what the process is called, from procfs.
#pragma once

#include "base/map.h"
#include "base/vec.h"
#include "wire/chunk.h"

// All zeros but for an open `writer`.
typedef struct {
  vv_chunk_writer writer;
  vv_map known;  // by tid: whether it is waiting or described
  VV_VEC(uint32_t) waiting;
  VV_VEC(uint32_t) in_exec;  // their command lines were not there yet, and are read again
  uint32_t epoch;            // of the buffer; when a ring moves on, threads are described again
  vv_proto_writer tree;
} vv_process_tree;

// Queues the thread for the next write, unless it has been described.
void vv_process_tree_note(vv_process_tree *tree, uint32_t tid);
// The same for one that is new or has changed, whatever was said of its id.
void vv_process_tree_renew(vv_process_tree *tree, uint32_t tid);
// For a thread that has ended.
void vv_process_tree_forget(vv_process_tree *tree, uint32_t tid);
void vv_process_tree_note_all(vv_process_tree *tree);

// Describes the threads in the queue that still exist.
void vv_process_tree_write(vv_process_tree *tree);

// Closes the writer too.
void vv_process_tree_free(vv_process_tree *tree);
