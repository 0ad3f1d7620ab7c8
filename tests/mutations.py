"""Seeded damage to valid files. ACUMARK_FUZZ=N makes every fuzzing test N times as long."""

import copy
import io
import json
import os
import re
import signal
import traceback
import zipfile
from contextlib import contextmanager
from random import Random

from acumark.errors import Refusal

LENGTH = int(os.environ.get("ACUMARK_FUZZ", "1"))
SEED = os.environ.get("ACUMARK_FUZZ_SEED", "0")
HANG_SECONDS = 10

NUMBERS = [
    0,
    -1,
    1,
    2,
    3,
    0.5,
    -0.0,
    1e-320,
    1e30,
    1e308,
    -1e308,
    2**31,
    2**63,
    10**400,
    float("nan"),
    float("inf"),
]
TEXTS = [
    "",
    " ",
    "\0",
    "a\0b",
    "\ud800",
    "../../x",
    "/",
    ".",
    "=1+1",
    "合谷",
    "LI4",
    "LI4_L",
    "²",
    "{0}",
    "x" * 3000,
]
VALUES = [
    *NUMBERS,
    *TEXTS,
    None,
    True,
    False,
    [],
    {},
    [[]],
    [None],
    [1, 2],
    ["a", "a"],
    {"": {}},
    "nan",
    "1e999",
]
WORDS = [str(value).encode(errors="surrogatepass") for value in (*NUMBERS, *TEXTS)]
WORDS += [
    b"9" * 5000,
    b"1e999",
    b"[]",
    b"{}",
    b"*a",
    b"&a",
    b"~",
    b'"',
    b"\n",
    b",",
    b"<",
    b"&#0;",
    b'"\\ud800"',
]
FIELDS = [
    b"\0",
    b"\x01",
    b"\x7f",
    b"\x80",
    b"\xff",
    b"\0\0",
    b"\xff\xff",
    b"\0\0\0\0",
    b"\xff\xff\xff\x7f",
    b"\xff" * 4,
]


def in_bytes(data, random):
    """Half of the changes fall near an end, where headers and directories lie."""
    data = bytearray(data)
    for _change in range(random.choice([1, 1, 2, 5])):
        size = len(data) + 1
        at = random.choice([random.randrange(size), random.randrange(-min(size, 200), min(size, 200)) % size])
        span, field = random.choice([1, 2, 8, 64]), random.choice(FIELDS)
        match random.randrange(8):
            case 0:
                del data[at:]
            case 1:
                del data[at : at + span]
            case 2:
                data[at:at] = data[at : at + span] * random.choice([1, 20])
            case 3 | 4:
                data[at : at + 1] = random.randbytes(1)
            case _:
                data[at : at + len(field)] = field
    return bytes(data)


def in_words(data, random):
    """Another word or number in the place of one, or a line left out or repeated."""
    if random.random() < 0.2 and (lines := data.splitlines(keepends=True)):
        at = random.randrange(len(lines))
        lines[at : at + 1] = random.choice([[], [lines[at], random.choice(lines)]])
        return b"".join(lines)
    words = list(re.finditer(rb"[\w.\x80-\xff-]+", data))
    if not words:
        return data
    word, other = random.choice(words), random.choice(words)
    return data[: word.start()] + random.choice([other[0], *random.sample(WORDS, 3)]) + data[word.end() :]


def _places(value):
    for key in (
        list(value) if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ()
    ):
        yield value, key
        yield from _places(value[key])


def in_tree(value, random):
    """A value replaced, removed, repeated or renamed, anywhere in nested lists and dicts."""
    root = [copy.deepcopy(value)]
    places = list(_places(root))
    (holder, key), (other, other_key) = random.choice(places), random.choice(places)
    match random.randrange(8):
        case 0 if holder is not root:
            del holder[key]
        case 1:
            holder[key] = copy.deepcopy(other[other_key])
        case 2 if isinstance(holder, list):
            holder.append(copy.deepcopy(holder[key]))
        case 2:
            holder[random.choice(TEXTS)] = holder.pop(key)
        case _:
            holder[key] = copy.deepcopy(random.choice(VALUES))
    return root[0]


def as_json(content):
    return json.dumps(content).encode()


def zipped(members, method=zipfile.ZIP_DEFLATED):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        for name, content in members.items():
            archive.writestr(zipfile.ZipInfo(name), content, method, 1)
    return file.getvalue()


def unzipped(data):
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def in_members(members, random):
    name = random.choice(sorted(members))
    if random.random() < 0.1:
        return {other: content for other, content in members.items() if other != name}
    return members | {name: mutated(members[name], random)}


def mutated(data, random):
    """Mostly in a way that keeps the file's syntax and checksums, so that it gets deep into its reader."""
    if random.random() < 0.25:
        return in_bytes(data, random)
    if data.startswith(b"PK\x03\x04"):
        return zipped(in_members(unzipped(data), random))
    if data.startswith((b"{", b"[")):
        content = json.loads(data)
        for _change in range(random.choice([1, 1, 2])):
            content = in_tree(content, random)
        return as_json(content)
    return in_bytes(data, random) if b"\0" in data else in_words(data, random)


class Hang(BaseException):
    """No reader's `except` catches it."""


@contextmanager
def _bounded():
    """By processor time, which a busy machine does not stretch."""

    def stop(*_given):
        raise Hang

    before = signal.signal(signal.SIGPROF, stop)
    signal.setitimer(signal.ITIMER_PROF, HANG_SECONDS)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
        signal.signal(signal.SIGPROF, before)


def fuzz(read, sample, count, mutate=mutated, allowed=Refusal):
    """`read` must take the sample, and may only take or refuse what is made of it."""
    read(sample)
    crashes, changed = {}, 0
    for number in range(count * LENGTH):
        data = mutate(sample, Random(f"{SEED} {number}"))
        changed += data != sample
        try:
            with _bounded():
                read(data)
        except allowed as refusal:
            assert str(refusal)
        except KeyboardInterrupt:
            raise
        except BaseException as error:  # a panic in Rust is no Exception
            frames = traceback.extract_tb(error.__traceback__)
            own = [f"{frame.filename}:{frame.lineno}" for frame in frames if "/lib/" not in frame.filename]
            crashes.setdefault((type(error), own[-1]), f"Mutation {number}, {own[-1]}: {error!r:.200}")
    assert not crashes, "\n".join(crashes.values())
    assert changed > count * LENGTH / 2
