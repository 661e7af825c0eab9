#!/bin/sh
# Fit, test and sample the diabetes table that scikit-learn ships (Efron et al., 2004).
set -eu
mkdir -p runs
demo=$(mktemp -d runs/demo-XXXX)
python -c "
import sys
from sklearn.datasets import load_diabetes
table = load_diabetes(as_frame=True, scaled=False).frame
table.rename(columns={'target': 'progression'}).to_csv(sys.argv[1], index=False)
" "$demo/diabetes.csv"

set -x
vegan fit --data Table --data.path "$demo/diabetes.csv" --data.labels '[age, sex, bmi]' --run_dir "$demo/run"
vegan test --run_dir "$demo/run"
vegan sample "$demo/run" --label age=55 --label sex=2 --label bmi=31.5 --n 200 --out "$demo/draws.csv"
{ set +x; } 2>/dev/null
echo "Open the report: $PWD/$demo/run/report.html"
