#!/bin/sh
# usage: interrupts.sh SECONDS, in the arm64 guest. Prints "STATE MONITOR INTERRUPTS SECONDS" for CPU 1, idle and busy,
# while each monitor runs on CPU 0 and counts twelve events in turns.
PATH=/files/bin:$PATH
seconds=$1

# Timer, inter-processor and counter overflow interrupts alike, then the time.
so_far() {
    awk 'NR > 1 { sum += $3 } END { printf "%d ", sum }' /proc/interrupts
    cut -d ' ' -f 1 /proc/uptime
}

measure() {
    name=$1
    shift
    taskset -c 0 "$@" >/dev/null 2>&1 &
    monitor=$!
    sleep 3
    before=$(so_far)
    sleep "$seconds"
    echo "$before $(so_far)" | awk -v name="$state $name" '{ print name, $3 - $1, $4 - $2 }'
    kill "$monitor" || exit
    wait "$monitor" 2>/dev/null
}

taskset -p 1 $$ >/dev/null
for state in idle busy; do
    spinner=
    if [ $state = busy ]; then
        taskset -c 1 sh -c 'while :; do :; done' &
        spinner=$!
    fi
    measure nothing sleep 1000
    for mux in kernel sampler none; do
        measure $mux misstop -b --mux $mux --profile scenarios/turns.ini -c first,second,third
    done
    measure perf perf stat -a -A -I 1000 -e r11,r11,r11,r11,r11,r11,r11,r11,r11,r11,r11,r11
    [ -z "$spinner" ] || kill "$spinner"
done
