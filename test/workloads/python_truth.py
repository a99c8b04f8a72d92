"""Usage: python_truth.py SECONDS. Prints the CPU time of each part, by its own clock."""

import json
import random
import sys
import time
import zlib

NOISE = random.randbytes(20_000)


def fibonacci(n):
    return n if n < 2 else fibonacci(n - 1) + fibonacci(n - 2)


def recursing():
    fibonacci(random.randrange(19, 23))


def compressing():
    for _ in range(random.randrange(2, 8)):
        zlib.compress(NOISE)


def sorting():
    sorted(range(random.randrange(3000, 9000)), key=lambda number: str(number)[::-1])


def generating():
    sum(number * number for number in range(random.randrange(10_000, 30_000)))


def main():
    spent = dict.fromkeys([recursing, compressing, sorting, generating], 0)
    while sum(spent.values()) < float(sys.argv[1]):
        for part in spent:
            began = time.thread_time()
            part()
            spent[part] += time.thread_time() - began
    print(json.dumps({part.__name__: seconds for part, seconds in spent.items()}))


main()
