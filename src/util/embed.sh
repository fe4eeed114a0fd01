#!/bin/sh
# Usage: embed.sh SYMBOL FILE...
# Prints a C array of struct embedded, named SYMBOL, that holds each FILE.
set -eu

symbol=$1
shift

echo '#include "misstop/file.h"'
echo "extern const struct embedded ${symbol}[];"
echo "const struct embedded ${symbol}[] = {"
for file; do
    name=${file##*/}
    echo "{\"${name%.*}\", \"\""
    # A question mark is escaped because two of them can start a trigraph.
    LC_ALL=C sed -e 's/[\\"?]/\\&/g' -e 's/^/"/' -e 's/$/\\n"/' "$file"
    echo '},'
done
echo '{0, 0}};'
