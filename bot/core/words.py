"""Wording that pages, comments and commands share."""


def counted(number: int, one: str, many: str = "") -> str:
    return f"{number:,} {one if number == 1 else many or one + 's'}"


def gpus_in_words(count: int) -> str:
    return counted(count, "GPU") if count else "no GPU"
