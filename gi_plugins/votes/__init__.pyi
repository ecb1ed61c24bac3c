from .api import aggregate as aggregate
from .api import aggregate_spans as aggregate_spans
from .api import read_votes as read_votes
from .encoding import Votes as Votes
from .spans import SpanLabel as SpanLabel
from .table import Question as Question
from .table import VoteTable as VoteTable
