from calc import total

assert total(3) == 6, f"total(3) is {total(3)}"
