CFLAGS = -std=c99 -O2 -Wall -Wextra

run-stdin-test: checker.c
	$(CC) $(CFLAGS) -o $@ checker.c

clean:
	rm -f run-stdin-test

.PHONY: clean
