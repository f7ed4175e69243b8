"""Check that correct programs can run on this machine, and suggest settings that fix failures."""
