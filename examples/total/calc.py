def total(n: int) -> int:
    """Return the sum of the numbers from 1 to n, n included."""
    return sum(range(1, n))
