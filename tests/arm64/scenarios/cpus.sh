# shellcheck shell=sh
# In user mode, cycles follow the load. So a spinner must show on its own CPU, whichever that is.
for cpu in 0 1; do
    spin $cpu
    keep "spinner-on-$cpu" misstop -f csv -d 0.5 -n 3 --user -e cycles=r11 -c busy_pct,cycles
    kill $!
done
