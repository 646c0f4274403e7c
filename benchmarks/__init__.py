"""Measurements, each beside its peer where there is one. Run `python -m benchmarks --help`."""
