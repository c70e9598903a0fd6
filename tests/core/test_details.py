"""Everything about a detail field follows from its one declaration."""

from datetime import date

from decided.core.details import DETAIL_FIELDS, NO_DETAILS, Decider, Details, Evidence, Settled
from helpers.repo import contract

EVERY_FIELD = Details(
    decided_by=Decider.HUMAN,
    files=("pay.py",),
    tags=("money",),
    due=date(2027, 1, 31),
    settles=(Settled("A"),),
    evidence=(Evidence(quote="Use Stripe"),),
    synced_with="answers.yaml",
    owner="dana",
    forbid=("float",),
    require=("Decimal",),
    forbid_path=("floats.py",),
    checked_by=("test_pay.py",),
    dropped=("double",),
    added_rationales=("It is simple",),
    withdrawn=True,
    inherits_rules=True,
    reopened_because="The load grew",
    points_to="B",
    replaces=("C",),
)


def test_adding_details_drops_no_field():
    assert all(getattr(EVERY_FIELD, name) for name in DETAIL_FIELDS)
    assert (
        NO_DETAILS.plus(EVERY_FIELD)
        == EVERY_FIELD.plus(NO_DETAILS)
        == EVERY_FIELD.plus(EVERY_FIELD)
        == EVERY_FIELD
    )


def test_the_published_schema_of_the_details_file_has_every_field():
    assert set(DETAIL_FIELDS) <= set(contract("details").schema["properties"])
