"""Debian's programs whose hot code is assembly or generated, each busy for a second or so.

Every function prepares its input in the current directory and returns a command with one busy
thread.
"""

import json
from pathlib import Path

from harness import AGENT, PROGRAMS, compile_program, run
from programs import python_script, sqlite_script, write_compressible

FFMPEG = "ffmpeg -nostdin -y -v error -threads 1 -filter_threads 1".split()


def pictures(count, size="640x360"):
    return [*FFMPEG, "-f", "lavfi", "-i", f"testsrc2=size={size}", "-frames:v", count]


def encode(codec, count, *options, output=("-f", "null", "-")):
    return [*pictures(count), "-c:v", codec, "-threads", 1, *options, *output]


def decode(codec, name, *options):
    run(encode(codec, 30, *options, output=[name]))
    return [*FFMPEG, "-stream_loop", 40, "-i", name, "-f", "null", "-"]


def dav1d():
    return decode("libaom-av1", "clip.mkv", "-cpu-used", 8, "-usage", "realtime", "-b:v", "2M")


def jpeg():
    run([*pictures(1, "7680x4320"), "picture.ppm"])
    return ["cjpeg", "-progressive", "-outfile", "picture.jpg", "picture.ppm"]


def compress(*command):
    write_compressible("words", 6 << 20)
    return [*command, "-kf", "words"]


def gpg():
    Path("zeros").write_bytes(bytes(100 << 20))
    return ["gpg", "--no-autostart", "--print-mds", "zeros"]


def openssl(*what):
    return ["openssl", "speed", "-seconds", 1, *what]


def numpy():
    script = "a = numpy.random.rand(700, 700)\nfor _ in range(12): numpy.linalg.solve(a @ a, a)"
    return ["env", "OPENBLAS_NUM_THREADS=1", "/usr/bin/python3", "-c", f"import numpy\n{script}"]


def gmp():
    return [compile_program("unwind/big_numbers.c", "-lgmp")]


def mono():
    run(["mcs", "-optimize+", "-out:Nested.exe", PROGRAMS / "unwind/Nested.cs"])
    return ["mono", "Nested.exe"]


def php():
    return ["php", "-n", PROGRAMS / "unwind/fibers.php"]


SHIPPED = {
    "x264": lambda: encode("libx264", 200),
    "x265": lambda: encode("libx265", 40, "-x265-params", "pools=none:log-level=none"),
    "libvpx": lambda: encode("libvpx-vp9", 40, "-cpu-used", 4),
    "dav1d": dav1d,
    "libavcodec": lambda: decode("libx264", "clip.mp4"),
    "libjpeg-turbo": jpeg,
    "xz": lambda: compress("xz", "-2"),
    "zstd": lambda: compress("zstd", "-17", "--single-thread"),
    "OpenSSL AES-GCM": lambda: openssl("-bytes", 16384, "-evp", "aes-256-gcm"),
    "OpenSSL RSA": lambda: openssl("rsa2048"),
    "GnuPG": gpg,
    "GMP": gmp,
    "sqlite3": lambda: ["sqlite3", ":memory:", sqlite_script(500_000)],
    "NumPy": numpy,
    "python3": lambda: ["/usr/bin/python3", "-c", python_script(300)],
    "PHP": php,
    "Mono": mono,
    "node": lambda: ["node", PROGRAMS / "real/work.js"],
    "java": lambda: ["java", PROGRAMS / "real/Work.java"],
}
# Those whose assembly has no unwind tables.
WITH_ASSEMBLY = ["x264", "dav1d", "GMP", "x265", "libvpx", "libavcodec", "libjpeg-turbo", "NumPy"]


def single_step(command, steps, begin_untabled=False):
    """Counts the right, broken and wrong stacks, for `tabled` and `untabled` instructions.

    Returns those and a description of the first wrong ones.
    """
    stepper = compile_program("unwind/stepper.c", "-shared", "-fPIC", "-Wl,-z,now")
    env = {"STEPS": steps, "BEGIN_UNTABLED": begin_untabled or None}
    result = run(command, env={"LD_PRELOAD": f"{AGENT}:{stepper}", **env}, timeout=600)
    return json.loads(Path("stepper.json").read_text()), result.stderr
