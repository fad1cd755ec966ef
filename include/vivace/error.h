// How a call that fails says why.
#ifndef VIVACE_ERROR_H
#define VIVACE_ERROR_H

typedef struct vv_error {
  char message[1024];  // for the user; names the cause and has no final newline
} vv_error;

#endif
