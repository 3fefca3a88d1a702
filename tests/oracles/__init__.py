"""Reference implementations that the tests and the benchmark compare kifuset with.

Nothing here imports kifuset or shares code with it.
"""
