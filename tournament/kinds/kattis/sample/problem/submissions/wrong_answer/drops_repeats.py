import statistics

input()
print(statistics.median(set(map(int, input().split()))))
