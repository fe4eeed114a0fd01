# shellcheck shell=sh
# CPU 1 leaves and returns twice: slowly, and then within one tick, as it does over a suspend.
# shellcheck disable=SC2154 # results is in-guest's
online=/sys/devices/system/cpu/cpu1/online
last_rows_match() {
    [ "$(grep ',cpu,1,' "$results/hotplug-$mux.out" | tail -n 2 | grep -c "$1")" -eq 2 ]
}
# QEMU translates code when it first runs, the driver's too, and the counters stand still meanwhile.
misstop -f csv -n 1 -d 0.2 --profile ./turns.ini -c first,second,third >/dev/null
for mux in kernel sampler; do
    keep "hotplug-$mux" sh -c 'echo $$ >/tmp/pid; exec "$@"' sh \
        misstop -f csv -d 0.4 --mux $mux --profile ./turns.ini -c first,second,third &
    await last_rows_match '[0-9]$'
    echo 0 >$online
    await last_rows_match ',,,$'
    echo 1 >$online
    await last_rows_match '[0-9]$'
    echo 0 >$online
    echo 1 >$online
    sleep 1
    await last_rows_match '[0-9]$'
    kill "$(cat /tmp/pid)"
    wait
done
