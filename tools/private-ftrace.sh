#!/bin/sh
# usage: unshare --mount private-ftrace.sh COMMAND...
# Becomes the command, with an ftrace instance of its own in place of the machine's top level, which
# Perfetto's traced_probes would otherwise reset. The instance goes when the command has ended.
set -eu
top=/sys/kernel/tracing
instance=instances/vivace-$$.0
mountpoint --quiet $top || mount -t tracefs tracefs $top
cd $top
mkdir $instance
mount --bind $instance $top
setsid --fork sh -c "while kill -0 $$; do sleep 0.2; done; umount $top; rmdir $instance" \
  </dev/null >/dev/null 2>&1
cd /
exec "$@"
