"""The lines before a command that belong to it: `cd` and `export`."""

import re

from classifier.parsing.facts.prompts import without_prompt

_LINES_BEFORE = 40
_SAME_START = 40
_VALUE = r"""(?:"[^"`]*+"|'[^']*+'|[^\s"'`;&|()<>]*+)"""
_SETTING = re.compile(rf"(?:export +[A-Za-z_]\w*|[A-Z_][A-Z\d_]*)={_VALUE}(?: +[A-Z_][A-Z\d_]*={_VALUE})*")
_LOWER_CASE = re.compile(rf"[a-z]\w*={_VALUE}")
_CD = re.compile(r"cd +[\w./~$-]+")
_PROMPTS_FOLDER = re.compile(r"@[\w.-]+:([~/][\w./-]*)[$#]")
# An environment dump lists variables too, but nobody typed them.
DUMPED = (
    "NVIDIA_",
    "CUDA_VERSION=",
    "CUDA_MODULE_LOADING=",
    "NCCL_VERSION=",
    "NCCL_CUMEM_ENABLE=",
    "TORCHINDUCTOR_",
)


def prelude(report: str, command: str) -> list[str]:
    """In the order given. Bare assignments and `cd` count only in the same passage as the command."""
    start = " ".join(command.partition("\n")[0][:_SAME_START].split()[:3])
    at = report.find(command[:_SAME_START])
    at = at if at >= 0 else report.find(start)
    if at < 0:
        return []
    *before, own = report[max(0, at - 20_000) : at].split("\n")[-_LINES_BEFORE:]
    found: list[str] = []
    near = True
    for line in reversed(before):
        text = line.replace("`", " ").strip()
        text = without_prompt(text)[0].partition(" #")[0].rstrip("; &\\") if text else ""
        used = _LOWER_CASE.fullmatch(text) and re.search(rf"\$\{{?{text.partition('=')[0]}\b", command)
        if used or (all(map(_SETTING.fullmatch, text.split(" && "))) and not text.startswith(DUMPED)):
            found += [text] if near or text.startswith("export") else []
        elif _CD.fullmatch(text):
            found += [text] if near else []
        elif line.lstrip().startswith(("```", "###")):
            near = False
    if prompt := _PROMPTS_FOLDER.search(own):
        found = [f"cd {prompt[1]}", *(line for line in found if not line.startswith("cd "))]
    return found[::-1]
