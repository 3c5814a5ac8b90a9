"""From what a reporter typed to what would run. Nothing here runs."""

from dataclasses import replace

import pytest

from classifier import analyze
from repro_runner import Options, make_plan
from repro_runner.plans.recipe import Capabilities, Recipe
from repro_runner.steps import show_steps

FILES = [
    "convert.py",
    "examples/vision/train.py",
    "tests/test_io.py",
    "data/tiny.txt",
    "src/engine/__init__.py",
]
RECIPE = Recipe(
    package="engine",
    programs=["python", "pytest", "curl", "mpirun", "engine", "build/bin/engine-*"],
    variables=["ENGINE_*", "PYTHONPATH"],
    paths={"*.gguf": "/assets/gguf/{name}", "Big-*": "acme/{name}", "acme/huge": "acme/Big-1B"},
    images={"acme/engine": "engine serve"},
    servers={"engine serve": "8000/health"},
)
ASSETS = {"huggingface": "/srv/hub", "gguf": "/srv/gguf"}
RUNNERS = {
    "large": Capabilities(gpus=8, gpu_model="H100", gpu_memory_gb=80, vendor="nvidia", assets=ASSETS),
    "small": Capabilities(
        gpus=1, gpu_model="L4", gpu_memory_gb=24, vendor="nvidia", assets=ASSETS, holds=["acme/*"]
    ),
    "cpu": Capabilities(assets=ASSETS, holds=["/assets/gguf/*"], fetch=["acme/*"], images=["acme/engine:*"]),
}
CUDA_ERROR = "RuntimeError: CUDA error: an illegal memory access was encountered"


def plan(typed, error="ValueError: the buffer is too small", about="engine==1.2.0", **options):
    report = f"{about}\n\nIt fails to start:\n\n```\n{typed}\n{error}\n```\n"
    given = {"recipe": RECIPE, "runners": RUNNERS, "files_at": lambda revision: FILES, **options}
    return make_plan(analyze(report), Options("https://example.com/acme/engine.git", **given), report)


@pytest.mark.parametrize(
    ("command", "shown"),
    [
        ("SEED=1 ./t --filter='A.*'", "SEED=1 ./t '--filter=A.*'"),
        ("export A=1; cd sub && time ./x 2>&1 | tee log", "cd sub && A=1 ./x"),
        ("/home/user/venv/bin/python a.py \\\n  --fast > out.txt  # slow", "python a.py --fast"),
        ("python -c 'print(\"$HOME; `id`\")'", "python -c 'print(\"$HOME; `id`\")'"),
        ("cd build && make && cd .. && ./x 2", "cd build && make && cd .. && ./x 2"),
        ("ulimit -c unlimited && source env.sh && cd /opt/mine && ./x", "./x"),
        ("N='1; id'; ./x \"$N\"", "./x '1; id'"),
    ],
)
def test_commands_become_steps(command, shown):
    assert show_steps(plan("", command=command, recipe=Recipe()).job.targets[0].steps) == shown


@pytest.mark.parametrize(
    "command",
    ["./x $(id)", "./x `id`", "./x | sh", "./x & ./y", "a || b", "./x < in", "./x 'open", "A=1", "./x $A"],
)
def test_what_needs_a_shell_is_refused(command):
    refused = plan("", command=command, recipe=Recipe())
    assert (refused.job, len(refused.missing)) == (None, 1)


@pytest.mark.parametrize(
    ("typed", "shown", "rewrite"),
    [
        ("$ CUDA_VISIBLE_DEVICES=3 pytest", "pytest", "`CUDA_VISIBLE_DEVICES` is dropped"),
        (
            "export ENGINE_A=1\nexport HF_TOKEN=abc\npytest -x",
            "ENGINE_A=1 pytest -x",
            "`HF_TOKEN` is dropped",
        ),
        ("$ pytest ~/engine/tests/test_io.py::test_a", "pytest tests/test_io.py::test_a", "`~/engine/tests"),
        ("$ python train.py --fast", "cd examples/vision && python train.py --fast", "It runs in"),
        ("cd /w/engine/examples\npython vision/train.py", "cd examples && python vision/train.py", "`cd /w/"),
        ("me@box:~/engine/tests$ pytest -x", "cd tests && pytest -x", "`cd ~/engine/tests`"),
        ("$ make -j && build/bin/engine-cli", "build/bin/engine-cli", "`make -j` is dropped"),
        ("$ cd my-fork && python convert.py", "python convert.py", "`cd my-fork` is dropped"),
        ("$ PYTHONPATH=$PWD/src:/opt/x pytest", "PYTHONPATH=src pytest", "`PYTHONPATH="),
        (
            r"> .\engine-cli.exe -m C:\ai\a.gguf",
            "build/bin/engine-cli -m /assets/gguf/a.gguf",
            "`C:/ai/a.gguf`",
        ),
        (
            "$ python convert.py data/tiny.txt /mnt/b.gguf",
            "python convert.py data/tiny.txt /tmp/b.gguf",
            "`/mnt/b",
        ),
        (
            "M=/d/Big-7B\npython convert.py --model $M",
            "python convert.py --model acme/Big-7B",
            "`$M` becomes",
        ),
        ("$ engine serve /c/models--acme--x/snapshots/ab12", "engine serve acme/x", "It is a server"),
        ("$ sudo gdb -ex run --args build/bin/engine-cli", "build/bin/engine-cli", "`gdb -ex run --args`"),
        (
            "$ docker run --rm -e ENGINE_A=1 -p 80:80 acme/engine:v1.2.0 --port 80\n$ curl localhost:80/v1",
            "ENGINE_A=1 engine serve --port 8080 & curl localhost:8080/v1",
            "`docker run` of",
        ),
        (
            "$ engine serve acme/x & sleep 9; curl http://192.0.2.1:9/v1",
            "engine serve acme/x & curl http://127.0.0.1:8000/v1",
            "It is a server",
        ),
    ],
)
def test_every_rewrite_is_listed(typed, shown, rewrite):
    made = plan(typed)
    assert (made.missing, show_steps(made.job.targets[0].steps)) == ([], shown)
    assert any(sentence.startswith(rewrite) for sentence in made.job.rewrites), made.job.rewrites


@pytest.mark.parametrize(
    "typed",
    [
        ">>> import engine\n>>> engine.load(model_path='/d/Big-7B')",
        "In [1]: import engine\nIn [2]: engine.load(model_path='/d/Big-7B')",
    ],
)
def test_sessions_and_cells_become_a_script(typed):
    job = plan(typed).job
    assert job.files == {"reproduce.py": "import engine\nengine.load(model_path='acme/Big-7B')\n"}
    assert job.needs == ["acme/Big-7B"]


@pytest.mark.parametrize(
    ("case", "missing", "can_run"),
    [
        ({"typed": ""}, "no command or script", False),
        ({"typed": "$ python convert.py --nnodes 2"}, "several nodes (`--nnodes 2`)", False),
        ({"typed": "$ mpirun -H a:4,b:4 python convert.py"}, "several nodes", False),
        ({"typed": "import engine\nengine.fit(num_nodes=4)"}, "several nodes", False),
        ({"typed": "$ engine serve $M --nnodes 2"}, "several nodes", False),
        ({"typed": "$ engine serve /path/to/a.gguf"}, "a blank to fill in", True),
        ({"typed": "$ ./own-tool --fast"}, "`./own-tool` is not among", False),
        ({"typed": "$ mpirun -np 2 bash x.sh"}, "`bash` is not among", False),
        ({"typed": "$ LD_PRELOAD=x.so pytest -x"}, "`LD_PRELOAD` is not among", False),
        ({"typed": "$ engine serve $MODEL"}, "the value of `$MODEL`", False),
        ({"typed": "$ engine serve <your model>"}, "a blank to fill in", False),
        ({"typed": "$ docker run other/image --fast"}, "`other/image` is not among", False),
        (
            {"typed": "$ engine serve a/b --tp 16", "error": CUDA_ERROR, "about": "GPU: H100"},
            "16 GPUs, and the nearest runner has 8",
            False,
        ),
        ({"typed": "$ pytest", "error": CUDA_ERROR, "about": "GPU: MI300X"}, "AMD GPUs", False),
        ({"typed": "$ pytest", "error": CUDA_ERROR, "about": "GPU: H200-141GB"}, "141 GB on each GPU", False),
        (
            {"typed": "$ pytest", "error": "RuntimeError: MPS backend out of memory", "about": "OS: macOS"},
            "macOS",
            False,
        ),
        ({"typed": "$ pytest", "about": ""}, "which version", True),
        ({"typed": "$ python mine.py"}, "The file `mine.py`", True),
        ({"typed": "$ engine serve /d/tuned"}, "The model `/d/tuned`", True),
        ({"typed": "$ engine serve a/b", "runners": {"cpu": RUNNERS["cpu"]}}, "has `a/b`", True),
        (
            {"typed": '$ engine serve acme/x\nINFO: "POST /v1 HTTP/1.1" 500'},
            "The plan sends no request",
            True,
        ),
        ({"typed": "$ curl localhost:8000/v1"}, "not the command that started its server", True),
        ({"typed": "import engine\nengine.fit(model)"}, "never defines `model`", True),
        ({"typed": "import engine\nengine.read('https://example.com/a')"}, "no network", True),
        ({"typed": "import engine\nengine.Digits('.', download=True)"}, "needs the network", True),
        ({"typed": "import engine\nname = 'acme/rows'\nengine.load_dataset(name)"}, "set `acme/rows`", True),
        ({"typed": "import engine\nengine.load_from_disk('own')\nengine.save('own')"}, "file `own`", True),
        ({"typed": "import engine\nengine.fit(tpu_cores=8)"}, "a device for TPU", False),
        ({"typed": "import engine\nengine.MultiWorkerMirroredStrategy()"}, "several nodes", False),
        ({"typed": "$ pytest", "about": "[SYCL] It aborts"}, "a device for SYCL", False),
        ({"typed": "$ pytest", "about": "Vulkan: it aborts"}, "a build for Vulkan", True),
        ({"typed": "$ pytest", "about": "It aborts on Android"}, "a build for Android", True),
        ({"typed": "#SBATCH -N 2\n$ srun python convert.py"}, "several nodes", False),
        ({"typed": "$ pytest", "about": "It aborts on a Raspberry Pi"}, "a build for Arm", True),
        ({"typed": "$ pytest\nArchitecture:  ppc64le"}, "a build for POWER", True),
        ({"typed": "$ pytest", "error": "RuntimeError: HIP error: invalid device"}, "AMD GPUs", False),
        ({"typed": "import engine\nengine.fit(gpus=[8])", "error": CUDA_ERROR}, "9 GPUs", False),
        ({"typed": "$ engine serve s3://acme/x"}, "reads `s3://acme/x`", True),
        ({"typed": "import engine, mine\nengine.fit(mine)"}, "imports `mine`,", True),
        ({"typed": "import engine\nengine.fit('URI_HERE')"}, "`URI_HERE` is a blank", True),
        ({"typed": "import engine\ndef go():\nengine.fit()\nengine.stop()\ngo()"}, "can be read", False),
        ({"typed": "$ python own.py --fast\nimport engine\nengine.fit()"}, "The file `own.py`", True),
        ({"typed": "$ python convert.py [file]"}, "`[file]` is a blank", True),
        ({"typed": "$ pytest own.py::test_a\nimport os\nos.fork()"}, "The file `own.py`", True),
        ({"typed": "$ srun -n 4 python a.py\nimport engine\nengine.fit()"}, "`srun` is not among", True),
        ({"typed": "$ engine serve acme/x --se\ned=3 --fast"}, "may go on with `ed=3 --fast`", True),
        ({"typed": "$ engine serve acme/x --disaggregation-mode decode"}, "other servers", True),
        (
            {"typed": 'import engine\nengine.go()\n\n  File "a.py", line 9, in <module>\n    engine.fit(3)'},
            "The traceback runs `engine.fit(3)`",
            True,
        ),
    ],
)
def test_what_is_missing_is_named(case, missing, can_run):
    made = plan(**case)
    assert missing in made.missing[0]
    assert (made.job is not None) == can_run
    assert not can_run or made.missing[0] in made.job.doubts


@pytest.mark.parametrize(
    ("typed", "gpu", "runner", "gpus"),
    [
        ("$ pytest", None, "cpu", 0),
        ("$ engine serve acme/x", "RTX 4090", "small", 1),
        ("$ engine serve acme/x", "H100", "large", 1),
        ("$ engine serve other/x", "RTX 4090", "large", 1),
        ("$ engine serve acme/x --tensor-parallel-size 2", "RTX 4090", "large", 2),
    ],
)
def test_the_nearest_runner_that_fits_is_chosen(typed, gpu, runner, gpus):
    made = plan(typed, **({"error": CUDA_ERROR, "about": f"GPU: {gpu}"} if gpu else {}))
    assert (made.runner, made.job.gpus) == (runner, gpus)


@pytest.mark.parametrize(
    ("typed", "about", "release", "image"),
    [
        ("$ pytest", "engine==1.2.0", "engine==1.2.0", None),
        ("$ pytest", "engine==1.3.0.dev4+gabc1234", None, None),
        ("$ docker run acme/engine:v1.2.0 --port 9000", "", None, "acme/engine:v1.2.0"),
        ("$ docker run acme/engine:latest --port 9000", "engine==1.2.0", "engine==1.2.0", None),
    ],
)
def test_the_reporters_version_is_a_wheel_an_image_or_a_commit(typed, about, release, image):
    job = plan(typed, about=about).job
    assert (job.release, job.image, job.revision.or_default) == (release, image, True)


@pytest.mark.parametrize("command", ["make test", "build/a && make", "python a.py"])
def test_a_program_that_is_not_allowed_is_neither_dropped_nor_taken_for_another(command):
    assert "is not among" in plan("", command=command, recipe=Recipe(programs=["build/*"])).missing[0]


@pytest.mark.parametrize(
    "about",
    ["Version: 1.0.0", "### Version\n\n1.0.0", "- **Version**: `v1.0.0`", "engine package version: 1.0.0"],
)
def test_a_version_with_no_name_is_the_projects(about):
    assert plan("$ pytest", about=about).job.release == "engine==1.0.0"


def test_another_packages_version_is_not_the_projects():
    pinned = "- **Engine version**: core==0.4.3, engine==1.0.0"
    assert plan("$ pytest", about=pinned).job.reported_version == "1.0.0"
    assert plan("$ pytest", about="Name: other\nVersion: 1.0.0").job.reported_version is None
    assert plan("$ pytest", about="Name: engine\nVersion: 1.0.0").job.reported_version == "1.0.0"


@pytest.mark.parametrize(
    ("typed", "shown"),
    [
        (
            '$ engine-cli -ot "blk\\.1=CPU" -p "Hi\\nyou"',
            "build/bin/engine-cli -ot 'blk\\.1=CPU' -p 'Hi\\nyou'",
        ),
        ("$ docker run -v $CACHE:/cache acme/engine:1.2 acme/x", "engine serve acme/x"),
        ("size=3\npython convert.py -n $size", "python convert.py -n 3"),
        ("export ENGINE_A=1 && export ENGINE_B=2\npytest", "ENGINE_A=1 ENGINE_B=2 pytest"),
        ("$ engine serve ~/.cache/modelscope/hub/other/Big-1B", "engine serve other/Big-1B"),
        ("import engine\ndef test_row(row):\n    pass\nengine.map(test_row)", "python reproduce.py"),
        ("$ engine serve acme/x --api-key sk_a1b2c3d4e5", "engine serve acme/x --api-key '[masked]'"),
        ("$ docker run -p $PORT:80 acme/engine:1.2 acme/x", "engine serve acme/x"),
        ("$ py3 convert.py", "python convert.py"),
        ("$ engine-cli -m /mnt/.../a.gguf", "build/bin/engine-cli -m /assets/gguf/a.gguf"),
        ("$ docker run -it acme/box bash\n$ pytest -x", "pytest -x"),
        ("import engine\nplace = '/tmp/m.pt'\nengine.save(place)\nengine.load(place)", "python reproduce.py"),
        ("import engine\n# engine.login()\nengine.fit()", "python reproduce.py"),
    ],
)
def test_a_whole_report_lacks_nothing(typed, shown):
    made = plan(typed)
    assert (show_steps(made.job.targets[0].steps), made.missing) == (shown, [])


def test_a_request_keeps_its_body_and_names_the_model_as_it_is_served():
    body = '{"model": "/data/Big-7B", "n": 2}'
    made = plan(f"$ engine serve /data/Big-7B\n$ curl localhost:8000/v1 -d '{body}'")
    assert made.job.targets[0].steps[0].serving.clients[0].argv[-1] == body.replace("/data", "acme")


@pytest.mark.parametrize("between", ["\n$ ", " && ./a.x\n$ nvcc a.cu -o a.x && "])
def test_a_program_is_compiled_once_as_the_report_did(between):
    made = plan(f"$ nvcc a.cu -o a.x{between}./a.x", recipe=Recipe())
    assert show_steps(made.job.targets[0].steps) == "nvcc a.cu -o a.x && ./a.x"


def test_an_endless_command_is_refused():
    assert plan("", command="sudo " * 3000 + "pytest").missing == ["The command has more than 300 words."]


def test_stray_backticks_before_a_command_do_no_harm():
    assert plan("` a `\n$ pytest").job is not None


def test_a_model_that_stands_in_for_another_is_a_doubt():
    assert plan("$ engine serve acme/huge").job.doubts == [
        "`acme/Big-1B` stood in for the reporter's `acme/huge`."
    ]


@pytest.mark.parametrize(("about", "version"), [("", "v0.9.0"), ("engine==1.2.0", "1.2.0")])
def test_the_traces_version_serves_when_none_is_stated(about, version):
    report = f"{about}\n\n```\n$ python a.py\nValueError: the buffer is too small\n```\n"
    diagnosis = replace(analyze(report), inferred_versions=("v0.8.0", "v0.9.0"))
    made = make_plan(diagnosis, Options("acme/engine", recipe=RECIPE), report)
    assert made.job.reported_version == version
    assert ("is inferred from its trace" in str(made)) == (not about)
