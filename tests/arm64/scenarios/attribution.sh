# shellcheck shell=sh
# A spinner that never faults shares its CPU with a neighbour that does.
spin 1
spinner=$!
taskset -c 1 faulter 2000 600 >/tmp/faulter &
faulter=$!
await test -s /tmp/faulter
keep neighbours echo $spinner $faulter
keep attribution misstop -f csv -n 4 -C 1 --by process --profile ./faults-inside.ini --record /tmp/attribution \
    -c page_faults,faults_a,faults_b,faults_c,faults_d,busy_pct
keep attribution-plan cat /tmp/attribution
kill $spinner $faulter
