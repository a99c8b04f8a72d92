"""Computes in threads, and in a pool of processes of each start method."""

import multiprocessing
import sys
import zlib
from concurrent.futures import ThreadPoolExecutor


def compress(seed):
    data = b" ".join(b"%d" % (i * seed % 9973) for i in range(200_000))
    return zlib.crc32(zlib.compress(data, 9))


if __name__ == "__main__":
    with ThreadPoolExecutor(2) as threads:
        print(list(threads.map(compress, range(3, 9))))
    with multiprocessing.get_context(sys.argv[1]).Pool(2) as pool:
        print(pool.map(compress, range(9, 15)))
