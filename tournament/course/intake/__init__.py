"""Convert a class directory or download to entrants."""
