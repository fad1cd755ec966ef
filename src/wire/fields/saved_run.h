// Field numbers of our own message for a run that is saved for comparison. Servers store it.
#pragma once

enum {
  VV_SAVED_NAME = 1,    // repeated; the first is number 1, and 0 is none
  VV_SAVED_RUN = 2,     // packed: app, start type, startup, slices, scheduling, thread clock
  VV_SAVED_METHOD = 3,  // packed: process, name, waits, longest wait, main, resumes, each measure
  VV_SAVED_PATH = 4,    // packed: parent, name, kind, main, wall, CPU, calls, unseen
};
