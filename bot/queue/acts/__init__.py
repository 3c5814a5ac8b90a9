"""What maintainers do from the queue. These run in the web process, and `carrying` in a job."""

from bot.queue.acts.families import family_choices
from bot.queue.acts.models import Act, Refusal
from bot.queue.acts.question import default_question
from bot.queue.acts.reading import history, load
from bot.queue.acts.submitting import submit, undo

__all__ = ["Act", "Refusal", "default_question", "family_choices", "history", "load", "submit", "undo"]
