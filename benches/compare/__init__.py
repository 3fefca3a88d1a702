"""kifuset beside its peers, on the same games in the same run."""
