"""No kernel for this NVIDIA GPU: is it torch's build that lacks one, or another package's?"""

from collections.abc import Iterator

from packaging.version import Version

from classifier.families.schema import RemedySpec
from classifier.findings.computed import advice, with_advice
from classifier.findings.finding import Certainty, Finding
from classifier.findings.fit.driver import update_driver
from classifier.findings.fit.machine import Machine
from classifier.findings.fit.tables import least_to_run, table
from classifier.findings.fit.torch_builds import (
    BUILDS_PAGE,
    INDEX,
    best_build,
    install_advice,
    installed_build,
)
from classifier.patterns import Pattern
from classifier.phrases import has_phrase
from classifier.remedies.situation import Situation

_MATRIX = "https://github.com/pytorch/pytorch/blob/main/RELEASE.md#pytorch-cuda-support-matrix"
_NO_KERNEL = (
    "no kernel image",
    "nokernelimage",
    "invalid device function",
    "no_binary_for_gpu",
    "not compatible with the current pytorch",
)
# A GPU that torch has warned of also fails inside NVIDIA's libraries.
_AFTER_A_WARNING = ("cuda error", "cudnn", "cublas", "nvrtc", "unable to find an engine")
_WARNING = (
    "not compatible with the current pytorch",
    "pytorch no longer supports this gpu",
    "minimum and maximum cuda capability",
)
_EXTENSIONS = "https://pytorch.org/docs/stable/cpp_extension"
_CMAKE = "https://cmake.org/cmake/help/latest/prop_tgt/CUDA_ARCHITECTURES.html"
_BLACKWELL = Version("12.8")
_LISTED = Pattern(r"supports CUDA capabilities ((?:(?:sm|compute)_\d{2,3}a? ?){1,20})")
_NUMBER = Pattern(r"sm_(\d++)")
# The GPUs that the builds of the last years all run on.
_ALWAYS_BUILT = (7.5, 9.0)


def find(situation: Situation) -> list[Finding]:
    machine = Machine(situation)
    capability = machine.capability
    warned = has_phrase(situation.lower_output, _WARNING)
    # The warning may stand beside an error that has another cause.
    error = f"{situation.crash.message}\n{situation.crash.excerpt}".lower()
    if not has_phrase(error, (*_NO_KERNEL, *(_AFTER_A_WARNING if warned else ()))):
        return []
    if capability is None:
        return _gpu_not_named(machine)
    if machine.server and capability < 7:
        return _too_old_for_server(machine)
    if listed := _LISTED.search(situation.output):
        covered = any(_runs(int(number), capability) for number in _NUMBER.findall(listed[1]))
        return _other_package(machine, "likely") if covered else _torch_lacks(machine, "certain")
    if warned:
        return _torch_lacks(machine, "likely")
    return _by_tables(machine, capability)


def _by_tables(machine: Machine, capability: float) -> list[Finding]:
    build, stated = installed_build(machine), machine.torch_cuda
    if build and stated:
        if build.runs_on(capability):
            return _other_package(machine, "likely", torch_has_it=True)
        return _torch_lacks(machine, "certain")
    usual = _ALWAYS_BUILT[0] <= capability <= _ALWAYS_BUILT[1]
    # A nightly is in no table, but its CUDA says enough.
    new_enough = stated and (stated >= _BLACKWELL if capability >= 10 else stated < _BLACKWELL)
    if "torch" not in machine.facts.stack or (usual and not build) or (new_enough and not build):
        return _other_package(machine, "likely")
    if build and build.runs_on(capability):
        return _other_package(machine, "likely") if usual else _either(machine)[::-1]
    # The release has a build for Blackwell, and the report does not show which one is installed.
    in_doubt = capability >= 10 and machine.torch and machine.torch >= Version("2.7")
    return _either(machine) if in_doubt else _torch_lacks(machine, "likely")


def _either(machine: Machine) -> list[Finding]:
    return [*_torch_lacks(machine, "possible"), *_other_package(machine, "possible")]


def _gpu_not_named(machine: Machine) -> list[Finding]:
    situation = machine.situation
    if (
        not machine.may_be_nvidia
        or "no kernel image" not in situation.lower_error
        or "hip" in situation.lower_error.split()
    ):
        return []
    finding = Finding(
        "build-lacks-this-gpu",
        "likely",
        "this build was compiled for other GPU generations than yours",
        "`nvidia-smi --query-gpu=compute_cap --format=csv` shows your compute capability.",
        _MATRIX,
    )
    torch = (
        f"for 10.0 or more (RTX 50), reinstall torch with `--index-url {INDEX}cu128`; for 7.0 "
        "or less (GTX 10, V100), with `cu126` there"
    )
    extension = (
        "if `torch.cuda.get_arch_list()` covers it already, rebuild the failing extension with "
        "`TORCH_CUDA_ARCH_LIST` set to it"
    )
    native = "use a build that lists it, or rebuild on this machine with `-DCMAKE_CUDA_ARCHITECTURES=native`"
    built_with_cmake = {"not_stack": ["torch"], "not_type": ["RuntimeError"]}
    specs = [
        advice("fitting-torch", "fix", torch, BUILDS_PAGE, when={"stack": ["torch"]}),
        advice("rebuild-extension", "fix", extension, _EXTENSIONS, when={"stack": ["torch"]}),
        advice("build-for-this-gpu", "fix", native, _CMAKE, when=built_with_cmake),
    ]
    return with_advice(finding, specs, situation)


def _too_old_for_server(machine: Machine) -> list[Finding]:
    page = "https://docs.vllm.ai/en/latest/getting_started/installation/gpu/"
    finding = Finding(
        "gpu-too-old-for-server",
        "certain",
        f"{machine.server} has no kernels for your {machine.gpu}",
        "No release is built for a compute capability below 7.0, so reinstalling will not help.",
        page,
    )
    text = "use a newer GPU, or a server that still runs on this one, such as llama.cpp"
    return with_advice(finding, [advice("other-server", "workaround", text, page)], machine.situation)


def _runs(built_for: int, capability: float) -> bool:
    return built_for // 10 == int(capability) and built_for <= round(capability * 10)


def _torch_lacks(machine: Machine, certainty: Certainty) -> list[Finding]:
    if "jetson" in machine.facts.circumstances:
        explanation = "A Jetson needs the build that NVIDIA makes for its JetPack release."
    elif (machine.capability or 0) >= 10:
        explanation = "Kernels for Blackwell came with torch 2.7, and only in builds for CUDA 12.8 or newer."
    elif (machine.capability or 0) < 3.7:
        explanation = "No wheel since torch 1.3 has kernels for a GPU this old."
    elif (machine.capability or 0) < 7.5:
        explanation = "Builds for newer CUDA versions leave out older GPUs."
    else:
        explanation = "It was built with a CUDA that is older than this GPU."
    which = f"torch {machine.torch}" if machine.torch else "the installed torch"
    which += f" for CUDA {machine.torch_cuda}" if machine.torch and machine.torch_cuda else ""
    finding = Finding(
        "torch-lacks-this-gpu",
        certainty,
        f"{which} has no kernels for your {machine.gpu}",
        f"{explanation} A CUDA toolkit on the machine makes no difference, as the wheel brings its own.",
        _MATRIX,
        instead_of=("cuda-10-on-ampere", "cublas-rejects-every-product", "convolution-has-no-engine"),
    )
    return with_advice(finding, _fitting_torch(machine), machine.situation)


def _fitting_torch(machine: Machine) -> Iterator[RemedySpec]:
    capability = machine.capability or 0
    if "jetson" in machine.facts.circumstances:
        page = "https://docs.nvidia.com/deeplearning/frameworks/install-pytorch-jetson-platform/index.html"
        yield advice("jetson-torch", "fix", "install NVIDIA's wheel of torch for your JetPack", page)
    elif machine.server and capability >= 10:
        yield _newer_server(machine)
    elif machine.server:
        text = (
            f"build {machine.server} from source on a torch that has this GPU, or use a release "
            "from before it was dropped"
        )
        yield advice("older-server", "workaround", text, _MATRIX)
    elif machine.is_arm:
        command = f"pip install --force-reinstall torch torchvision --index-url {INDEX}cu130"
        yield advice("fitting-torch", "fix", f"install the build for CUDA 13.0: `{command}`", BUILDS_PAGE)
    elif build := best_build(machine, keep_driver=True) or best_build(machine, keep_driver=False):
        yield install_advice(machine, build)
        if machine.driver_cuda and machine.driver_cuda < least_to_run(build.cuda):
            yield update_driver(machine, least_to_run(build.cuda))
    elif capability >= 7.5:
        text = (
            "make an environment with Python 3.12, as no torch for your Python has this GPU, and "
            f"run `pip install torch torchvision --index-url {INDEX}cu128`"
        )
        yield advice("newer-python", "fix", text, BUILDS_PAGE)
    else:
        text = f"run on the CPU, or build torch from source with `TORCH_CUDA_ARCH_LIST={capability}`"
        yield advice(
            "torch-from-source", "workaround", text, "https://github.com/pytorch/pytorch#from-source"
        )


def _other_package(machine: Machine, certainty: Certainty, torch_has_it: bool = False) -> list[Finding]:
    situation, capability = machine.situation, machine.capability
    number = f"{capability}".replace(".", "")
    toolkit = table("cuda")["toolkits"].get(f"sm_{number}", {})
    needs = f"That takes CUDA {toolkit['first']} or newer." if "first" in toolkit and int(number) > 86 else ""
    needs = f"That takes a CUDA older than {toolkit['dropped']}." if "dropped" in toolkit else needs
    if "torch" in situation.facts.stack:
        command = f'TORCH_CUDA_ARCH_LIST="{capability}"'
        text = (
            f"delete the failing package's `build/` folder, set `{command}`, and build it again "
            "with `pip install --no-build-isolation --no-cache-dir .`"
        )
        source = _EXTENSIONS
    else:
        command = f"-DCMAKE_CUDA_ARCHITECTURES={number}"
        text = (
            f"use a build that has sm_{number}, or rebuild in an empty folder with `{command}` (for "
            f"`nvcc`, `-arch=sm_{number}`)"
        )
        source = _CMAKE
    finding = Finding(
        "package-lacks-this-gpu",
        certainty,
        f"a compiled package has no kernels for your {machine.gpu}",
        f"Your torch {machine.torch} has them, so reinstalling torch will not help."
        if torch_has_it
        else "GPU code runs only on the architectures that were listed when it was compiled.",
        source,
    )
    rebuild = advice("build-for-this-gpu", "fix", text, source, caveat=needs, known_as=[command.lower()])
    # A server's kernels come in its wheel, and take hours to build.
    newer = [_newer_server(machine)] if machine.server and (capability or 0) >= 10 else []
    return with_advice(finding, [*newer, rebuild], situation)


def _newer_server(machine: Machine) -> RemedySpec:
    command = f"uv pip install -U {machine.server} --torch-backend=auto"
    text = f"install a current {machine.server} in a new environment: `{command}`"
    return advice("newer-server", "fix", text, "https://docs.astral.sh/uv/guides/integration/pytorch/")
