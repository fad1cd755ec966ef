// Runs the instrumenter, which is Java and reads its own options.
#include <errno.h>
#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/memory.h"
#include "cli/cli.h"

#define JAR "vivace-instrument.jar"

bool vv_cli_find_jar(char *path, size_t size) {
  char folder[PATH_MAX];
  if (!realpath("/proc/self/exe", folder)) return false;
  *strrchr(folder, '/') = '\0';
  snprintf(path, size, "%s/jvm/" JAR, folder);
  if (access(path, R_OK)) snprintf(path, size, "%s/../lib/vivace/" JAR, folder);
  return !access(path, R_OK);
}

vv_exit_code vv_command_instrument(int argc, char **argv) {
  char jar[PATH_MAX + 64], java[PATH_MAX] = "java";
  if (!vv_cli_find_jar(jar, sizeof jar)) {
    return vv_cli_fail("cannot find " JAR "; build with -DVIVACE_JVM=ON");
  }
  const char *home = getenv("JAVA_HOME");
  if (home && *home) snprintf(java, sizeof java, "%s/bin/java", home);
  // In the C locale, Java cannot name a file that has letters beyond ASCII.
  setenv("LC_ALL", "C.UTF-8", 1);

  char *start[] = {java, "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-jar", jar};
  char **command = vv_alloc(VV_LENGTH(start) + (size_t)argc, sizeof *command);
  memcpy(command, start, sizeof start);
  memcpy(command + VV_LENGTH(start), argv + 1, (size_t)(argc - 1) * sizeof *argv);
  execvp(java, command);
  vv_exit_code code =
      vv_cli_fail("instrument needs Java 8 or later: %s: %s", java, strerror(errno));
  free(command);
  return code;
}
