# shellcheck shell=sh
# Sourced by the lab scripts. tests/labs.py splits the output at these marks.

QUICK="--launches=2 --time=0.01 --format=json"

# step NAME COMMAND...
step() {
    name=$1
    shift
    "$@" >/tmp/out 2>/tmp/err
    echo "@@step $name $?"
    # Indentation is most of the JSON, and the serial port is slow.
    sed 's/^ *//' /tmp/out
    echo "@@errors"
    cat /tmp/err
}

# measure NAME OPTION...
measure() {
    name=$1
    shift
    # shellcheck disable=SC2086 # QUICK is several words
    step "$name" ./vmm $QUICK "$@"
}

# Counts the IBPB writes that reach the CPU through the msr device while a command runs.
# trace_ibpb NAME OPTION...
trace_ibpb() {
    tracing=/sys/kernel/tracing
    echo 'msr == 0x49 && val == 1' >$tracing/events/msr/write_msr/filter
    : >$tracing/trace
    echo 1 >$tracing/events/msr/write_msr/enable
    measure "$@"
    echo 0 >$tracing/events/msr/write_msr/enable
    step "$1-trace" grep -c write_msr $tracing/trace
}

# Has the plugin count the kernel's barriers during one measurement.
# No other process may preempt it, because that one's return to userspace would issue the barrier.
# count_barriers NAME OPTION...
count_barriers() {
    name=$1
    shift
    ./marker
    # shellcheck disable=SC2086 # QUICK is several words
    step "$name" /usr/bin/chrt -f 1 ./vmm $QUICK "$@"
    ./marker
}
