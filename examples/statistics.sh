#!/bin/sh
# c/04_statistics.c with the commands: from a CSV file to its means, variances and correlation.
#
#     sh examples/statistics.sh [HELIOX]
set -eu
heliox=$(realpath "${1:-build/heliox}")
people=$(realpath "$(dirname "$0")/people.csv")
folder=$(mktemp -d)
trap 'rm -r "$folder"' EXIT
cd "$folder"

# The server compiles the formula, keeps f.plan, and publishes f.client.
"$heliox" compile -o f.plan --max-error 1e-3 --max-rows 16 \
    --range height=140:210 --range weight=30:130 --formula '
    mean_height = mean(height)
    mean_weight = mean(weight)
    var_height = var(height)
    var_weight = var(weight)
    let covariance = mean((height - mean_height) * (weight - mean_weight))
    let std_height = sqrt(within(var_height, 50, 200))
    let std_weight = sqrt(within(var_weight, 100, 400))
    correlation = covariance / std_height / std_weight'

# The client keeps me.key. Columns are found by their names, so the ids stay behind.
"$heliox" keygen f.client --secret me.key --keys server.keys
"$heliox" encrypt f.client --secret me.key "$people" -o in.hx

# The server computes on what it cannot read.
"$heliox" run f.plan --keys server.keys in.hx -o out.hx

# The client reads the results.
"$heliox" decrypt f.client --secret me.key out.hx -o results.csv
cat results.csv

# The same in the clear, as a check.
awk -F, -v results="$(tail -n 1 results.csv)" '
    NR > 1 { n++; h += $2; w += $3; hh += $2 * $2; ww += $3 * $3; hw += $2 * $3 }
    END {
        clear[1] = h /= n; clear[2] = w /= n
        clear[3] = hh / n - h * h; clear[4] = ww / n - w * w
        clear[5] = (hw / n - h * w) / sqrt(clear[3] * clear[4])
        split(results, got)
        for (i = 1; i <= 5; i++)
            if ((got[i] - clear[i]) ^ 2 > 1e-3 ^ 2) {
                print "result " i " is " clear[i] " in the clear"
                exit 1
            }
    }' "$people"
