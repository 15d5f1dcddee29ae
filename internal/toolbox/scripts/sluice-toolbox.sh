#!/bin/bash
# Runs the toolbox on the request that lies beside this script, and prints its answer. It gets the class path, the
# plugins and the JVM options that Flink's own scripts would give a JobManager.
#
# Usage: sluice-toolbox.sh [-DKEY=VALUE]...

here=$(dirname "$0")
exec 3>&1 1>&2

FLINK_HOME=${FLINK_HOME:-$(dirname "$(dirname "$(command -v flink-console.sh)")")}
_FLINK_HOME_DETERMINED=1
bin=$FLINK_HOME/bin
. "$bin/config.sh"

# Flink expands these options in the same way, with these variables.
FLINK_LOG_PREFIX=$FLINK_LOG_DIR/sluice-toolbox
log=$FLINK_LOG_PREFIX.log
options=$(eval echo "$FLINK_ENV_JAVA_OPTS $FLINK_ENV_JAVA_OPTS_JM")
exec "$JAVA_RUN" $JVM_ARGS $options -XX:+IgnoreUnrecognizedVMOptions -XX:MaxRAMPercentage=60.0 -XX:TieredStopAtLevel=1 \
  -classpath "$here/sluice-toolbox.jar:$(constructFlinkClassPath):$INTERNAL_HADOOP_CLASSPATHS" \
  dev.sluice.toolbox.Toolbox "$here/sluice-request.json" /dev/fd/3 "$@"
