"""Edit distances by their whole tables."""


def edit_distance(a, b, change, swap):
    table = [[i + j for j in range(len(b) + 1)] for i in range(len(a) + 1)]
    for i in range(1, len(a) + 1):
        for j in range(1, len(b) + 1):
            cost = 0 if a[i - 1] == b[j - 1] else change
            ways = [table[i - 1][j] + 1, table[i][j - 1] + 1, table[i - 1][j - 1] + cost]
            if i > 1 and j > 1 and (a[i - 1], a[i - 2]) == (b[j - 2], b[j - 1]):
                ways.append(table[i - 2][j - 2] + swap)
            table[i][j] = min(ways)
    return table[-1][-1]


def edit_cost(a, b):
    return (edit_distance(a, b, change=1, swap=1) + edit_distance(a, b, change=2, swap=2)) / 2
