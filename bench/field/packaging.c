// Fills an in-process ring, has all of it packaged, and prints by how many kB that raised the
// peak of its memory.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <vivace.h>
#include <vivace/field_recorder.h>

VV_CATEGORY(player, "player", "Media pipeline");

enum { SLICES = 2000000 };

// getrusage would include the peak of the program that started this one.
static long peak_kb(void) {
  static const char LABEL[] = "VmHWM:";
  FILE *status = fopen("/proc/self/status", "re");
  if (!status) exit(1);
  long peak = 0;
  for (char line[256]; fgets(line, sizeof line, status);) {
    if (!strncmp(line, LABEL, strlen(LABEL))) peak = strtol(line + strlen(LABEL), NULL, 10);
  }
  fclose(status);
  return peak;
}

static void print_package(const char *path, void *context) {
  (void)context;
  puts(path);
}

int main(int argc, char **argv) {
  vv_init(NULL);
  if (argc != 2) return 1;
  if (!vv_field_start(&(vv_field_options){argv[1], .on_package = print_package}, NULL)) return 1;
  for (int64_t frame = 0; frame < SLICES; frame++) {
    VV_SCOPE(player, "DecodeFrame", VV_INT("frame_id", frame));
  }
  long before = peak_kb();
  vv_field_submit(&(vv_field_request){.preset = "ui_jank_field_v3", .trigger = "app_ui_jank"});
  vv_field_stop();
  printf("%ld\n", peak_kb() - before);
  return 0;
}
