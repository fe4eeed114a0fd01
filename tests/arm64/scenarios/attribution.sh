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

# A shell spins by turns in itself and in short-lived children, while three groups take turns.
# shellcheck disable=SC2016 # for the inner shell
taskset -c 1 sh -c 'spin() { i=0; while [ $i -lt 300 ]; do i=$((i + 1)); done; }; while :; do spin; (spin); done' &
shell=$!
for mux in kernel sampler; do
    keep children-$mux misstop -f csv -n 3 -p $shell --by thread --mux $mux --profile ./turns.ini \
        -c first,second,third,busy_pct
done
kill $shell
