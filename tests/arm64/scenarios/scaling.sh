# shellcheck shell=sh
# Groups that take turns, beside an event that is pinned to a counter: scaled by time, and by activity.
{
    cat turns.ini
    printf '[events]\npace = 0x11\n[quantities]\ncycles = pace\n'
} >/tmp/paced.ini
cp turns.ini /tmp
spin 1
for profile in turns paced; do
    for mux in kernel sampler; do
        keep "$profile-$mux" reference 1 misstop -f csv -n 3 -C 1 --mux $mux --profile /tmp/$profile.ini \
            -c first,second,third,coverage_pct
    done
done
kill $!
