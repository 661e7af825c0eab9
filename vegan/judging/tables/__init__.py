"""Judging a model of a table: each file takes one kind of evidence."""

from vegan.judging.tables.evidence import Evidence, weigh
from vegan.judging.tables.findings import score_frame, table_findings
from vegan.judging.tables.trial import Fold, Trial
