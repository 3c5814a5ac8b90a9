"""A known problem, of the catalogue or of a repository. docs/remedies.md has examples."""

from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from classifier.families.schema import Conditions, Id, RemedySpec, Source, Table, Values, check_remedies

# A problem is looked at only when the report shows one of these, so each `when` needs one.
SYMPTOMS = ("error", "output", "type", "family")


class Problem(Table):
    """A symptom in certain circumstances, with the cure that was confirmed for it."""

    id: Id
    title: str = Field(min_length=1, max_length=200)  # a template that follows "Likely cause: "
    explanation: str = Field(default="", max_length=1000)  # a template: what the error does not say
    certainty: Literal["certain", "likely", "possible"] = "likely"
    source: Source
    # One table, or a list of which one must hold.
    when: Annotated[tuple[Conditions, ...], BeforeValidator(lambda v: [v] if isinstance(v, dict) else v)]
    values: Values = Field(default_factory=dict)
    # Best first. A remedy's `id` and `source` may be left out, and are then the problem's.
    remedies: tuple[RemedySpec, ...] = ()
    # The family's own remedies follow those above.
    family_remedies: bool = False
    instead_of: tuple[Id, ...] = ()
    last_resort: bool = False

    @model_validator(mode="before")
    @classmethod
    def _complete_remedies(cls, table: Any) -> Any:
        if not (isinstance(table, dict) and isinstance(table.get("remedies"), list)):
            return table
        remedies = [
            {"id": f"{table.get('id')}-{number}", "source": table.get("source"), **remedy}
            if isinstance(remedy, dict)
            else remedy
            for number, remedy in enumerate(table["remedies"], 1)
        ]
        return {**table, "remedies": remedies}

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if not self.when or not all(any(getattr(when, key) for key in SYMPTOMS) for when in self.when):
            raise ValueError(f"each `when` needs a symptom: one of {', '.join(SYMPTOMS)}")
        if not (self.remedies or self.family_remedies):
            raise ValueError("a problem needs remedies")
        check_remedies(self.remedies, self.values, [self.title, self.explanation])
        return self
