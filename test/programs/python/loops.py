"""Usage: loops.py calls|deep|objects. Works for a second or so, and prints how long it took."""

import json
import sys
import time


def fibonacci(n):
    return n if n < 2 else fibonacci(n - 1) + fibonacci(n - 2)


def calls():
    for _ in range(12):
        fibonacci(29)


def deep():
    """Under a hundred different functions, as in a web framework."""
    layers = {"layer0": calls}
    for n in range(1, 81):
        exec(compile(f"def layer{n}():\n layer{n - 1}()", f"/srv/app/{n}.py", "exec"), layers)
    layers["layer80"]()


class Order:
    def __init__(self, number):
        self.name = f"order {number}"
        self.items = [{"sku": str(number + n), "price": n * 1.5} for n in range(4)]


def objects():
    for _ in range(60):
        orders = sorted(map(Order, range(2000)), key=lambda order: order.name[::-1])
        json.loads(json.dumps([vars(order) for order in orders]))


began = time.perf_counter()
globals()[sys.argv[1]]()
print(time.perf_counter() - began)
