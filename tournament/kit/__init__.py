"""`tournament kit`: the files that an instructor gives to students."""
