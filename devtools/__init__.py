"""Code that the tests, the benchmarks and the demo share. It is not installed."""
