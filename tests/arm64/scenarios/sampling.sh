# shellcheck shell=sh
# Cycles are sampled through the PMU's real overflow interrupt.
cycles='-e cycles=r11 -s cycles --by function -f json'
# shellcheck disable=SC2086 # a list of words
{
    keep sampled-command as_user user misstop $cycles -c cycles -- spinners 150

    # Three groups take turns beside the sampled event, and the spinner's CPU has been offline since sampling began.
    keep sampled-machine misstop $cycles -c cycles,first,second,third --profile ./turns.ini -d 0.5 \
        --record /tmp/sampled &
    sampling=$!
    await grep -q '"code"' /tmp/sampled
    echo 0 >/sys/devices/system/cpu/cpu1/online
    await grep -q '"offline"' /tmp/sampled
    echo 1 >/sys/devices/system/cpu/cpu1/online
    await sh -c 'tail -n 1 /tmp/sampled | grep -qv offline'
    taskset -c 1 spinners 150
    kill "$(pidof misstop)"
    wait $sampling
    keep sampled-counts misstop --replay /tmp/sampled --by cpu -f csv -c first,second,third,busy_pct
}
