# shellcheck shell=sh
# Work that is in step with the kernel's rotation of three groups: on a CPU, and as a command.
taskset -c 1 timer_work 12 100 &
keep in-step taskset -c 0 misstop -f csv -n 5 -C 1 --user --mux kernel --profile ./turns.ini -c first,second,third
kill $!
keep in-step-command taskset -c 0 misstop -f csv --mux kernel --profile ./turns.ini -c first,second,third -- \
    taskset -c 1 timer_work 12 5
keep guest-default misstop -f prometheus -n 1 -d 0.2 --profile ./turns.ini -c first,second,third
