"""The benchmark. It times kifuset and other programs ("peers") on the same games in one run."""
