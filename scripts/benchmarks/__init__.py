"""The parts of benchmark.py and benchmark_datasets.py."""
