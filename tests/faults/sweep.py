"""usage: sweep.py PROGRAM [NAME]...

Fails each allocation, file operation and CUDA call of each job in turn, alone and then with all
that follow it. PROGRAM is ncvtool-faults, and a NAME is a job or a kind of fault.
"""

import os
import re
import shutil
import subprocess
import sys
import tempfile
import threading
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path
from typing import NamedTuple

from jobs import JOBS, write_inputs

OLD_PYRAMID = ["out/old.dzi", "out/old_files/0/0_0.jpg"]
OLD_FILES = dict.fromkeys(["out/old_L0.png", "out/old_L1.png", *OLD_PYRAMID], b"from before")


class Kind(NamedTuple):
    calls: str
    device: str
    statuses: set
    cause: str


KINDS = {
    "memory": Kind("memory", "cpu", {0, 1}, "memory|cannot start a thread"),
    "files": Kind("files", "cpu", {0, 1}, "Input/output error"),
    "gpu": Kind("gpu", "gpu", {0, 1, 3}, "GPU"),
    "auto": Kind("gpu", "auto", {0}, "GPU"),
}
# Only these may give the status "no such device".
STARTING_CALLS = {
    "cudaGetDeviceCount",
    "cudaDeviceGetAttribute",
    "cudaSetDevice",
    "gpu_load_probe",
    "cudaMemGetInfo",
}


class Run(NamedTuple):
    status: int
    stdout: str
    stderr: str
    files: dict
    calls: int
    failed_call: str
    held: list


@cache
def folder_of_thread(inputs, thread):
    """Each thread has one copy of the inputs, since making it takes longer than a run does."""
    return shutil.copytree(inputs, inputs.with_name(str(thread)), copy_function=os.link)


def run(program, inputs, arguments, kind, fault):
    folder = folder_of_thread(inputs, threading.get_ident())
    for path, content in OLD_FILES.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_bytes(content)
    log = folder / "log"
    environment = {
        **os.environ,
        "NCVTOOL_FAULT": f"{kind.calls} {fault}",
        "NCVTOOL_FAULT_LOG": str(log),
        "NCVTOOL_DEVICE": kind.device,
        "NCVTOOL_GPU_START_MS": "0",
        "ASAN_OPTIONS": "exitcode=99",
        "UBSAN_OPTIONS": "exitcode=99",
        "LSAN_OPTIONS": "print_suppressions=0",
    }
    words = arguments.split()
    if words[0].startswith("NCVTOOL_"):
        environment.update([words.pop(0).split("=")])
    done = subprocess.run(
        [program, *words],
        cwd=folder,
        env=environment,
        capture_output=True,
        errors="replace",
        timeout=60,
        check=False,
    )
    written = (path for path in (folder / "out").rglob("*") if path.is_file())
    files = {str(path.relative_to(folder)): path.read_bytes() for path in written}
    calls, failed_call, *held = log.read_text().split() or ["0", "?"]
    log.unlink()
    shutil.rmtree(folder / "out")
    stdout = re.sub(r'"ms":{.*?},|"device":"\w+",|"peak_bytes":\d+,', "", done.stdout)
    return Run(done.returncode, stdout, done.stderr, files, int(calls), failed_call, held)


def complaint(faulty, clean, kind, is_lasting):
    """What is wrong with a run that met a fault, if anything."""
    if faulty.status not in kind.statuses:
        return f"status {faulty.status}"
    if faulty.status == 3 and faulty.failed_call not in STARTING_CALLS:
        return "status 3, though the GPU had started"
    if faulty.held != ["0"] * 3:
        return f"pages, descriptors and GPU objects still held: {faulty.held}"
    if faulty.status == 0:
        is_same = (faulty.files, faulty.stdout) == (clean.files, clean.stdout)
        has_warned = "labels beyond ASCII will not show" in faulty.stderr
        return None if is_same or has_warned else "status 0 with other results"
    lines = faulty.stderr.splitlines()
    if not all(line.startswith("ncvtool: ") for line in lines):
        return "a message that is not the tool's"
    if not re.search(kind.cause, faulty.stderr):
        return "no message names the cause"
    # What cannot return stays under a hidden name, which the run gives.
    kept = tuple(re.findall(r"could not be put back; move (\S+) here", faulty.stderr))
    for path in {*faulty.files, *OLD_FILES}:
        if is_lasting and path.startswith(kept):
            continue
        allowed = [files[path] for files in (clean.files, OLD_FILES) if path in files]
        # Once every rename fails, an earlier pyramid that was moved aside cannot return.
        if is_lasting and path in OLD_PYRAMID and clean.files[path] != OLD_FILES[path]:
            allowed.append(None)
        if faulty.files.get(path) not in allowed:
            return f"{path} is partial, stray or lost"
    for path in re.findall(r"out/[\w/]+\.\w+(?=\n|\",)", faulty.stdout):
        if faulty.files.get(path) != clean.files[path]:
            return f"{path} is printed but was not written"
    return None


def sweep(program, inputs, arguments, kind, pool):
    """The number of runs, and their complaints."""
    clean = run(program, inputs, arguments, kind, 0)
    if clean.status != 0 or clean.calls == 0:
        return 1, [f"without a fault: status {clean.status}, {clean.calls} calls\n{clean.stderr}"]
    # What every run does first is swept once, by a job that reads text beyond ASCII.
    shared = 0 if "coco" in arguments else run(program, inputs, "--version", kind, 0).calls - 1
    calls = range(max(shared, 0) + 1, clean.calls + 1)
    faults = [f"{call}{later}" for call in calls for later in ("", "+")]
    runs = list(pool.map(lambda fault: run(program, inputs, arguments, kind, fault), faults))
    is_unnoticed = all(faulty[:4] == clean[:4] for faulty in runs)
    complaints = [
        f"fault {fault}, in {faulty.failed_call}: {text}\n{faulty.stderr[:1500]}"
        for fault, faulty in zip(faults, runs, strict=True)
        if (text := complaint(faulty, clean, kind, fault.endswith("+")))
    ]
    if is_unnoticed:
        complaints.append("no fault was noticed")
    return len(runs), complaints


def absences(program):
    """Why each kind of call that cannot be made here is skipped."""
    probe = "fill --size=8x8 --value=0 --device=gpu --format=jpg -o -"
    done = subprocess.run([program, *probe.split()], capture_output=True, check=False)
    if done.returncode != 0 and os.getenv("DEVICE") != "gpu":
        return {"gpu": "no GPU"}
    return {}


def main():
    program, names = Path(sys.argv[1]).resolve(), set(sys.argv[2:])
    absent = absences(program)
    counts = {"passed": 0, "failed": 0, "skipped": 0}
    workers = len(os.sched_getaffinity(0))
    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(workers) as pool:
        inputs = Path(folder, "inputs")
        write_inputs(inputs, program)
        for job, (kinds, arguments) in JOBS.items():
            for kind in kinds.split():
                if job not in (names & set(JOBS) or JOBS) or kind not in (
                    names - set(JOBS) or KINDS
                ):
                    continue
                if reason := absent.get(KINDS[kind].calls):
                    counts["skipped"] += 1
                    print(f"ok {job}, {kind} # skip {reason}")
                    continue
                runs, complaints = sweep(program, inputs, arguments, KINDS[kind], pool)
                counts["failed" if complaints else "passed"] += 1
                verdict = "not ok" if complaints else "ok"
                print(f"{verdict} {job}, {kind}: {runs} runs", *complaints, sep="\n", flush=True)
    print(", ".join(f"{count} {outcome}" for outcome, count in counts.items()))
    return counts["failed"] > 0 or not any(counts.values())


if __name__ == "__main__":
    sys.exit(main())
