# Merges the JSON of `stats`, `compare` or `transcode`, run once for each shard of a model, into
# the totals of one run on the whole model:   jq -s -f merge-shards.jq results/*.json

def sum(f): map(f) | add // 0;
def over($divisor): if $divisor > 0 then . / $divisor else null end;
def root: if . then sqrt else null end;

# The order of a whole run. Adding in it gives the same bits.
def natural: [scan("[0-9]+|[^0-9]+") | tonumber? // .];

def error_figures:
  sum(.sums.aa) as $aa | sum(.sums.rr) as $rr | sum(.sums.rows) as $rows
  | { count: sum(.count), mismatches: sum(.mismatches), non_finite: sum(.non_finite),
      rel_rms: (sum(.sums.dd) | over($rr) | root),
      cosine: (sum(.sums.ar) | over(($aa | sqrt) * ($rr | sqrt))),
      norm_ratio: ($aa | over($rr) | root),
      sqnr_db: (sum(.sums.dd) as $dd | $rr | over($dd) | if . > 0 then 10 * log10 else null end),
      max_abs: (map(.max_abs) | max),
      row_cosine_mean: (sum(.sums.row_cosine) | over($rows)),
      row_cosine_min: (map(.row_cosine_min | values) | min),
      row_rel_mean: (sum(.sums.row_rel) | over($rows)) };

def against_reference:
  map(.reference_sums | values)
  | (sum(.before_rr) as $rr | sum(.before_dd) | over($rr) | root) as $before
  | (sum(.after_rr) as $rr | sum(.after_dd) | over($rr) | root) as $after
  | { before: $before, after: $after,
      added: (if $before > 0 then $after / $before - 1 else null end) };

def moments:
  map(.finite = .count - .non_finite) | sum(.finite) as $finite
  | { count: sum(.count), non_finite: sum(.non_finite), zeros: sum(.zeros) }
  + ( map(select(.finite > 0)) | (sum(.mean * .finite) | over($finite)) as $mean
      | { min: (map(.min) | min), max: (map(.max) | max), mean: $mean,
          std: (sum(.spread + .finite * pow(.mean - $mean; 2)) | over($finite) | root) } );

def verdict:
  map(.verdict) as $each
  | def some($verdict): $each | any(. == $verdict);
    if $each | all(. == "nothing-compared") then "nothing-compared"
    elif some("incomplete") or any(.[]; any(.weights[]; .problem) or .companions and .unmatched != [])
    then "incomplete"
    elif some("lossy") then "lossy"
    else "lossless" end;

([.[].shards[]?] | [length, (unique | length)]) as $seen
| if $seen != [.[0].model_shards, .[0].model_shards]
  then error("there must be one result for each shard of an indexed model") else . end
| . as $runs
| [.[].weights[] | select(.owned)] | sort_by(.name | natural) as $weights
| ($weights | map(select(.problem | not))) as $read
| { weights: $weights }
+ if $runs[0].verdict | not then { total: ($read | moments) }
  elif $runs[0].total.results | not then { verdict: ($runs | verdict), total: ($read | error_figures) }
  else { verdict: ($runs | verdict),
         total: { results: ($read | map(.results) | transpose
                            | map({ to: .[0].to } + error_figures + against_reference)) } }
  end
