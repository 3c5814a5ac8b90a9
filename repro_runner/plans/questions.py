"""What a reporter is asked when a step of the plan has no evidence. Each can be answered in one reply."""

CONFIRM = (
    "Is the plan below all that it takes to crash? Please reply `yes`, "
    "or with the exact command, script or request."
)
COMMAND = "What did you run? Please reply with the whole command or script, its values written out."
SCRIPT = "Could you reply with one whole script that crashes, from its imports to its last line?"
REQUEST = "Which request crashes the server? Please reply with a `curl` command or a script that sends it."
SERVER = "How did you start the server? Please reply with just that command."
VERSION = "Which version or commit crashed? Please reply with just that."
UNCHANGED = "Could you capture it again without your local changes?"
# The steps are known not to be whole, so there is nothing to confirm.
OF_STEPS = (COMMAND, SCRIPT, SERVER, REQUEST)


def without(quoted: str) -> str:
    return f"Could you reply with a command or script that crashes without {quoted}, or that makes it first?"


def model(quoted: str) -> str:
    return f"Which public model is {quoted}? Please reply with the command or script, using its id."


def first(asked: list[str]) -> str | None:
    """What ran is settled before what it reads."""
    return next((question for question in (*OF_STEPS, CONFIRM, *asked) if question in asked), None)
