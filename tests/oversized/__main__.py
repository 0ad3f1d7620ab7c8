"""`python -m tests.oversized [WORD]` sends each case, and prints the answer and its cost.

Each runs in a fork with 1 GB of address space, which is killed once the answer has taken 2 s of CPU.
"""

import json
import os
import resource
import signal
import sys
import tempfile
import time
import traceback

from tests.mutations import as_json
from tests.oversized.cases import CASES
from tests.pictures import jpeg

MEMORY, SECONDS = 2**30, 2


def _attempt(lab, send, make):
    from acumark.errors import Refusal

    content, began = make(), time.process_time()
    signal.setitimer(signal.ITIMER_PROF, SECONDS)  # with no handler it kills, even within a C library
    try:
        told = send(lab, content)
    except Refusal as refusal:
        told = str(refusal)
    except BaseException:
        return {"fault": traceback.format_exc(-3)}
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> 10
    return {"told": str(told)[:1000], "seconds": round(time.process_time() - began, 2), "peak_mb": peak}


def _forked(lab, send, make):
    reading, writing = os.pipe()
    if not (child := os.fork()):
        try:
            os.write(writing, as_json(_attempt(lab, send, make)))
        except BaseException:
            traceback.print_exc()
        finally:
            os._exit(0)
    os.close(writing)
    with open(reading, "rb") as pipe:  # noqa: PTH123
        outcome = pipe.read()
    status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    return json.loads(outcome) if outcome else {"fault": f"It ended with the status {status}."}


def main(wanted):
    os.environ |= {
        "DJANGO_SETTINGS_MODULE": "tests.settings",
        "ACUMARK_OFFLINE": "1",
        "OPENBLAS_NUM_THREADS": "1",
    }
    resource.setrlimit(resource.RLIMIT_AS, (MEMORY, MEMORY))
    import django

    django.setup()
    from django.conf import settings
    from django.db import connection
    from django.test.utils import setup_test_environment

    from projects.serving import schema
    from tests import samples
    from tests.server.lab import Lab

    setup_test_environment()
    schema.migrate()
    tempfile.tempdir = str(settings.HOME)
    lab = Lab(settings.HOME, ("LI4", "TE3", "TE5"))
    lab.without_scheme, lab.manager = Lab(settings.HOME, None), lab.member("manager")
    for each in (lab, lab.without_scheme):
        each.add({"a.jpg": jpeg(1), "p.csv": samples.SUBJECTS})
    lab.manager.get(lab.api)  # so that the forks find the views loaded
    connection.close()
    for name, (_row, _figure, send, make) in CASES.items():
        if wanted in name:
            print(json.dumps({"case": name} | _forked(lab, send, make), ensure_ascii=False), flush=True)


if __name__ == "__main__":
    main("".join(sys.argv[1:2]))
