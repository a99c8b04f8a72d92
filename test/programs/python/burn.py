"""Uses up CPU time."""

import time


def repeat(seconds, function, *arguments):
    end = time.thread_time() + seconds
    while time.thread_time() < end:
        function(*arguments)


def count():
    total = 0
    for number in range(5000):
        total += number


def burn(seconds):
    repeat(seconds, count)
