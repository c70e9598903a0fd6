"""Setting up search by meaning: downloading the model once, and giving this repository its vectors."""

from decided.agents.plan import Plan
from decided.core.caller import Notify
from decided.ledger.damage import Damage
from decided.ledger.project import Project
from decided.llm import embedding, settings
from decided.recall.index import Index
from decided.recall.leads import Finder


def install(plan: Plan, project: Project, notify: Notify | None) -> None:
    name = settings.semantic_model()
    embedding.check_obtainable(name)
    if not embedding.is_present(name):
        plan.run(
            str(embedding.folder_of(name)), lambda: embedding.download(name), f"downloaded the model {name}"
        )
    plan.afterwards(lambda: _index(project, notify))


def _index(project: Project, notify: Notify | None) -> None:
    embedding.installed()  # A search would go on without a model that is broken. Here it is an error.
    Index.query(project, lambda index: None, notify, left_out=Damage(), prepare=Finder(1, notify).prepare)
