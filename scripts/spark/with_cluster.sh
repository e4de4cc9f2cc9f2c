#!/usr/bin/env bash
# with_cluster.sh COMMAND...: runs COMMAND beside a Spark master and two workers, all on loopback.
#
# COMMAND finds spark-submit, python3 and retold on its PATH, the workers' process groups in
# SPARK_WORKERS, and the event logs in SPARK_EVENTS. What is missing gets installed.
#   RETOLD_VENV   a virtual environment with the wheel and pyarrow [default: one with a debug build]
set -euo pipefail

root=$(cd "$(dirname "$0")/../.." && pwd)

as_root() {
    if [[ $(id -u) == 0 ]]; then "$@"; else sudo "$@"; fi
}

install_packages() {
    as_root apt-get update -q
    as_root env DEBIAN_FRONTEND=noninteractive apt-get install -qy --no-install-recommends "$@"
}

if ! "${JAVA_HOME:+$JAVA_HOME/bin/}java" -version 2>/dev/null; then
    install_packages default-jre-headless
    unset JAVA_HOME
fi
python3 -c 'import ensurepip' 2>/dev/null || install_packages python3 python3-venv
command -v ps >/dev/null || install_packages procps
venv=${RETOLD_VENV:-$("$root/scripts/package/python-env.sh")}
"$venv/bin/pip" install --quiet --requirement "$root/scripts/spark/requirements.txt"

work=$(mktemp -d)
groups=()
stop() {
    for group in "${groups[@]}"; do kill -KILL -- "-$group" 2>/dev/null || true; done
    wait 2>/dev/null
    rm -rf "$work"
}
trap stop EXIT
trap 'exit 130' INT TERM

# Starts a command as a process group of its own, so that its children can be stopped with it.
start() {
    set -m
    "$@" </dev/null &
    set +m
    groups+=($!)
}

# await LOG PATTERN: prints the first match, once there is one.
await() {
    for _ in {1..600}; do
        grep -sEo -m1 "$2" "$1" && return
        sleep 0.2
    done
    cat "$1" >&2
    echo "with_cluster.sh: gave up waiting for '$2'" >&2
    return 1
}

PATH=$venv/bin:$PATH
SPARK_HOME=$(python3 -c 'import pyspark; print(pyspark.__path__[0])')
# In runs this short, the JVM's optimising compiler costs more than it saves.
readonly light_jvm='-XX:+UseSerialGC -XX:TieredStopAtLevel=1'
export PATH SPARK_HOME SPARK_LOCAL_IP=127.0.0.1 SPARK_LOCAL_HOSTNAME=127.0.0.1 SPARK_LOCAL_DIRS=$work/local
export SPARK_CONF_DIR=$work/conf SPARK_EVENTS=$work/events SPARK_DAEMON_MEMORY=256m PYTHONDONTWRITEBYTECODE=1
export SPARK_DAEMON_JAVA_OPTS="$light_jvm -Dspark.master.rest.enabled=false" PYSPARK_PYTHON=python3
mkdir "$SPARK_CONF_DIR" "$SPARK_EVENTS"

start spark-class org.apache.spark.deploy.master.Master --host 127.0.0.1 --port 0 --webui-port 0 >"$work/master.log" 2>&1
port=$(await "$work/master.log" "'sparkMaster' on port [0-9]+")
master=spark://127.0.0.1:${port##* }
for worker in 1 2; do
    start spark-class org.apache.spark.deploy.worker.Worker --host 127.0.0.1 --webui-port 0 --cores 1 --memory 2g \
        --work-dir "$work/worker$worker" "$master" >"$work/worker$worker.log" 2>&1
done
export SPARK_WORKERS="${groups[*]:1}"
for worker in 1 2; do await "$work/worker$worker.log" 'Successfully registered' >/dev/null; done

cat >"$SPARK_CONF_DIR/spark-defaults.conf" <<CONF
spark.master $master
spark.driver.host 127.0.0.1
spark.driver.bindAddress 127.0.0.1
spark.driver.extraJavaOptions $light_jvm
spark.executor.extraJavaOptions $light_jvm
spark.executor.memory 2g
spark.scheduler.minRegisteredResourcesRatio 1
spark.cores.max 2
spark.ui.enabled false
spark.ui.showConsoleProgress false
spark.log.level ERROR
spark.eventLog.enabled true
spark.eventLog.dir $SPARK_EVENTS
spark.eventLog.compress false
spark.eventLog.rolling.enabled false
spark.sql.warehouse.dir $work/warehouse
spark.sql.maxPlanStringLength 1000
spark.sql.files.openCostInBytes 16k
spark.shuffle.io.retryWait 1s
spark.locality.wait 0
CONF

start "$@"
wait $!
