# shellcheck shell=sh
# QEMU advertises no cache event, yet opens any code and reads it as 0.
keep unadvertised misstop -f csv -d 0.2 -n 1 -e cycles=r11 -c cycles,l1d_access,l1d_miss,l2_miss
keep only-unadvertised misstop -f csv -d 0.2 -n 1 -c l1d_miss
keep doctor misstop --doctor
keep doctor-turns misstop --doctor --profile ./turns.ini
keep selftest misstop --selftest
