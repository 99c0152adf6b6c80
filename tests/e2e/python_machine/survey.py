"""Reports what the standard library says of the machine, and does with programs, threads and time."""

import bz2
import concurrent.futures
import datetime
import errno
import grp
import lzma
import multiprocessing.pool
import os
import platform
import pwd
import queue
import shutil
import signal
import stat
import subprocess
import sys
import tempfile
import threading
import time

from ansible.module_utils.basic import AnsibleModule
from ansible.module_utils.common.locale import get_best_parsable_locale

PIPES = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}


def failure(work, *arguments):
    try:
        return work(*arguments)
    except (OSError, LookupError, ValueError, lzma.LZMAError, subprocess.SubprocessError) as error:
        return type(error).__name__, str(error)


def printed(name, **options):
    return subprocess.check_output(["/bin/sh", "-c", f'echo "${{{name}-unset}}"'], text=True, **options)


def names(_):
    user = pwd.getpwuid(os.getuid())
    accounts = tuple(user), tuple(grp.getgrgid(user.pw_gid)), sorted(os.getgroups()), failure(lambda: pwd.getpwnam("0"))
    return (
        sys.platform,
        platform.system(),
        platform.machine(),
        tuple(os.uname()),
        os.getcwd(),
        os.path.expanduser("~root"),
        accounts,
    )


def errors(_):
    return [(type(OSError(code, "")).__name__, os.strerror(code)) for code in range(1, 126)], errno.EWOULDBLOCK


def special_files(_):
    with open("/dev/null", "w") as null, open("/dev/urandom", "rb") as chance, open("/proc/version") as version:
        return null.write("a"), len(chance.read(5)), version.read(), stat.filemode(os.stat("/dev/null").st_mode)


def large_file(_):
    with tempfile.TemporaryFile() as nameless, tempfile.NamedTemporaryFile() as named:
        nameless.write(bytes(range(256)) * 20000)
        nameless.seek(0)
        shutil.copyfileobj(nameless, named)
        named.flush()
        with open(shutil.copy(named.name, f"{named.name}.copy"), "rb") as copy:
            os.unlink(copy.name)
            return copy.seek(-3, 2), copy.read(), copy.seek(0), sum(map(len, copy))


def variables(_):
    copy, plain = os.environ.copy(), dict(os.environ, ADDED="1")
    del copy["HOME"]
    os.environ["OWN"] = "2"
    given = [
        printed(name, env=env)
        for name in ("SSH_CONNECTION:+set}${X", "HOME", "ADDED", "OWN")
        for env in (None, copy, plain, {})
    ]
    return given, os.environ.get("NEVER_SET"), "PATH" in os.environ


def finding(module):
    required = failure(lambda: __import__("ansible.module_utils.common.process", fromlist=["*"]).get_bin_path("absent"))
    return (
        module.get_bin_path("sh"),
        module.get_bin_path("sshd"),
        shutil.which("ls"),
        shutil.which("absent"),
        required,
        get_best_parsable_locale(module),
    )


def programs(_):
    with subprocess.Popen(["cat"], **PIPES, bufsize=0) as cat:
        cat.stdin.write(b"asked\n")
        talk = cat.stdout.readline(), cat.poll(), cat.communicate(b"rest"), cat.returncode
    sleeper = subprocess.Popen(["sleep", "30"])
    sleeper.terminate()
    slow = failure(lambda: subprocess.run(["sleep", "30"], timeout=0.1, check=False))[0]
    absent = (
        failure(lambda: subprocess.run(["absent"], check=False)),
        failure(lambda: subprocess.Popen(["ls"], cwd="/absent")),
    )
    return (
        talk,
        sleeper.wait(),
        slow,
        absent,
        os.system("exit 2"),
        os.popen("echo a").read(),
        subprocess.getstatusoutput("echo b >&2; false"),
    )


def local_time(_):
    moments = []
    for zone in ("Europe/Berlin", "EST5EDT,M3.2.0,M11.1.0", "UTC"):
        os.environ["TZ"] = zone
        time.tzset()
        for seconds in (1700000000, 1688000000):
            local, moment = time.localtime(seconds), datetime.datetime.fromtimestamp(seconds)
            moments += [
                time.strftime("%F %T %Z %z", local),
                time.mktime(local),
                moment.astimezone().isoformat(),
                moment.timestamp(),
            ]
        moments += [time.tzname, time.timezone, time.altzone, time.ctime(0)]
    return moments


def alarm(_):
    def ring(*_):
        raise TimeoutError("rang")

    signal.signal(signal.SIGALRM, ring)
    signal.setitimer(signal.ITIMER_REAL, 0.05)
    return failure(lambda: time.sleep(30))


def threads(_):
    results, fired = queue.Queue(), []
    workers = [threading.Thread(target=results.put, args=[number]) for number in range(3)]
    timer = threading.Timer(30, fired.append, [True])
    for thread in [timer, *workers]:
        thread.start()
    taken = sorted(results.get() for _ in workers)
    time.sleep(0.01)
    timer.cancel()
    with concurrent.futures.ThreadPoolExecutor(2) as executor, multiprocessing.pool.ThreadPool(2) as pool:
        pooled = (
            list(executor.map(abs, [-1, -2])),
            type(executor.submit(int, "a").exception()).__name__,
            pool.map(abs, [-3]),
        )
    return taken, fired, pooled, [worker.join() or worker.is_alive() for worker in workers]


def compression(_):
    data = b"".join(b"%d\n" % number for number in range(50000))
    made = [
        subprocess.run([program, "-c"], input=data, capture_output=True, check=True).stdout
        for program in ("bzip2", "xz")
    ]
    read = bz2.decompress(made[0] * 2) == data * 2, lzma.decompress(made[1] * 2) == data * 2
    written = [
        subprocess.check_output([program, "-dc"], input=module.compress(data)) == data
        for program, module in (("bzip2", bz2), ("xz", lzma))
    ]
    return (
        read,
        written,
        [
            failure(it.decompress, bad)[0]
            for it, good in zip((bz2, lzma), made)
            for bad in (b"not compressed at all", good[:99])
        ],
    )


def main():
    module = AnsibleModule({})
    parts = [
        names,
        errors,
        special_files,
        large_file,
        variables,
        finding,
        programs,
        local_time,
        alarm,
        threads,
        compression,
    ]
    module.exit_json(outcomes=[f"{part.__name__}: {part(module)!a}" for part in parts])


if __name__ == "__main__":
    main()
