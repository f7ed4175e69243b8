"""The parser of stderr and build logs. Its entry point is `parser.parse_stderr`."""
