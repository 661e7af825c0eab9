"""Relations that hold in every training row, and so must hold in every draw."""

from vegan.columns.relations.kinds import (
    RELATIONS,
    Calendar,
    Lookup,
    Relation,
    Values,
    marked,
    taken,
)
from vegan.columns.relations.search import find_relations
from vegan.columns.relations.solving import Solver
