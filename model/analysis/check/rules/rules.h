// The rules, each of which reports one kind of finding. check.c says in what order they run.
#pragma once

#include "model/analysis/check/checker.h"

// From headers and configuration alone.
void rule_missing_layer(Checker *checker);
void rule_missing_partner(Checker *checker);
void rule_missing_companion(Checker *checker);
void rule_missing_codes(Checker *checker);
void rule_shape_mismatch(Checker *checker);
void rule_config_mismatch(Checker *checker);
void rule_turned_shape(Checker *checker);

// From a few small reads.
void rule_zero_point_convention(Checker *checker);
void rule_fused_scale_mismatch(Checker *checker);
void rule_trellis_marker(Checker *checker);
void rule_tied_head(Checker *checker);

// From what the scans left in the records. The first two run after each scan.
void rule_zero_scale(Checker *checker);
void rule_implausible_magnitude(Checker *checker);
void rule_empty_expert(Checker *checker);
void rule_outlier(Checker *checker);

// The first compares with the reference, and leaves what it cannot explain to the second.
void rule_misread(Checker *checker);
void rule_high_error(Checker *checker);

void rule_checksum_mismatch(Checker *checker);
