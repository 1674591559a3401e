"""Exits with 42 if standard input is a valid input, and otherwise says why it is not."""

import re
import sys

match = re.fullmatch(r"(\d+)\n(-?\d+(?: -?\d+)*)\n", sys.stdin.read())
if not match:
    sys.exit("expected a line with n, then a line of integers")
numbers = [int(word) for word in match[2].split()]
if int(match[1]) != len(numbers) or len(numbers) > 100_000:
    sys.exit("line 1: n must be the count of the integers, and at most 100000")
if max(map(abs, numbers)) > 10**9:
    sys.exit("line 2: an integer is beyond 10^9")
sys.exit(42)
