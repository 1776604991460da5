"""A classifier along a genome: scans, variants and motifs."""
