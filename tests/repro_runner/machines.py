"""Machines and containers made of namespaces, mounts and capabilities. Only the driver is a stand-in."""

import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

from repro_runner import Result

SOURCE = Path(__file__).parents[2]
IMAGES_USER = 10001
DOCKERS_CAPABILITIES = (
    "chown dac_override fowner fsetid kill setgid setuid setpcap net_bind_service net_raw sys_chroot mknod "
    "audit_write setfcap"
)
# What 0.6.1 lists in its help.
OLD_OPTIONS = (
    "help version args unshare-all share-net unshare-user unshare-user-try unshare-ipc unshare-pid "
    "unshare-net unshare-uts unshare-cgroup unshare-cgroup-try userns userns2 pidns uid gid hostname chdir "
    "clearenv setenv unsetenv lock-file sync-fd bind bind-try dev-bind dev-bind-try ro-bind ro-bind-try "
    "remount-ro exec-label file-label proc dev tmpfs mqueue dir file bind-data ro-bind-data symlink seccomp "
    "add-seccomp-fd block-fd userns-block-fd info-fd json-status-fd new-session die-with-parent as-pid-1 "
    "cap-add cap-drop perms chmod"
)


def documented_docker_runs():
    """The options of each `docker run` for the runner that the manual gives."""
    manual = (SOURCE / "docs/gpus.md").read_text().replace("\\\n", " ")
    return re.findall(r"(?m)^docker run (.*--gpus.*) crashbot-runner ", manual)


class Machine:
    """Each method changes it. `run` then builds it, in namespaces that end with the command."""

    def __init__(self, folder):
        self.folder = folder
        self.env = {name: value for name, value in os.environ.items() if "VISIBLE_DEVICES" not in name}
        self.env |= {"HOME": str(folder / "home"), "PATH": f"{folder}/bin:{os.environ['PATH']}"}
        self.before, self.steps, self.wrappers, self.user = [], [], [], 0
        (folder / "bin").mkdir()

    def program(self, name, script):
        (self.folder / "bin" / name).write_text(f"#!/bin/sh\n{script}\n")
        (self.folder / "bin" / name).chmod(0o755)
        return self

    def with_old_bubblewrap(self):
        """The real 0.6 if CRASHBOT_TEST_OLD_BWRAP names one, or else today's with only its options."""
        if real := os.environ.get("CRASHBOT_TEST_OLD_BWRAP"):
            shutil.copy(real, self.folder / "bin/bwrap")
            return self
        known = [f"--{name}" for name in OLD_OPTIONS.split()]
        script = f"""
            [ "$1" = --help ] && exec echo {" ".join(known)}
            for word; do case $word in
                --) break;; {"|".join(known)}) ;; --*) echo "bwrap: Unknown option $word" >&2; exit 1;;
            esac; done
            exec {shutil.which("bwrap")} "$@"
        """
        return self.program("bwrap", script)

    def with_gpus(self, *defines, uvm=True):
        """Three, whose driver is in a folder that only LD_LIBRARY_PATH names."""
        (libraries := self.folder / "driver").mkdir()
        source, library = Path(__file__).with_name("driver.c"), libraries / "libcuda.so.1"
        subprocess.run(["gcc", "-shared", "-fPIC", *defines, source, "-o", library], check=True)
        (libraries / "libnvidia-ml.so.1").symlink_to(library.name)
        self.env["LD_LIBRARY_PATH"] = str(libraries)
        nodes = ["null", "nvidiactl", "nvidia5", "nvidia6", "nvidia7", *["nvidia-uvm"] * uvm]
        self.steps += ["mount -t tmpfs -o mode=755 none /dev", "mkdir /dev/shm /dev/nvidia-caps"]
        self.steps += [f"mknod -m 666 /dev/{name} c 1 3" for name in nodes]
        others = {"zero": "1 5", "full": "1 7", "random": "1 8", "urandom": "1 9", "tty": "5 0"}
        self.steps += [f"mknod -m 666 /dev/{name} c {numbers}" for name, numbers in others.items()]
        return self

    def with_mig(self):
        table = "gpu7/gi1/access 12\ngpu7/gi1/ci0/access 13\ngpu7/gi2/access 21\ngpu7/gi2/ci0/access 22"
        self.with_gpus("-DMIG=1")
        self.steps += ["mount -t tmpfs none /proc/driver", "mkdir /proc/driver/nvidia-caps"]
        self.steps += [f"echo '{table}' > /proc/driver/nvidia-caps/mig-minors"]
        self.steps += [f"mknod -m 666 /dev/nvidia-caps/nvidia-cap{minor} c 1 3" for minor in (12, 13, 21, 22)]
        return self

    def in_docker(self, options):
        """Its mounts, user and capabilities. There is no stand-in for its seccomp and AppArmor profiles."""
        words = shlex.split(options)

        def given(option):
            return [words[place + 1] for place, word in enumerate(words) if word == option]

        self.user = int(next(iter(given("--user")), IMAGES_USER))
        self.before.append("mount -t tmpfs -o mode=755 none /run")
        for source, target in (volume.split(":") for volume in given("--volume")):
            self.before += [f"mkdir {target}", f"mount --rbind {source} {target}"]
        if "systempaths=unconfined" not in given("--security-opt"):
            self.steps += ["mount --bind -o ro /proc/sys /proc/sys", "mount --bind /dev/null /proc/keys"]
        if given("--gpus"):
            self.steps += ["mount -t tmpfs none /proc/driver", "mkdir /proc/driver/nvidia"]
        kept = [*DOCKERS_CAPABILITIES.split(), *map(str.lower, given("--cap-add"))]
        self.wrappers += ["setpriv", f"--bounding-set=-all,+{',+'.join(kept)}"]
        return self

    def run(self, *command):
        subprocess.run(["chown", "-hR", f"{self.user}:{self.user}", self.folder], check=True)
        drop = ["setpriv", f"--reuid={self.user}", f"--regid={self.user}", "--clear-groups"] * bool(self.user)
        steps = [*self.before, "mount -t proc proc /proc", *self.steps, *self._reachable_python(), '"$@"']
        namespaces = ["unshare", "--mount", "--pid", "--fork", "--kill-child"]
        words = [*namespaces, "sh", "-ec", "\n".join(steps), "sh", *self.wrappers, *drop, *command]
        return subprocess.run(words, env=self.env, capture_output=True, text=True, cwd=self.folder)

    def investigate(self, job):
        job = job.model_copy(
            update={"host": job.host.model_copy(update={"lock_dir": f"{self.folder}/locks"})}
        )
        (self.folder / "job.json").write_text(job.model_dump_json())
        done = self.run(sys.executable, "-m", "repro_runner", "job.json", "result.json")
        assert (self.folder / "result.json").exists(), done.stderr
        return Result.read(self.folder / "result.json")

    def _reachable_python(self):
        """It may be installed in root's home folder, which no other user can enter."""
        home, view = Path.home(), self.folder / "view"
        yield f"mkdir -p {view}; mount -t tmpfs -o mode=755 none {view}"
        for needed in map(Path, (sys.base_prefix, sys.prefix, SOURCE)):
            if needed.is_relative_to(home):
                inside = view / needed.relative_to(home)
                yield f"mkdir -p {inside}; mount --bind {needed} {inside}"
        yield f"mount --rbind {view} {home}"
