"""Relations that hold in every training row, and so must hold in every draw."""

from vegan.columns.relations.kinds import RELATIONS, Lookup, Relation, Values
from vegan.columns.relations.search import find_relations
