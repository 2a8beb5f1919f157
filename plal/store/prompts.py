"""Questions for the person at the bench. Any process may answer one, once."""

from dataclasses import dataclass

from sqlalchemy import Connection, select

from plal.store.rows import append
from plal.store.schema import answers, prompts


@dataclass(frozen=True)
class Prompt:
    id: int
    sample_id: int
    text: str
    choices: dict[str, str]
    """What each possible answer means."""


@dataclass(frozen=True)
class Answer:
    choice: str
    who: str


def add_prompt(
    connection: Connection, sample_id: int, text: str, choices: dict[str, str]
) -> Prompt:
    prompt_id = append(connection, prompts, sample_id=sample_id, text=text, choices=choices)
    return Prompt(prompt_id, sample_id, text, choices)


def open_prompts(connection: Connection) -> list[Prompt]:
    query = select(*prompts.c["id", "sample_id", "text", "choices"]).where(
        prompts.c.id.not_in(select(answers.c.prompt_id))
    )
    return [Prompt(*row) for row in connection.execute(query.order_by(prompts.c.id))]


def answer_to(connection: Connection, prompt_id: int) -> Answer | None:
    query = select(*answers.c["choice", "who"]).where(answers.c.prompt_id == prompt_id)
    row = connection.execute(query).first()
    return None if row is None else Answer(*row)


def give_answer(connection: Connection, prompt_id: int, answer: Answer) -> bool:
    """False if someone else answered first."""
    if answer_to(connection, prompt_id) is not None:
        return False
    append(connection, answers, prompt_id=prompt_id, **vars(answer))
    return True
