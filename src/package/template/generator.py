"""Prints an input. It is called as `generator SEED SIZE SHAPE`, and the last two may be empty."""

import random
import sys

seed, size, shape = sys.argv[1:]
random.seed(seed)
count = int(size or 1000)
least = 0 if shape == "positive" else -(10**9)
print(count)
print(*(random.randint(least, 10**9) for _ in range(count)))
