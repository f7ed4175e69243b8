"""The first Landlock ABI version that supports each kind of restriction."""

WITH_REFER = 2  # Linux 5.19
WITH_TRUNCATE = 3  # Linux 6.2
WITH_SIGNALS = 6  # Linux 6.12
WITH_UNIX_SOCKETS = 9  # Linux 7.1
