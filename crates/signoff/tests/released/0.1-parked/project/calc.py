def total(n):
    return sum(range(n))
