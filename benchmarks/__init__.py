"""Races riata against other solvers at equal accuracy. Start it with `benchmarks/run`."""
