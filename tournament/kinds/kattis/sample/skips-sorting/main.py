count = int(input())
values = list(map(int, input().split()))
print((values[count // 2] + values[(count - 1) // 2]) / 2)
