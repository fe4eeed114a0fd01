# shellcheck shell=sh
# Groups that take turns, beside an event that is pinned to a counter: scaled by time, and by activity.
{
    cat turns.ini
    printf '[events]\nreference = 0x11\n[quantities]\ncycles = reference\n'
} >/tmp/with_cycles.ini
cp turns.ini /tmp
spin 1
for profile in turns with_cycles; do
    for mux in kernel sampler; do
        keep "$profile-$mux" reference 1 misstop -f csv -n 3 -C 1 --mux $mux --profile /tmp/$profile.ini \
            -c first,second,third,coverage_pct
    done
done
kill $!
