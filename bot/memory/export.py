"""An issue as one line of an export gives it."""

from datetime import UTC, datetime
from typing import Annotated, Any

from pydantic import AliasChoices, BaseModel, BeforeValidator, Field, model_validator

from bot.github.history import Ending, PastIssue
from bot.github.models import MEMBERS, Comment, Issue
from bot.github.repository import storable


def _inner(key: str) -> BeforeValidator:
    """GitHub's own exports give an object where others give only its text."""
    return BeforeValidator(lambda value: value.get(key) if isinstance(value, dict) else value)


def _if_list(value: Any) -> Any:
    """The REST API gives only the number of comments."""
    return value if isinstance(value, list) else []


def _seconds(moment: datetime) -> float:
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()


class _Post(BaseModel):
    body: str | None = None
    author: Annotated[str | None, _inner("login")] = Field(
        None, validation_alias=AliasChoices("author", "user")
    )
    created_at: datetime | None = Field(None, validation_alias=AliasChoices("created_at", "createdAt"))


class _ExportedComment(_Post):
    association: str | None = Field(
        None, validation_alias=AliasChoices("author_association", "authorAssociation")
    )

    @model_validator(mode="before")
    @classmethod
    def _or_only_its_text(cls, value: Any) -> Any:
        return value if isinstance(value, dict) else {"body": value}


class ExportedIssue(_Post):
    repo: str | None = Field(default=None, pattern=r"^[\w.-]+/[\w.-]+$")
    number: int = Field(gt=0, lt=2**31)
    title: str | None = None
    state: str | None = None
    comments: Annotated[list[_ExportedComment], BeforeValidator(_if_list)] = []
    assignees: Annotated[list[Annotated[str | None, _inner("login")]], BeforeValidator(_if_list)] = []

    def as_past_issue(self) -> PastIssue:
        created = self.created_at or datetime.now(UTC)
        issue = Issue(
            number=self.number,
            title=storable(self.title),
            body=storable(self.body),
            author=storable(self.author) or None,
            created_at=_seconds(created),
            open=(self.state or "").lower() != "closed",
            assignees=tuple(storable(login) for login in self.assignees if login),
        )
        comments = [
            Comment(
                at,
                storable(comment.body),
                author=storable(comment.author) or None,
                created_at=_seconds(comment.created_at or created),
                by_member=comment.association in MEMBERS,
            )
            for at, comment in enumerate(self.comments)
        ]
        # Those with an author say who has answered.
        return PastIssue(issue, comments, Ending(), [comment for comment in comments if comment.author])
