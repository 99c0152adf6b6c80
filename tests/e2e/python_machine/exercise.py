"""Makes a seeded series of operations on files and programs in one folder, and reports what each gave."""

import errno
import fcntl
import os
import pathlib
import random
import shutil
import stat
import subprocess
import tempfile

from ansible.module_utils.basic import AnsibleModule

NAMES = ["a", "b", "c", "d", "a/x", "a/y", "b/x", "d/a", "a/x/z", "caf\udce9"]
STEPS = []


def step(function):
    STEPS.append(function)
    return function


class Series:
    def __init__(self, module):
        self.module, self.held = module, []
        self.random = random.Random(module.params["seed"])
        self.pick = self.random.choice

    def name(self):
        name = self.pick(NAMES)
        self.notes.append(name)
        return self.pick([str, str, os.fsencode])(name)

    def data(self):
        return self.pick([b"", b"one\n", b"two\r\nlines\n", b"\xff\x00", b"0123456789" * 30000])

    def mode(self):
        return self.pick([0o755, 0o755, 0o700, 0o777, 0o644, 0o500, 0o1777, 0o750])

    def take(self):
        chosen, self.notes = self.pick(STEPS), []
        try:
            outcome = chosen(self)
        except shutil.Error as error:
            outcome = type(error).__name__
        except OSError as error:
            outcome = (type(error).__name__, errno.errorcode.get(error.errno), error.strerror)
        except ValueError:
            outcome = "ValueError"
        return f"{chosen.__name__} {self.notes!a}: {outcome!a}"


def brief(data):
    return data if data is None or len(data) < 40 else (len(data), data[:12], data[-12:])


def described(status):
    return (
        stat.filemode(status.st_mode),
        status.st_uid,
        status.st_gid,
        stat.S_ISDIR(status.st_mode) or (status.st_size, status.st_nlink),
    )


@step
def write(s):
    with open(s.name(), s.pick(["wb", "wb", "ab", "xb", "r+b"])) as file:
        return file.write(s.data()), file.tell()


@step
def read(s):
    with open(s.name(), errors="surrogateescape", encoding="utf-8") as file:
        return brief(file.readline()), brief(file.read())


@step
def hold(s):
    flags = s.pick(
        [os.O_RDONLY, os.O_RDONLY, os.O_RDWR | os.O_CREAT, os.O_WRONLY | os.O_TRUNC, os.O_RDWR | os.O_APPEND]
    )
    s.held.append(os.open(s.name(), flags | s.pick([0, 0, os.O_NOFOLLOW]), s.mode()))
    if stat.S_ISDIR(os.fstat(s.held[-1]).st_mode):
        os.close(s.held.pop())
    if len(s.held) > 4:
        os.close(s.held.pop(0))


@step
def use_held(s):
    if not s.held:
        return None
    fd, offset = s.pick(s.held), s.pick([0, 2, 100, 299990])
    uses = [
        lambda: brief(os.read(fd, offset)),
        lambda: os.write(fd, s.data()),
        lambda: os.lseek(fd, offset, s.pick([0, 1, 2])),
        lambda: os.ftruncate(fd, offset),
        lambda: brief(os.pread(fd, 7, offset)),
        lambda: described(os.fstat(fd)),
        lambda: fcntl.flock(fd, s.pick([fcntl.LOCK_EX, fcntl.LOCK_SH, fcntl.LOCK_UN]) | fcntl.LOCK_NB),
    ]
    s.notes.append(s.pick(range(len(uses))))
    return uses[s.notes[-1]]()


@step
def look(s):
    name = s.name()
    tests = [os.path.exists, os.path.lexists, os.path.isfile, os.path.isdir, os.path.islink]
    return [test(name) for test in tests], [os.access(name, mode) for mode in (0, 1, 2, 4)], described(os.lstat(name))


@step
def follow(s):
    name = s.name()
    return described(os.stat(name)), os.path.relpath(os.path.realpath(name)), os.readlink(name)


@step
def scan(s):
    with os.scandir(s.name()) as entries:
        return sorted((entry.path, entry.is_dir(follow_symlinks=False), entry.is_symlink()) for entry in entries)


@step
def walk(s):
    return sorted((folder, sorted(files)) for folder, _, files in os.walk(".")), sorted(
        map(str, pathlib.Path().glob("?"))
    )


@step
def make_folder(s):
    return s.pick([os.mkdir, os.mkdir, os.makedirs])(s.name(), s.mode())


@step
def remove(s):
    return s.pick(
        [os.unlink, os.unlink, os.rmdir, lambda name: shutil.rmtree(name, True) if os.path.isdir(name) else None]
    )(s.name())


@step
def rename(s):
    return os.rename(s.name(), s.name())


@step
def link(s):
    return (
        os.symlink(s.pick("abcdx"), s.name()) if s.pick([0, 1]) else os.link(s.name(), s.name(), follow_symlinks=False)
    )


@step
def change_mode(s):
    return os.chmod(s.name(), s.mode())


@step
def change_owner(s):
    return os.chown(
        s.name(), s.pick([-1, 0, os.getuid()]), s.pick([-1, 1, os.getgid()]), follow_symlinks=s.pick([True, False])
    )


@step
def change_times(s):
    name = s.name()
    os.utime(name, s.pick([(1, 2), (1e9 + 0.5, 1.5e9 + 0.25)]))
    return os.stat(name).st_mtime_ns, os.path.getmtime(name)


@step
def change_umask(s):
    return os.umask(s.pick([0, 0o022, 0o027, 0o077]))


@step
def attribute(s):
    name = s.name()
    if s.pick([0, 1]):
        os.setxattr(name, "user.note", s.data()[:9], s.pick([0, os.XATTR_CREATE]))
    return [it for it in os.listxattr(name) if it.startswith("user.")], os.getxattr(name, "user.note")


@step
def copy(s):
    return s.pick([shutil.copyfile, shutil.copy2])(os.fsdecode(s.name()), os.fsdecode(s.name()))


@step
def replace_atomically(s):
    fd, temporary = tempfile.mkstemp(dir=".")
    with os.fdopen(fd, "wb") as file:
        file.write(s.data())
    try:
        return os.replace(temporary, s.name())
    finally:
        pathlib.Path(temporary).unlink(missing_ok=True)


@step
def run_command(s):
    script = s.pick(['cat "$0"', "cat >piped", 'mkdir "$0"', 'umask; echo "$EXTRA" >&2; exit 3', "kill -TERM $$"])
    arguments = ["sh", "-c", script, os.fsdecode(s.name())]
    options = {"data": s.data() or b"x", "binary_data": True} if "piped" in script else {"umask": s.pick([None, 0o007])}
    status, output, errors = s.module.run_command(
        arguments, environ_update={"EXTRA": "é"}, expand_user_and_vars=False, **options
    )
    return status, brief(output), errors


@step
def redirect(s):
    with open(s.name(), "rb") as source, open(s.name(), "wb") as destination:
        return subprocess.call(["head", "-c", "5"], stdin=source, stdout=destination, stderr=subprocess.DEVNULL)


@step
def pipeline(s):
    first = subprocess.Popen(
        ["sh", "-c", "ls; echo trouble >&2"], stdout=subprocess.PIPE, stderr=subprocess.STDOUT, cwd=s.name()
    )
    with first, subprocess.Popen(["sort", "-r"], stdin=first.stdout, stdout=subprocess.PIPE) as second:
        return second.communicate(), first.wait(), second.returncode


def main():
    module = AnsibleModule({"path": {"type": "path"}, "seed": {"type": "int"}, "steps": {"type": "int"}})
    os.makedirs(module.params["path"])
    os.chdir(module.params["path"])
    for folder in ("a", "b", "a/x"):
        os.mkdir(folder)
    for file in ("c", "a/y", "b/x", "a/x/z"):
        pathlib.Path(file).write_text(f"{file}\n" * 3)
    series = Series(module)
    module.exit_json(outcomes=[series.take() for _ in range(module.params["steps"])])


if __name__ == "__main__":
    main()
